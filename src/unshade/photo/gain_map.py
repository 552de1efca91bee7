"""Mends an HDR gain map under a correction.

The map says how much brighter each part is on an HDR screen, and a shadow gets less than its lit
surroundings. Left as it is, the map would paint the shadow back. So a corrected pixel takes the
gain that untouched pixels of its new brightness have, near it if there are any.

All of this works on the map's stored values, so its range and curve do not matter.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import cv2
import numpy as np

from unshade.photo.pixels import as_rgb, brightest, luma

_SAMPLES = 256  # along the longer side of the small pictures that are learnt from
_FULL_CHANGE = 0.06  # from this relative change of a pixel on, its old gain counts for nothing
_DARK = 14  # levels added to a pixel, so that a change of a black one is not endless
_NEAR = 12  # samples: how far around a correction its lit neighbours are looked for
_LEVELS = np.arange(256, dtype=np.float32)
_Key = Callable[[np.ndarray], np.ndarray]  # h x w x 3 to the brightness that gain follows, h x w


@dataclass(frozen=True)
class _Model:
    """The gain that the camera usually gave a pixel: a curve of brightness, shifted by colour."""

    key: _Key
    curve: np.ndarray  # 256
    by_tint: np.ndarray  # 2

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        return self.curve[self.key(picture)] + _tint(picture) @ self.by_tint


def mend(gains: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The uint8 h x w x C map of the picture `before`, made true of the picture `after`."""
    size = np.array(gains.shape[1::-1])
    before, after = (as_rgb(_resized(picture, size)) for picture in (before, after))
    x, y, width, height = cv2.boundingRect(brightest(cv2.absdiff(before, after)))
    if not width:
        return gains
    box = np.s_[y : y + height, x : x + width]
    change = _change(before[box], after[box])
    # Single pixels are sampled, since an average of gains is not the gain of the average.
    step = -(-size.max() // _SAMPLES)
    grid = np.s_[min(step, *size) // 2 :: step, min(step, *size) // 2 :: step]
    untouched = 1 - _change(before[grid], after[grid])
    mended = gains.copy()
    for channel in range(gains.shape[2]):
        known = gains[grid][..., channel].astype(np.float32)
        # Cameras tone-map by luminance, by the brightest channel, or by each channel alone.
        keys = (luma, brightest, itemgetter((..., channel)))
        fits = (_fit(key, known, before[grid], untouched) for key in keys)
        usual = min(fits, key=itemgetter(0))[1]
        levels = usual.key(before[grid]), usual.key(after[grid])
        offset = _resized(_nearby(known - usual(before[grid]), *levels, untouched), size)
        expected = usual(after[box])
        shifted = gains[box][..., channel] + expected - usual(before[box])
        # The curve is steep in the highlights, and would amplify the picture's noise there.
        fresh = cv2.GaussianBlur(expected, (0, 0), 0.6) + offset[box][..., 0]
        mended[box][..., channel] = np.rint(shifted + change * (fresh - shifted)).clip(0, 255)
    return mended


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """0 where a pixel is as it was, up to 1 where it was corrected: h x w."""
    relative = brightest(cv2.absdiff(before, after)) / (brightest(before) + np.float32(_DARK))
    return (relative / _FULL_CHANGE).clip(0, 1)


def _fit(
    key: _Key, gains: np.ndarray, picture: np.ndarray, untouched: np.ndarray
) -> tuple[float, _Model]:
    """The squared error and the model of a least-squares fit to the untouched pixels."""
    # Corrected pixels count a little, for a brightness that no untouched pixel has.
    weights, level = (untouched + 1e-3).ravel(), key(picture).ravel()

    def curve_of(values: np.ndarray) -> np.ndarray:
        sums = np.stack([np.bincount(level, weights * part, 256) for part in (1, level, values)])
        total, levels, means = cv2.GaussianBlur(sums, (19, 1), 3)[:, sums[0] > 0]
        return np.interp(_LEVELS, levels / total, means / total).astype(np.float32)

    # The tint is fitted to what brightness leaves unexplained, and the curve to the rest.
    columns = np.column_stack([gains.ravel(), _tint(picture).reshape(-1, 2)])
    rest = np.column_stack([column - curve_of(column)[level] for column in columns.T])
    products = (rest.T * weights) @ rest / weights.sum()
    by_tint = np.linalg.solve(products[1:, 1:] + np.eye(2), products[1:, 0]).astype(np.float32)
    model = _Model(key, curve_of(columns[:, 0] - columns[:, 1:] @ by_tint), by_tint)
    return float(weights @ (gains - model(picture)).ravel() ** 2), model


def _nearby(
    offsets: np.ndarray, level: np.ndarray, new_level: np.ndarray, untouched: np.ndarray
) -> np.ndarray:
    """For each sample, the mean offset of untouched ones nearby that have its new brightness."""
    spacing, result = 32, np.zeros_like(offsets)
    for centre in np.arange(0, 257, spacing, dtype=np.float32):
        alike, share = ((1 - np.abs(at - centre) / spacing).clip(0) for at in (level, new_level))
        weights = alike * untouched
        total, count = (cv2.GaussianBlur(p, (0, 0), _NEAR) for p in (weights * offsets, weights))
        result += share * total / (count + 1e-3)  # with no such neighbours, this fades to 0
    return result


def _resized(picture: np.ndarray, size: np.ndarray) -> np.ndarray:
    how = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(picture, size.tolist(), interpolation=how))


def _tint(picture: np.ndarray) -> np.ndarray:
    """Red and blue less green: h x w x 2."""
    return picture[..., ::2].astype(np.float32) - picture[..., 1:2]
