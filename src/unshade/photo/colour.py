"""Colour spaces, all as ICC profiles, converted by Little CMS."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import imagecodecs
import numpy as np

from unshade.photo.pixels import as_rgb, quantise

_SPACES = {1: ("gray", b"GRAY"), 3: ("rgb", b"RGB "), 4: ("cmyk", b"CMYK")}
_RELATIVE = 1  # rendering intent: colours that both spaces hold stay as they are
_BLACK_POINT_COMPENSATION = 0x2000
_D65 = (0.3127, 0.3290)
# Red, green and blue as xy, by their ITU-T H.273 code.
_PRIMARIES = {
    1: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),  # sRGB
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}


def to_srgb(values: np.ndarray, icc: bytes) -> np.ndarray:
    """float32 hxwx3 or hxwx1 in 0..1, in the space `icc`, to hxwx3 sRGB clipped to 0..1."""
    if _is_srgb(icc, values.shape[2]):
        return as_rgb(values)
    return _convert(values, icc, _srgb(), 3)


def from_srgb(values: np.ndarray, icc: bytes, channels: int) -> np.ndarray:
    """The inverse of `to_srgb`, to hxwx`channels`."""
    if not _is_srgb(icc, channels):
        return _convert(values, _srgb(), icc, channels)
    return values if channels == 3 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)[..., None]


def cmyk_to_srgb(ink: np.ndarray, icc: bytes) -> np.ndarray:
    """HxWx4 ink (0 is paper) to HxWx3 sRGB of the same dtype."""
    if fits(icc, 4):
        return _transform(ink, icc, _srgb(), 3, _BLACK_POINT_COMPENSATION)
    paper = ~ink
    return cv2.multiply(paper[..., :3], as_rgb(paper[..., 3:]), scale=1 / np.iinfo(ink.dtype).max)


def pixels_to_srgb(pixels: np.ndarray, icc: bytes) -> np.ndarray:
    """Whole uint8 or uint16 pictures to HxWx3 sRGB of the same dtype."""
    if _is_srgb(icc, pixels.shape[2]):
        return as_rgb(pixels)
    return _transform(pixels, icc, _srgb(), 3)


def fits(icc: bytes, channels: int) -> bool:
    """Whether `icc` describes pictures with this many channels."""
    return icc[16:20] == _SPACES[channels][1]


@lru_cache
def profile_of(cicp: tuple[int, int] | None) -> bytes:
    """A profile for the H.273 primaries and transfer that HEIC, AVIF and PNG may give instead."""
    if cicp is None or cicp[0] == 1 or cicp[0] not in _PRIMARIES:
        return b""
    signal = np.linspace(0, 1, 1024)
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return _rgb_profile(cicp[0], transferfunction=quantise(light, np.uint16))


def _rgb_profile(primaries: int, **curve: Any) -> bytes:
    corners = [value for xy in _PRIMARIES[primaries] for value in (*xy, 1)]
    return imagecodecs.cms_profile("rgb", whitepoint=(*_D65, 1), primaries=corners, **curve)


@dataclass(frozen=True)
class _Shaper:
    """A profile that is one tone curve and a matrix, as nearly all cameras' are.

    Applied as tables, it is several times as fast as Little CMS is on floats.
    """

    light: np.ndarray  # linear light for each 16-bit value
    signal: np.ndarray  # the value for each 16-bit square root of light, which keeps darks precise
    matrix: np.ndarray  # to linear sRGB

    def convert(self, values: np.ndarray, target: "_Shaper") -> np.ndarray:
        light = self.light.take(quantise(values, np.uint16))
        light = cv2.transform(light, np.linalg.solve(target.matrix, self.matrix))
        return target.signal.take(quantise(np.sqrt(light.clip(0)), np.uint16))


@lru_cache(maxsize=16)
def _shaper(icc: bytes) -> _Shaper | None:
    """The profile's curve and matrix, measured through Little CMS, if it has nothing more."""
    if not fits(icc, 3):
        return None
    linear = _rgb_profile(1, gamma=1.0)
    coarse, fine = (np.linspace(0, 1, n, dtype=np.float32) for n in (4096, 65536))
    curve = _transform(as_rgb(coarse[None, :, None]), icc, linear, 3)[0, :, 1]
    matrix = _transform(np.eye(3, dtype=np.float32)[None], icc, linear, 3)[0].T
    light = np.interp(fine, coarse, curve).astype(np.float32)
    expected = light[quantise(_probe(3), np.uint16)] @ matrix.T
    if np.abs(_transform(_probe(3), icc, linear, 3) - expected).max() > 2e-4:
        return None
    return _Shaper(light, np.interp(fine**2, curve, coarse).astype(np.float32), matrix)


def _convert(values: np.ndarray, source: bytes, target: bytes, channels: int) -> np.ndarray:
    if (start := _shaper(source)) and (end := _shaper(target)):
        return start.convert(values, end)
    return _transform(values, source, target, channels).clip(0, 1)


def _probe(channels: int) -> np.ndarray:
    """A spread of colours to try a profile on."""
    levels = np.linspace(0.1, 0.9, 5, dtype=np.float32)
    return np.stack(np.meshgrid(*[levels] * channels), axis=-1).reshape(1, -1, channels)


@lru_cache
def _srgb() -> bytes:
    return imagecodecs.cms_profile("srgb")


@lru_cache(maxsize=16)
def _is_srgb(icc: bytes, channels: int) -> bool:
    """Whether the profile changes no colour. Like viewers, take an unusable one for sRGB."""
    if not fits(icc, channels):
        return True
    probe = _probe(channels)
    try:
        there = _transform(probe, icc, _srgb(), 3)
        _transform(there, _srgb(), icc, channels)
    except imagecodecs.CmsError:
        return True
    return bool(np.abs(there - probe).max() < 1 / 255)


def _transform(
    values: np.ndarray, source: bytes, target: bytes, channels: int, flags: int = 0
) -> np.ndarray:
    result = imagecodecs.cms_transform(
        np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values),
        source,
        target,
        colorspace=_SPACES[values.shape[2]][0],
        outcolorspace=_SPACES[channels][0],
        planar=False,
        intent=_RELATIVE,
        flags=flags,
    )
    return np.atleast_3d(result)
