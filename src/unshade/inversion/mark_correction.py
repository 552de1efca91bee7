"""Turns a mark's layers into a fill of the pixels that it covers."""

import cv2
import numpy as np

from unshade.inversion.crop import Crop, is_solid
from unshade.inversion.decomposition import Layers, picture
from unshade.render.correction import Correction, log_gain, replace
from unshade.render.smoothing import blur, local_mean

_PLAIN = 0.2  # how far from the generator's face a mark must be, somewhere close by
_FAINT = 0.15  # the generator's share in the fill of a mark that is thin or lets the skin through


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
    return replace(start.view, clean, np.maximum(start.alpha, hole), crop.shown(found))


def _is_shaded_skin(crop: Crop, colour: np.ndarray) -> np.bool_:
    """Whether a mark's colour is only the face's own, lighter or darker, so that it is no mark."""
    skin = crop.view.pixels[crop.parts["skin"] > 0]
    if not len(skin):
        return np.False_
    offset = log_gain(np.median(skin, axis=0), colour.ravel())
    return (np.abs(offset - offset.mean()).max() < 0.08) & (np.abs(offset.mean()) < 0.7)


def _grow(region: np.ndarray, pixels: float) -> np.ndarray:
    distance = cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 3)
    return (distance <= pixels).astype(np.float32)
