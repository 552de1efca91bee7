"""The part of a photo that its corrections change, before and after, small enough for a sheet."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from unshade.api.result import Estimate
from unshade.photo import Photo
from unshade.photo.pixels import quantise
from unshade.render.correction import Correction
from unshade.render.sheets import PAIR_SIDE
from unshade.render.view import affine, bounds, chain, cut

_PLAIN = 0.25  # of a correction's largest change; fainter parts do not decide what is shown
_MARGIN = 1.3  # the side of what is shown, over that of the change: light to compare with
_LEAST = 0.6  # of the working picture's shorter side, so that a small change has its setting
_WIDEST = 2.5  # further corrections are taken in while the worst shrinks by no more than this


@dataclass(frozen=True)
class CloseUp:
    before: np.ndarray  # h x w x 3, uint8 sRGB, at most PAIR_SIDE long
    after: np.ndarray
    places: int  # that are corrected in the whole photo
    shown: int  # of those


def close_up(found: Estimate) -> CloseUp:
    """For an estimate that changes something. It is applied to the small picture alone."""
    photo = found.photo
    numbers, made = zip(*sorted(found.changes, key=lambda each: -each[1].score), strict=True)
    boxes = [_changed_box(correction, photo) for correction in made]
    window, shown = boxes[0], 1
    for box in boxes[1:]:
        both = np.array([np.minimum(window[0], box[0]), np.maximum(window[1], box[1])])
        if np.ptp(both, axis=0).max() <= _WIDEST * np.ptp(boxes[0], axis=0).max():
            window, shown = both, shown + 1

    whole = np.array(photo.pixels.shape[1::-1])
    extent = np.minimum(whole, np.ceil(np.ptp(window, axis=0).max()))
    corner = np.rint(window.mean(axis=0) - extent / 2).clip(0, whole - extent)
    width, height = np.ceil(extent * min(1, PAIR_SIDE / extent.max()) - 1e-6).astype(int).tolist()
    to_photo = affine(extent / (width, height), corner)
    pixels = np.atleast_3d(cut(photo.pixels, to_photo, (width, height), rough=True))
    small = replace(photo, pixels=quantise(pixels, photo.pixels.dtype), alpha=None)

    to_small = cv2.invertAffineTransform(to_photo)
    moved = [
        replace(c, view=replace(c.view, to_photo=chain(to_small, c.view.to_photo))) for c in made
    ]
    after = replace(found, photo=small, corrections=moved, numbers=numbers).apply()
    return CloseUp(small.to_rgb8(), after.to_rgb8(), len(made), shown)


def _changed_box(correction: Correction, photo: Photo) -> np.ndarray:
    """The top left and bottom right corners of the change and its setting, in the photo."""
    view = correction.view
    change = np.abs(correction.clean - view.pixels).max(axis=2) * view.inside
    change = cv2.blur(change if correction.alpha is None else change * correction.alpha, (5, 5))
    x, y, width, height = cv2.boundingRect((change >= _PLAIN * change.max()).astype(np.uint8))
    size = np.ceil(np.maximum(_MARGIN * np.array([width, height]), _LEAST * min(view.size)))
    corner = np.array([x + width / 2, y + height / 2]) - size / 2
    to_photo = chain(view.to_photo, affine(1, corner))
    return np.reshape(bounds(to_photo, (size[0], size[1]), photo.pixels.shape), (2, 2))
