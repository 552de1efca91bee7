"""Blurs of float pictures, h x w or h x w x C."""

from collections.abc import Sequence

import cv2
import numpy as np


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma).reshape(picture.shape)


def local_mean(
    values: np.ndarray,
    known: np.ndarray,
    sigma: float,
    reach: Sequence[float] = (1, 1e-2, 1e-4),
    floor: float = 1e-9,
) -> np.ndarray:
    """The mean of the known values near each pixel, or of those further off where none is near.

    `values` is h x w x C and `known` h x w in 0..1. `reach` weighs blurs of one, three, nine...
    times `sigma`. Where the known values' weight is below `floor`, the result fades to 0.
    """
    sums = np.dstack([values * np.atleast_3d(known), known])
    sums = np.sum([blur(sums, sigma * 3**n) * weight for n, weight in enumerate(reach)], axis=0)
    return sums[..., :-1] / (sums[..., -1:] + floor)
