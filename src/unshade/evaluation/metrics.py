"""The measures. Pictures are HxWx3 uint8 sRGB; a `mask` is HxW and true where to measure."""

import functools
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from unshade.errors import needs_extra

SIDE = 256
IDENTICAL_PSNR = 100.0  # dB; stands in for infinity, so that means stay finite

_SSIM_RADIUS, _SSIM_SIGMA = 5, 1.5
_TO_XYZ = np.array(
    [(0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227)]
)
_D65 = np.array([0.95047, 1.0, 1.08883])


def to_protocol(picture: np.ndarray) -> np.ndarray:
    """The whole frame at 256x256, by antialiased bicubic resampling."""
    return np.array(Image.fromarray(picture).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def psnr(result: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """In dB, over all three channels."""
    error = _mean((result.astype(np.float64) - truth) ** 2, mask)
    return float(10 * np.log10(255**2 / error)) if error else IDENTICAL_PSNR


def ssim(result: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Wang et al. 2004, with their Gaussian window, averaged over the three channels."""

    def local(values: np.ndarray) -> np.ndarray:
        window = (2 * _SSIM_RADIUS + 1,) * 2
        return cv2.GaussianBlur(values, window, _SSIM_SIGMA, borderType=cv2.BORDER_REFLECT)

    x, y = result / 255, truth / 255
    mean_x, mean_y = local(x), local(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    light = (2 * product + 0.01**2) / (squares + 0.01**2)
    detail = (2 * (local(x * y) - product) + 0.03**2) / (local(x * x + y * y) - squares + 0.03**2)
    whole_windows = slice(_SSIM_RADIUS, -_SSIM_RADIUS) if mask is None else slice(None)
    return _mean((light * detail)[whole_windows, whole_windows], mask)


def lab_error(result: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The mean of |dL| + |da| + |db|, which the shadow-removal literature calls RMSE."""
    return _mean(np.abs(to_lab(result) - to_lab(truth)).sum(axis=2), mask)


def lpips(result: np.ndarray, truth: np.ndarray) -> float:
    """LPIPS-VGG (Zhang et al. 2018). Needs the 'torch' extra."""
    return load_lpips()(result, truth)


@functools.cache
def load_lpips() -> Callable[[np.ndarray, np.ndarray], float]:
    with needs_extra("torch", "LPIPS"):
        import torch

        from unshade.models.perceptual import Lpips
    network = Lpips()

    @torch.inference_mode()
    def distance(*pictures: np.ndarray) -> float:
        return float(network(*(torch.tensor(p).permute(2, 0, 1)[None] / 255 for p in pictures)))

    return distance


def to_lab(picture: np.ndarray) -> np.ndarray:
    """CIELAB under D65, as float64."""
    signal = np.arange(256) / 255
    light = np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)
    xyz = light[picture] @ _TO_XYZ.T / _D65
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _mean(values: np.ndarray, mask: np.ndarray | None) -> float:
    return float(values.mean() if mask is None else values[mask.astype(bool)].mean())
