"""The HDR signals of ITU-R BT.2100, and the tone curve that fits them into an ordinary picture.

Light is counted in reference whites of 203 cd/m2 (ITU-R BT.2408), so 1 is sRGB's white.
"""

import numpy as np

from unshade.photo.pixels import as_rgb, unit

PQ, HLG = 16, 18  # ITU-T H.273 transfer codes

_WHITE = 203
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128  # PQ
_A, _B, _C = 0.17883277, 0.28466892, 0.55991073  # HLG
_HLG_PEAK, _HLG_GAMMA = 1000 / _WHITE, 1.2  # its reference display
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_KNEE = 0.5  # light below this is shown as it is


def is_hdr(cicp: tuple[int, int] | None) -> bool:
    return cicp is not None and cicp[1] in (PQ, HLG)


def to_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """The light that a display gives for an h x w x 3 signal in 0..1."""
    if transfer == PQ:
        root = signal ** (1 / _M2)
        return ((root - _C1).clip(0) / (_C2 - _C3 * root)) ** (1 / _M1) * (10000 / _WHITE)
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - _C) / _A) + _B) / 12)
    return scene * _HLG_PEAK * _luminance(scene) ** (_HLG_GAMMA - 1)


def to_signal(light: np.ndarray, transfer: int) -> np.ndarray:
    """The inverse of `to_light`."""
    if transfer == PQ:
        root = (light * (_WHITE / 10000)) ** _M1
        return ((_C1 + _C2 * root) / (1 + _C3 * root)) ** _M2
    scene = light / _HLG_PEAK * _luminance(light / _HLG_PEAK) ** (1 / _HLG_GAMMA - 1)
    return np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), _A * np.log(12 * scene.clip(0.08) - _B) + _C
    )


def peak(pixels: np.ndarray, transfer: int) -> float:
    """The light of the picture's highlights, less its few brightest specks; at least white."""
    step = max(1, int(np.sqrt(pixels.shape[0] * pixels.shape[1]) / 256))
    light = to_light(as_rgb(unit(pixels[::step, ::step])), transfer)
    return max(1.0, round(float(np.percentile(light.max(axis=2), 99.9)), 2))


def compress(light: np.ndarray, peak: float) -> np.ndarray:
    """Roll the highlights off, so that `peak` becomes 1. A peak of 1 changes nothing.

    The curve is a logarithm, so undoing it does not blow up a small error near white.
    """
    over, rate = (light - _KNEE).clip(0), _roll_off(peak)
    return light - over + np.log1p(rate * over) / rate


def expand(light: np.ndarray, peak: float) -> np.ndarray:
    """The inverse of `compress`."""
    over, rate = (light - _KNEE).clip(0), _roll_off(peak)
    return light - over + np.expm1(rate * over) / rate


def _roll_off(peak: float) -> float:
    """The rate at which `compress` takes `peak` to 1. It has no closed form."""
    rates = np.geomspace(1e-4, 20, 512)
    return float(np.interp(peak, _KNEE + np.expm1(rates * (1 - _KNEE)) / rates, rates))


def _luminance(light: np.ndarray) -> np.ndarray:
    return (light @ _LUMINANCE).clip(1e-12)[..., None]
