"""Turns the optimiser's layers into a correction of the photo's own pixels.

The generator's face is only like the person's, so it supplies light and colour, never identity.
"""

import cv2
import numpy as np

from unshade.inversion.crop import Crop, is_solid, picture
from unshade.inversion.decomposition import Layers
from unshade.render.correction import Correction, gained, log_gain, relight, replace
from unshade.render.smoothing import blur, local_mean

_LIT_SHARE = 25  # per cent of a head that is taken to be out of the shadow
_SHADOW = 0.25  # the log gain from which a pixel is wholly in the start's shadow
_MOST = 0.3  # the log gain that the optimiser may add to the start's, or take from it
_EDGE = 0.04  # log gain per pixel, on a shadow's edge
_PLAIN = 0.2  # how far from the generator's face a mark must be, somewhere close by
_FAINT = 0.15  # the generator's share in the fill of a mark that is thin or lets the skin through


def shadow_correction(crop: Crop, first: Layers, found: Layers) -> Correction:
    """Relight the photo by the shadow that the layers describe."""
    start, gain = crop.start, _undoing_gain(found)
    if crop.settings.from_fast:
        # The fast method finds the shadow's edge and colour better, and the optimiser its depth.
        # So the optimiser's change is blurred, half greyed and limited before it is added.
        change = blur(gain - _undoing_gain(first), len(gain) / 40)
        change = (change + change.mean(axis=2, keepdims=True)) / 2
        gain = crop.push(_MOST * np.tanh(change / _MOST))
        # Outside the start's shadow the optimiser would only lighten beards and natural shading.
        depth = log_gain(start.view.pixels, start.clean).mean(axis=2, keepdims=True)
        gain *= (np.minimum(depth, blur(depth, 2)) / _SHADOW).clip(0, 1)
    else:
        # A brighter face under a deeper shadow explains the photo equally well. To settle it,
        # the best-lit part of the head is taken to need no gain.
        depth = gain.mean(axis=2)
        level = np.percentile(depth, _LIT_SHARE, weights=crop.weights, method="inverted_cdf")
        gain = crop.push(gain * ((depth - level).clip(0) / (depth + 1e-4))[..., None])
    # The generator matches hair and necks less well than faces.
    trust = np.maximum(blur(crop.parts["face"], len(crop.head) / 40), 0.7 * crop.head)
    clean = start.clean * np.exp(gain * crop.push(trust)[..., None])
    return relight(start.view, _mend_edges(crop, clean, found), _shown(crop, found))


def _undoing_gain(layers: Layers) -> np.ndarray:
    """The log gain that undoes Eq. 1."""
    return -np.log(1 + (1 - picture(layers.lit)) * (picture(layers.colour) - 1) + 1e-4)


def _mend_edges(crop: Crop, clean: np.ndarray, found: Layers) -> np.ndarray:
    """Take out the outline that an inexact gain leaves, since the generator's face has none."""
    gain = log_gain(crop.start.view.pixels, clean.clip(0)).mean(axis=2)
    edge = blur((np.hypot(*np.gradient(blur(gain, 1.5))) / _EDGE).clip(0, 1), 1.5) * (gain != 0)
    skin = blur(crop.push(crop.head * crop.plain)[..., None], 1)
    error = log_gain(crop.push(picture(found.clean)).clip(0), clean.clip(0))
    outline = blur(error, 1) - local_mean(error, skin, 5)
    return gained(clean, np.exp(-0.5 * edge[..., None] * skin * outline))


def mark_correction(crop: Crop, first: Layers, found: Layers) -> Correction:
    """Fill the layers' mask with the generator's face, matched to the skin around it."""
    start, side = crop.start, crop.side
    assert start.alpha is not None
    marked = crop.push(1 - picture(found.lit)[..., 0])
    face = crop.push(picture(found.clean))
    # If the mark's colour is near the skin's, the mask may cover bare skin at no cost. So it
    # counts only near pixels that plainly differ from the generator's face.
    evident = marked * _grow(np.abs(start.view.pixels - face).max(axis=2) > _PLAIN, side / 64)
    if crop.settings.from_fast:
        # The generator cannot tell thin or faint marks from glasses, so those are left to the
        # fast method, and it fills only solid patches.
        within = evident * crop.push(crop.parts["face"]) > 0.5
        colour = picture(first.colour)
        hidden = is_solid(start.view.pixels, colour, side, within & ~_is_shaded_skin(crop, colour))
    else:
        hidden = evident * crop.push(crop.head * crop.plain) > 0.5
    hole = _grow(hidden, side / 128)
    around = ((1 - hole) * crop.push(crop.view.inside))[..., None]
    fill = face + local_mean(crop.started - face, around, side / 128)
    faint = _FAINT * marked * start.alpha * crop.push(crop.parts["face"])
    weight = np.maximum(2 * blur(hole, side / 400) - 1, faint)[..., None]
    clean = crop.started + weight * (fill - crop.started)
    return replace(start.view, clean, np.maximum(start.alpha, hole), _shown(crop, found))


def _is_shaded_skin(crop: Crop, colour: np.ndarray) -> np.bool_:
    """Whether a mark's colour is only the face's own, lighter or darker, so that it is no mark."""
    skin = crop.view.pixels[crop.parts["skin"] > 0]
    if not len(skin):
        return np.False_
    offset = log_gain(np.median(skin, axis=0), colour.ravel())
    return (np.abs(offset - offset.mean()).max() < 0.08) & (np.abs(offset.mean()) < 0.7)


def _shown(crop: Crop, found: Layers) -> dict[str, np.ndarray]:
    """The paper's three layers, in the start's view. Our masks are white where to fix."""
    return {
        "clean": crop.push(picture(found.clean).clip(0, 1)),
        "ink" if found.marked else "shadow": crop.push(picture(found.spoiled).clip(0, 1)),
        "mask": crop.push((1 - picture(found.lit)[..., 0]) * crop.head),
    }


def _grow(region: np.ndarray, pixels: float) -> np.ndarray:
    distance = cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 3)
    return (distance <= pixels).astype(np.float32)
