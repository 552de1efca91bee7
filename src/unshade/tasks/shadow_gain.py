"""From a network's clean picture to the gain that removes its shadows."""

import cv2
import numpy as np

from unshade.render.correction import log_gain
from unshade.render.view import View

_SHADOW = 0.1  # the log gain that a patch must reach somewhere to count as a shadow
_NOTHING = 0.012  # a log gain that nobody could see


def shadow_gain(seen: View, clean: np.ndarray) -> np.ndarray:
    """The log gain, zeroed outside patches that hold a shadow, so lit pixels keep their bits."""
    gain = past_the_frame(log_gain(seen.pixels, clean.clip(0, 1)), seen)
    level = cv2.GaussianBlur(cv2.transform(np.abs(gain), np.full((1, 3), 1 / 3)), (0, 0), 1.5)
    labels = cv2.connectedComponents((level > _NOTHING).astype(np.uint8))[1].astype(np.intp)
    shadowed = np.bincount(labels.ravel(), level.ravel() > _SHADOW) >= level.size / 2000
    return gain * (shadowed[labels] * (level / _NOTHING - 1).clip(0, 1))[..., None]


def past_the_frame(gain: np.ndarray, seen: View) -> np.ndarray:
    """Continue a gain a little past the photo's frame, so that it is whole at the last pixel."""
    if seen.inside.all():
        return gain
    inside = seen.inside[..., None]
    nearby = cv2.blur(gain * inside, (5, 5)) / (cv2.blur(seen.inside, (5, 5))[..., None] + 1e-6)
    return np.where(inside > 0, gain, nearby)
