"""Cast shadows anywhere in the frame."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from unshade.models.network import Network, Prediction
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.smoothing import local_mean
from unshade.render.view import View, affine, view
from unshade.tasks.options import Options
from unshade.tasks.scene_score import scene_score
from unshade.tasks.shadow_gain import shadow_gain

GLANCE_SCALE = 0.85  # of the working size, for the first look
_CONTEXT = 1.6  # a masked shadow is seen in a window this many times as wide as the mask


class Glance(NamedTuple):
    """The network's first look at the whole photo."""

    seen: View
    small: View  # the same, as it was shown
    found: Prediction


def estimate(
    network: Network, photo: Photo, face: None, mask: np.ndarray | None, options: Options
) -> Correction:
    if mask is not None:
        seen = _view(network, photo, *_window(mask))
        return _relit(seen, *_masked(network, seen, mask))
    if network.has_score:
        return after_glance(network, glance_at(network, photo))
    # Cycle training teaches neither a score nor the use of a mask.
    seen = _view(network, photo, np.zeros(2), _extent(photo))
    found = network(seen, None, "scene")
    return _relit(seen, shadow_gain(seen, found.clean) * (found.score >= THRESHOLD), found.score)


def glance_at(network: Network, photo: Photo) -> Glance:
    seen = _view(network, photo, np.zeros(2), _extent(photo))
    small = seen.resized(network.working_size(_extent(photo), GLANCE_SCALE))
    return Glance(seen, small, network(small, None, "scene"))


def after_glance(
    network: Network, glance: Glance, allowed: Callable[[], np.ndarray] | None = None
) -> Correction:
    """The correction with no mask from the user. `allowed` gives a map in 0..1 for `small`.

    In doubt whether something is a shadow, the network removes only part of it. So the glance
    decides and paints a mask, and the correction is made under that mask, without the doubt.
    """
    seen, small, found = glance
    assert found.mask is not None
    change, share = found.clean - small.pixels, small.inside
    score = scene_score(small.pixels, change, found.score)
    if allowed and score >= THRESHOLD:
        change = change * (share := allowed())[..., None]
        score = scene_score(small.pixels, change, found.score)
    if score < THRESHOLD:
        return relight(seen, seen.pixels, score=score)
    lightened = (found.mask * change.mean(axis=2) > 0.01).astype(np.float32)
    painted = cv2.dilate(lightened, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (31, 31)))
    clean = network(seen, cv2.resize(painted, seen.size), "scene").clean
    return _relit(seen, shadow_gain(seen, clean) * cv2.resize(share, seen.size)[..., None], score)


def _extent(photo: Photo) -> np.ndarray:
    return np.array(photo.pixels.shape[1::-1])


def _view(network: Network, photo: Photo, corner: np.ndarray, extent: np.ndarray) -> View:
    size = network.working_size(extent)
    return view(photo, affine(extent / size, corner), size)


def _relit(seen: View, gain: np.ndarray, score: float) -> Correction:
    return relight(seen, gained(seen.pixels, np.exp(gain)), score=score)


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
