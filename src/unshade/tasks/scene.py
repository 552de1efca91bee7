"""Cast shadows anywhere in the frame."""

from dataclasses import replace

import cv2
import numpy as np

from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.smoothing import local_mean
from unshade.render.view import View, affine, view
from unshade.tasks.options import Options
from unshade.tasks.shadow_gain import shadow_gain

GLANCE = 192  # the side of a square with the area of the first, smaller look
_GLANCE_SCALE = 0.69  # of the working size; rounded up to whole cells, that is about GLANCE
_CONTEXT = 1.6  # a masked shadow is seen in a window this many times as wide as the mask


def estimate(
    network: Network, photo: Photo, face: None, mask: np.ndarray | None, options: Options
) -> Correction:
    whole = np.zeros(2), np.array(photo.pixels.shape[1::-1])
    corner, extent = whole if mask is None else _window(mask)
    size = network.working_size(extent)
    seen = view(photo, affine(extent / size, corner), size)
    gain, score = _found(network, seen, extent) if mask is None else _masked(network, seen, mask)
    return relight(seen, gained(seen.pixels, np.exp(gain)), score=score)


def _found(network: Network, seen: View, extent: np.ndarray) -> tuple[np.ndarray, float]:
    """The log gain and the score, with no mask from the user.

    In doubt whether something is a shadow, the network removes only part of it. So a glance
    decides and paints a mask, and the correction is made under that mask, without the doubt.
    """
    if not network.has_score:  # cycle training teaches neither a score nor the use of a mask
        found = network(seen, None, "scene")
        return shadow_gain(seen, found.clean) * (found.score >= THRESHOLD), found.score
    small = seen.resized(network.working_size(extent, _GLANCE_SCALE))
    glance = network(small, None, "scene")
    assert glance.mask is not None
    # The learnt score judges the photo, and the mask judges the very pixels that would change.
    change = np.abs(glance.clean - small.pixels).max(axis=2)
    sureness = np.sum(glance.mask**4 * change) / (change.sum() + 1e-6)
    score = float(np.sqrt(glance.score * sureness))
    if score < THRESHOLD:
        return np.zeros_like(seen.pixels), score
    lightened = (glance.mask * (glance.clean - small.pixels).mean(axis=2) > 0.01).astype(np.float32)
    painted = cv2.dilate(lightened, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (17, 17)))
    found = network(seen, cv2.resize(painted, seen.size), "scene")
    return shadow_gain(seen, found.clean), score


def _masked(network: Network, seen: View, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """Unsure of a shadow's depth, the network takes too little. A second look takes the rest."""
    painted = seen.sample(mask)
    first = network(seen, painted, "scene")
    second = network(replace(seen, pixels=first.clean.clip(0, 1)), painted, "scene")
    return _faded_where_cut(shadow_gain(seen, second.clean), painted > 0.02), first.score


def _window(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of the part of the photo that holds a mask and enough light around it."""
    box, whole = np.array(cv2.boundingRect(mask)), np.array(mask.shape[::-1])
    extent = np.minimum(whole, round(max(_CONTEXT * box[2:].max(), whole.max() / 4)))
    return (box[:2] + (box[2:] - extent) // 2).clip(0, whole - extent), extent


def _faded_where_cut(gain: np.ndarray, masked: np.ndarray) -> np.ndarray:
    """Where a shadow runs on past the mask, ease the gain out, or the brush's edge would show."""
    if masked.all() or not masked.any():
        return gain
    within = cv2.distanceTransform(masked.astype(np.uint8), cv2.DIST_L2, 3)
    beyond = cv2.distanceTransform((~masked).astype(np.uint8), cv2.DIST_L2, 3)
    width = float(np.clip(0.8 * within.max(), 1, 48))
    # The ring keeps clear of the penumbra that a tight mask leaves outside.
    ring = ((beyond > 3) & (beyond < 8)).astype(np.float32)
    level = gain.mean(axis=2).clip(0)
    left = local_mean(level[..., None], ring, 2 + width / 3, reach=(1,), floor=1e-4)[..., 0]
    running_on = (2.5 * left / (level + 0.05)).clip(0, 1)
    inwards = (within / width).clip(0, 1)
    return gain * (1 - running_on * (1 - inwards * inwards * (3 - 2 * inwards)))[..., None]
