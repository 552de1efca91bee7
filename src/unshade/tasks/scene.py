"""Cast shadows anywhere in the frame."""

import cv2
import numpy as np

from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.view import affine, view
from unshade.tasks.shadow_gain import shadow_gain

_CONTEXT = 2.5  # a masked shadow is seen in a window this many times as wide as the mask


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
    gain = shadow_gain(seen, found.clean) * (mask is not None or found.score >= THRESHOLD)
    return relight(seen, gained(seen.pixels, np.exp(gain)), score=found.score)


def _window(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of the part of the photo that holds a mask and enough light around it."""
    box, whole = np.array(cv2.boundingRect(mask)), np.array(mask.shape[::-1])
    extent = np.minimum(whole, round(max(_CONTEXT * box[2:].max(), whole.max() / 4)))
    return (box[:2] + (box[2:] - extent) // 2).clip(0, whole - extent), extent
