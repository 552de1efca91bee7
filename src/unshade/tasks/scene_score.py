"""How much a scene needs the change that the network proposes at a glance."""

import cv2
import numpy as np

from unshade.photo.pixels import brightest
from unshade.render.relighting import PEDESTAL
from unshade.render.scores import plainness
from unshade.render.smoothing import blur

_ERASED = 0.12  # the share of an edge that a change erases, if it is as likely right as wrong
_UNSEEN = 0.03  # a soft shadow's edge is too gentle to measure, so none counts as wholly unerased


def scene_score(pixels: np.ndarray, change: np.ndarray, learnt: float) -> float:
    """The geometric mean of the network's own score and of whether the change erases an edge."""
    need = min(learnt, float(plainness(np.mean(brightest(np.abs(change)) ** 4))))
    erased = (_erased(pixels, (pixels + change).clip(0)) + _UNSEEN) ** 2
    return float(np.sqrt(need * erased / (erased + _ERASED**2)))


def _erased(before: np.ndarray, after: np.ndarray) -> float:
    """How much plainer the picture becomes along the outline of the change, 0..1.

    A shadow's outline is an edge on a plainer surface, and goes with it. To lighten a dark thing,
    or a part of some clutter, leaves the edges that were there or adds new ones.
    """
    old, new = (blur(np.log(picture + PEDESTAL), 1) for picture in (before, after))
    outline, old, new = _slope(new - old), _slope(old), _slope(new)
    return max(
        0.0, float(np.sum(outline * (old - new) / (old + new + 0.01)) / (outline.sum() + 1e-3))
    )


def _slope(picture: np.ndarray) -> np.ndarray:
    """The steepness of all three channels together, h x w."""
    across, down = (cv2.Sobel(picture, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
    return np.sqrt(cv2.transform(across * across + down * down, np.ones((1, 3))))
