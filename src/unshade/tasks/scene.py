"""Cast shadows anywhere in the frame."""

from dataclasses import replace

import cv2
import numpy as np

from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.view import affine, view
from unshade.tasks.options import Options
from unshade.tasks.shadow_gain import shadow_gain

GLANCE = 192  # the side of a square with the area of the first, smaller look
_CONTEXT = 2.5  # a masked shadow is seen in a window this many times as wide as the mask


def estimate(
    network: Network, photo: Photo, face: None, mask: np.ndarray | None, options: Options
) -> Correction:
    return from_scene(network, photo, mask)


def from_scene(network: Network, photo: Photo, mask: np.ndarray | None) -> Correction:
    corner, extent = np.zeros(2), np.array(photo.pixels.shape[1::-1])
    if mask is not None:
        corner, extent = _window(mask)
    size = network.working_size(extent)
    seen = view(photo, affine(extent / size, corner), size)
    found = network(seen, mask, "scene")
    if mask is None:
        gain = shadow_gain(seen, found.clean) * (found.score >= THRESHOLD)
    else:
        # Unsure of a shadow's depth, the network takes too little. A second look takes the rest.
        again = network(replace(seen, pixels=found.clean.clip(0, 1)), mask, "scene")
        gain = _faded_where_cut(shadow_gain(seen, again.clean), seen.sample(mask) > 0.02)
    return relight(seen, gained(seen.pixels, np.exp(gain)), score=found.score)


def _window(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of the part of the photo that holds a mask and enough light around it."""
    box, whole = np.array(cv2.boundingRect(mask)), np.array(mask.shape[::-1])
    extent = np.minimum(whole, round(max(_CONTEXT * box[2:].max(), whole.max() / 4)))
    return (box[:2] + (box[2:] - extent) // 2).clip(0, whole - extent), extent


def _faded_where_cut(gain: np.ndarray, masked: np.ndarray) -> np.ndarray:
    """Where a shadow runs on past the mask, ease the gain out, or the brush's edge would show."""
    within, beyond = (
        cv2.distanceTransform(x.astype(np.uint8), cv2.DIST_L2, 3) for x in (masked, ~masked)
    )
    if masked.all() or not masked.any():
        return gain
    width = float(np.clip(0.8 * within.max(), 1, 48))
    ring = ((beyond > 3) & (beyond < 8)).astype(
        np.float32
    )  # past a penumbra that a tight mask cuts
    level = gain.mean(axis=2).clip(0)
    left, weight = (cv2.GaussianBlur(x, (0, 0), 2 + width / 3) for x in (level * ring, ring))
    running_on = (2.5 * left / (weight + 1e-4) / (level + 0.05)).clip(0, 1)
    inwards = (within / width).clip(0, 1)
    return gain * (1 - running_on * (1 - inwards * inwards * (3 - 2 * inwards)))[..., None]
