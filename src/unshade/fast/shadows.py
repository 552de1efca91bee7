"""Shadows, from a head or from a whole frame."""

import functools

import cv2
import numpy as np

from unshade.correction import Correction, gained, log_gain, relight
from unshade.faces import Face, regions, skin_like
from unshade.faces.face import HEAD
from unshade.fast.network import Network
from unshade.photo import Photo
from unshade.relighting import PEDESTAL
from unshade.view import View, affine, view

_SHADOW = 0.1  # the log gain that a patch must reach somewhere to count as a shadow
_NOTHING = 0.012  # a log gain that nobody could see


def from_head(network: Network, photo: Photo, face: Face, soften: float) -> Correction:
    size = network.card.size
    seen = view(photo, face.alignment(size, HEAD), (size, size))
    found = network(seen, None, "portrait")
    lift = _lift(seen, found["clean"]) * _crown(seen, face)
    if soften:
        # The network knows the hard shadows of nose and chin; the rest is broad shading.
        hard = _inside_only(found["soften"].clip(0), seen)
        broad = _fill_light(gained(seen.pixels, np.exp(lift + hard)), regions(face, seen))
        lift += soften * (hard + _inside_only(broad, seen) - _NOTHING).clip(0)
    return relight(seen, gained(seen.pixels, np.exp(lift * _fade(size))))


def from_scene(network: Network, photo: Photo, mask: np.ndarray | None) -> Correction:
    extent, size = np.array(photo.pixels.shape[1::-1]), np.full(2, network.card.size)
    if network.takes_any_size:
        stretch = np.sqrt(np.clip(extent[0] / extent[1], 1 / 4, 4))
        size = 32 * np.ceil(size * (stretch, 1 / stretch) / 32).astype(int)
    seen = view(photo, affine(extent / size), (int(size[0]), int(size[1])))
    lift = _lift(seen, network(seen, mask, "scene")["clean"])
    return relight(seen, gained(seen.pixels, np.exp(lift)))


def _lift(seen: View, clean: np.ndarray) -> np.ndarray:
    """The log gain, zeroed outside patches that hold a shadow, so lit pixels keep their bits."""
    lift = _inside_only(log_gain(seen.pixels, clean.clip(0, 1)), seen)
    level = cv2.GaussianBlur(cv2.transform(np.abs(lift), np.full((1, 3), 1 / 3)), (0, 0), 1.5)
    labels = cv2.connectedComponents((level > _NOTHING).astype(np.uint8))[1].astype(np.intp)
    shadowed = np.bincount(labels.ravel(), level.ravel() > _SHADOW) >= level.size / 2000
    return lift * (shadowed[labels] * (level / _NOTHING - 1).clip(0, 1))[..., None]


def _crown(seen: View, face: Face) -> np.ndarray:
    """Halves the gain towards the top of the hair, where the network can only guess the shadow.

    Hair that stays a little dark looks natural; hair that was lit and is lifted again glares.
    """
    x, y = seen.locate(face.centre)
    rows, columns = np.ogrid[: seen.size[1], : seen.size[0]]
    away = np.hypot(columns - x, np.minimum(rows - y, 0) / 1.1) * seen.step
    return np.interp(away / face.radius, [1.2, 1.6], [1, 0.5]).astype(np.float32)[..., None]


def _fill_light(pixels: np.ndarray, parts: dict[str, np.ndarray]) -> np.ndarray:
    """The log gain that takes the skin's shaded side most of the way to its lit side."""
    if not parts["skin"].any():
        return np.zeros_like(pixels)
    level = np.log(pixels.mean(axis=2) + PEDESTAL)
    lit = np.quantile(level[parts["skin"] > 0], 0.7)
    near = cv2.GaussianBlur(parts["face"], (0, 0), len(level) / 12)
    bare = skin_like(pixels, parts) * (8 * near).clip(0, 1) * ((level - lit + 1.2) * 3).clip(0, 1)
    skin = np.where(parts["face"] > 0, parts["skin"] * (0.2 + bare), bare).astype(np.float32)
    # Eyes, brows and lips take the gain of the skin around them, from the wider blur.
    shade, weight = (
        cv2.GaussianBlur(x, (0, 0), len(level) / 70)
        + 0.1 * cv2.GaussianBlur(x, (0, 0), len(level) / 25)
        for x in (skin * (lit - level).astype(np.float32), skin)
    )
    reach = cv2.GaussianBlur(np.maximum(parts["face"], bare).astype(np.float32), (0, 0), 2.5)
    room = (lit - cv2.GaussianBlur(level, (0, 0), 2)).clip(0, 0.9)  # highlights stay
    lift = 0.7 * (shade / (weight + 1e-3)).clip(0, room) * reach * parts["person"]
    return cv2.merge([lift.astype(np.float32)] * 3)


def _inside_only(lift: np.ndarray, seen: View) -> np.ndarray:
    """Continue a gain a little past the photo's frame, so that it is whole at the last pixel."""
    if seen.inside.all():
        return lift
    inside = seen.inside[..., None]
    nearby = cv2.blur(lift * inside, (5, 5)) / (cv2.blur(seen.inside, (5, 5))[..., None] + 1e-6)
    return np.where(inside > 0, lift, nearby)


@functools.cache
def _fade(size: int) -> np.ndarray:
    """Takes a gain smoothly to nothing at the border of a face's crop."""
    ramp = (np.minimum(np.arange(size), np.arange(size)[::-1]) / (0.08 * size)).clip(0, 1)
    ramp = (ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    return np.outer(ramp, ramp)[..., None]
