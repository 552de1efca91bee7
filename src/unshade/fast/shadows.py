"""Shadows, from a head or from a whole frame."""

import functools

import cv2
import numpy as np

from unshade.correction import Correction, gained, log_gain, relight
from unshade.faces import Face, regions
from unshade.faces.face import HEAD
from unshade.fast.fill_light import fill_light
from unshade.fast.network import Network
from unshade.photo import Photo
from unshade.scores import THRESHOLD
from unshade.view import View, affine, view

_SHADOW = 0.1  # the log gain that a patch must reach somewhere to count as a shadow
_NOTHING = 0.012  # a log gain that nobody could see
_CONTEXT = 2.5  # a masked shadow is seen in a window this many times as wide as the mask


def from_head(
    network: Network, photo: Photo, face: Face, soften: float, *, asked: bool
) -> Correction:
    """`asked` is whether the user's mask has settled that there is a shadow."""
    size = network.card.size
    seen = view(photo, face.alignment(size, HEAD), (size, size))
    found = network(seen, None, "portrait")
    gain = _shadows_gain(seen, found.clean) * (asked or found.score >= THRESHOLD)
    if soften:
        parts = regions(face, seen)
        skin = parts["face"] if found.skin is None else found.skin
        fill = fill_light(gained(seen.pixels, np.exp(gain)), skin * seen.inside, parts)
        gain += soften * _past_the_frame(fill, seen)
    return relight(seen, gained(seen.pixels, np.exp(gain * _fade(size))), score=found.score)


def from_scene(network: Network, photo: Photo, mask: np.ndarray | None) -> Correction:
    corner, extent = np.zeros(2), np.array(photo.pixels.shape[1::-1])
    if mask is not None:
        corner, extent = _window(mask)
    size = np.full(2, network.card.size)
    if network.takes_any_size:
        stretch = np.sqrt(np.clip(extent[0] / extent[1], 1 / 4, 4))
        size = 32 * np.ceil(size * (stretch, 1 / stretch) / 32).astype(int)
    seen = view(photo, affine(extent / size, corner), (int(size[0]), int(size[1])))
    found = network(seen, mask, "scene")
    gain = _shadows_gain(seen, found.clean) * (mask is not None or found.score >= THRESHOLD)
    return relight(seen, gained(seen.pixels, np.exp(gain)), score=found.score)


def _window(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of the part of the photo that holds a mask and enough light around it."""
    box, whole = np.array(cv2.boundingRect(mask)), np.array(mask.shape[::-1])
    extent = np.minimum(whole, round(max(_CONTEXT * box[2:].max(), whole.max() / 4)))
    return (box[:2] + (box[2:] - extent) // 2).clip(0, whole - extent), extent


def _shadows_gain(seen: View, clean: np.ndarray) -> np.ndarray:
    """The log gain, zeroed outside patches that hold a shadow, so lit pixels keep their bits."""
    gain = _past_the_frame(log_gain(seen.pixels, clean.clip(0, 1)), seen)
    level = cv2.GaussianBlur(cv2.transform(np.abs(gain), np.full((1, 3), 1 / 3)), (0, 0), 1.5)
    labels = cv2.connectedComponents((level > _NOTHING).astype(np.uint8))[1].astype(np.intp)
    shadowed = np.bincount(labels.ravel(), level.ravel() > _SHADOW) >= level.size / 2000
    return gain * (shadowed[labels] * (level / _NOTHING - 1).clip(0, 1))[..., None]


def _past_the_frame(gain: np.ndarray, seen: View) -> np.ndarray:
    """Continue a gain a little past the photo's frame, so that it is whole at the last pixel."""
    if seen.inside.all():
        return gain
    inside = seen.inside[..., None]
    nearby = cv2.blur(gain * inside, (5, 5)) / (cv2.blur(seen.inside, (5, 5))[..., None] + 1e-6)
    return np.where(inside > 0, gain, nearby)


@functools.cache
def _fade(size: int) -> np.ndarray:
    """Takes a gain smoothly to nothing at the border of a face's crop."""
    ramp = (np.minimum(np.arange(size), np.arange(size)[::-1]) / (0.08 * size)).clip(0, 1)
    ramp = (ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    return np.outer(ramp, ramp)[..., None]
