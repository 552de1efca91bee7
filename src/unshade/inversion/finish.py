"""Turns the optimiser's layers into a correction of the photo's own pixels.

The generator's face is only like the person's, so it supplies light and colour, never identity.
"""

import cv2
import numpy as np

from unshade.inversion.crop import Crop, is_solid, picture
from unshade.inversion.decomposition import Layers
from unshade.render.correction import Correction, gained, log_gain, relight, replace

_LIT_SHARE = 25  # per cent of a head that is taken to be out of the shadow
_SHADOW = 0.25  # the log gain from which a pixel is wholly in the start's shadow
_MOST = 0.3  # the log gain that the optimiser may add to the start's, or take from it
_EDGE = 0.04  # log gain per pixel, on a shadow's edge
_PLAIN = 0.2  # how far from the generator's face a mark must be, somewhere close by
_FAINT = 0.15  # the generator's share in the fill of a mark that is thin or lets the skin through


def unshadow(crop: Crop, first: Layers, found: Layers) -> Correction:
    """Relight the photo by the shadow that the layers describe."""
    start, lift = crop.start, _lift(found)
    if crop.settings.from_fast:
        # The start has the truer edges and tint; the optimiser knows the broad level of light.
        change = _blur(lift - _lift(first), len(lift) / 40)
        change = (change + change.mean(axis=2, keepdims=True)) / 2
        lift = crop.push(_MOST * np.tanh(change / _MOST))
        # Outside the start's shadow the optimiser would only lift beards and natural shading.
        depth = log_gain(start.view.pixels, start.clean).mean(axis=2, keepdims=True)
        lift *= (np.minimum(depth, _blur(depth, 2)) / _SHADOW).clip(0, 1)
    else:
        # A brighter face under more shadow explains a photo as well, so the lit part decides.
        depth = lift.mean(axis=2)
        level = np.percentile(depth, _LIT_SHARE, weights=crop.weights, method="inverted_cdf")
        lift = crop.push(lift * ((depth - level).clip(0) / (depth + 1e-4))[..., None])
    # The generator matches hair and necks less well than faces.
    trust = np.maximum(_blur(crop.parts["face"], len(crop.head) / 40), 0.7 * crop.head)
    clean = start.clean * np.exp(lift * crop.push(trust)[..., None])
    return relight(start.view, _mend_edges(crop, clean, found), _shown(crop, found))


def _lift(layers: Layers) -> np.ndarray:
    """The log gain that undoes Eq. 1."""
    return -np.log(1 + (1 - picture(layers.lit)) * (picture(layers.colour) - 1) + 1e-4)


def _mend_edges(crop: Crop, clean: np.ndarray, found: Layers) -> np.ndarray:
    """Take out the outline that an inexact gain leaves, since the generator's face has none."""
    lift = log_gain(crop.start.view.pixels, clean.clip(0)).mean(axis=2)
    edge = _blur((np.hypot(*np.gradient(_blur(lift, 1.5))) / _EDGE).clip(0, 1), 1.5) * (lift != 0)
    skin = _blur(crop.push(crop.head * crop.plain)[..., None], 1)
    error = log_gain(crop.push(picture(found.clean)).clip(0), clean.clip(0))
    outline = _blur(error, 1) - _spread(error, skin, 5)
    return gained(clean, np.exp(-0.5 * edge[..., None] * skin * outline))


def unmark(crop: Crop, first: Layers, found: Layers) -> Correction:
    """Fill the layers' mask with the generator's face, matched to the skin around it."""
    start, side = crop.start, crop.side
    assert start.alpha is not None
    marked = crop.push(1 - picture(found.lit)[..., 0])
    face = crop.push(picture(found.clean))
    # A colour near the skin's can explain any patch of skin, without there being a mark.
    evident = marked * _grow(np.abs(start.view.pixels - face).max(axis=2) > _PLAIN, side / 64)
    if crop.settings.from_fast:
        # The start deals with thin and faint marks, and tells them from glasses; a generator can't.
        within = evident * crop.push(crop.parts["face"]) > 0.5
        hidden = is_solid(start.view.pixels, picture(first.colour), side, within)
    else:
        hidden = evident * crop.push(crop.head * crop.plain) > 0.5
    hole = _grow(hidden, side / 128)
    around = ((1 - hole) * crop.push(crop.view.inside))[..., None]
    fill = face + _spread(crop.started - face, around, side / 128)
    faint = _FAINT * marked * start.alpha * crop.push(crop.parts["face"])
    weight = np.maximum(2 * _blur(hole, side / 400) - 1, faint)[..., None]
    clean = crop.started + weight * (fill - crop.started)
    return replace(start.view, clean, np.maximum(start.alpha, hole), _shown(crop, found))


def _shown(crop: Crop, found: Layers) -> dict[str, np.ndarray]:
    """The paper's three layers, in the start's view. Our masks are white where to fix."""
    return {
        "clean": crop.push(picture(found.clean).clip(0, 1)),
        "ink" if found.marked else "shadow": crop.push(picture(found.spoiled).clip(0, 1)),
        "mask": crop.push((1 - picture(found.lit)[..., 0]) * crop.head),
    }


def _blur(x: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(x.astype(np.float32), (0, 0), sigma).reshape(x.shape)


def _spread(x: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """The local mean of x's known pixels, reaching further wherever none is near."""
    sums = np.dstack([x * known, known])
    sums = np.sum([_blur(sums, sigma * 3**level) * 0.01**level for level in range(3)], axis=0)
    return sums[..., :-1] / (sums[..., -1:] + 1e-9)


def _grow(region: np.ndarray, pixels: float) -> np.ndarray:
    distance = cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 3)
    return (distance <= pixels).astype(np.float32)
