"""Small filters for float pictures (h x w or h x w x C) and boolean masks (h x w)."""

from collections.abc import Sequence

import cv2
import numpy as np


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma).reshape(picture.shape)


def median(picture: np.ndarray, side: float) -> np.ndarray:
    """Of values in 0..1, to 8 bits, in a square about `side` wide."""
    levels = np.rint(255 * picture.clip(0, 1)).astype(np.uint8)
    return cv2.medianBlur(levels, 2 * round(side / 2) + 1) / np.float32(255)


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


def filled_in(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """h x w x C values, continued smoothly from the known pixels across gaps of any size."""

    def fill(sums: np.ndarray, weight: np.ndarray) -> np.ndarray:
        if max(weight.shape) == 1:
            return sums / max(weight.item(), 1e-12)
        coarse = fill(cv2.pyrDown(sums), cv2.pyrDown(weight))
        coarse = cv2.pyrUp(coarse, dstsize=weight.shape[::-1])
        trust = np.minimum(3 * weight, 1)
        own, rest = (cv2.merge([x] * values.shape[2]) for x in (trust / (weight + 1e-9), 1 - trust))
        return sums * own + coarse * rest

    weight = known.astype(np.float32)
    return fill(values * cv2.merge([weight] * values.shape[2]), weight)


def kernel(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def local_range(picture: np.ndarray, side: int) -> np.ndarray:
    """The largest value less the smallest, in a square round each pixel."""
    return cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, kernel(side))


def grown(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), kernel(side)).view(bool)


def opened(mask: np.ndarray, side: int) -> np.ndarray:
    """Without the parts that are narrower than `side`."""
    return grown(~grown(~mask, side), side)


def closed(mask: np.ndarray, side: int) -> np.ndarray:
    """Without the gaps that are narrower than `side`."""
    return ~opened(~mask, side)
