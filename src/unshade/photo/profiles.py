"""ICC profiles for the other ways in which a file may name its colour space.

Every format that holds colour well holds a profile, while each of these markers is understood in
only some of them.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import imagecodecs
import numpy as np
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from unshade.photo.exif import Exif
from unshade.photo.hdr import is_hdr
from unshade.photo.metadata import SRGB_GAMMA, Metadata
from unshade.photo.pixels import quantise

# Codes of ITU-T H.273.
UNSPECIFIED = 2
SRGB_CICP = (1, 13)
BT601 = 6  # the matrix from RGB to YCbCr that JPEG uses too

_D65 = (0.3127, 0.3290)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_SMPTE_C = (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
# White, red, green and blue as xy, by their H.273 code.
_CHROMATICITIES = {
    1: (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),  # sRGB
    4: (0.310, 0.316, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),  # NTSC of 1953
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),  # PAL
    6: _SMPTE_C,
    7: _SMPTE_C,
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *_P3),  # DCI-P3
    12: (*_D65, *_P3),  # Display P3
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
# Powers by H.273 transfer code. Viewers show the codes for video with sRGB's curve.
_POWERS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}


class _Coding(NamedTuple):
    chromaticities: tuple[float, ...] = _CHROMATICITIES[1]
    curve: float | tuple[float, ...] | None = None  # to light: a power or a table; None is sRGB's

    @property
    def is_srgb(self) -> bool:
        same = np.allclose(self.chromaticities, _CHROMATICITIES[1], atol=2e-3)
        return same and self.curve is None


_ADOBE_RGB = _Coding((*_D65, 0.640, 0.330, 0.210, 0.710, 0.150, 0.060), 563 / 256)


def with_implied_colour(metadata: Metadata, channels: int) -> Metadata:
    """The metadata with the profile that its markers stand for, or the HDR codes in its profile."""
    if is_hdr(metadata.cicp):
        return metadata
    if metadata.icc:
        codes = cicp_in(metadata.icc)
        return replace(metadata, cicp=codes) if is_hdr(codes) else metadata
    icc = _implied_profile(metadata, channels)
    return replace(metadata, icc=icc, icc_is_implied=bool(icc))


def as_srgb(metadata: Metadata) -> Metadata:
    """The metadata for pixels that were converted to sRGB."""
    icc = _profile(_Coding(), 3) if _from_exif(Exif(metadata.exif)) else b""
    return replace(
        metadata, icc=icc, icc_is_implied=False, cicp=None, gamma=None, chromaticities=None
    )


def linear_profile(primaries: int = 1) -> bytes:
    """A profile for linear light on these H.273 primaries."""
    return _profile(_Coding(_CHROMATICITIES.get(primaries, _CHROMATICITIES[1]), 1.0), 3)


def tags_of(icc: bytes) -> dict[bytes, int]:
    """Where each of a profile's tags starts, by its name."""
    entries = range(132, min(132 + 12 * int.from_bytes(icc[128:132]), len(icc)), 12)
    return {icc[at : at + 4]: int.from_bytes(icc[at + 4 : at + 8]) for at in entries}


def cicp_in(icc: bytes) -> tuple[int, int] | None:
    """The H.273 codes in a profile's `cicp` tag, which is how a profile says PQ or HLG."""
    at = tags_of(icc).get(b"cicp", len(icc))
    return (icc[at + 8], icc[at + 9]) if at + 10 <= len(icc) else None


def srgb_to_light(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values.clip(0) + 0.055) / 1.055) ** 2.4)


def light_to_srgb(light: np.ndarray) -> np.ndarray:
    """sRGB's curve, which goes on above 1 for light that is brighter than white."""
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def _implied_profile(metadata: Metadata, channels: int) -> bytes:
    """The profile that a file without one stands for; empty if that is sRGB, as viewers assume."""
    in_exif = _from_exif(Exif(metadata.exif)) if channels == 3 else None
    coding = _from_cicp(metadata.cicp) or _from_png(metadata) or in_exif
    # Stale EXIF may contradict a file that says sRGB, and then only a profile settles it.
    if coding is None or (coding.is_srgb and in_exif is None):
        return b""
    with suppress(imagecodecs.CmsError):  # impossible chromaticities, which viewers ignore too
        return _profile(coding, channels)
    return b""


def _from_cicp(cicp: tuple[int, int] | None) -> _Coding | None:
    if cicp is None or (cicp[0] not in _CHROMATICITIES and cicp[1] not in _POWERS):
        return None
    return _Coding(_CHROMATICITIES.get(cicp[0], _CHROMATICITIES[1]), _POWERS.get(cicp[1]))


def _from_png(metadata: Metadata) -> _Coding | None:
    if not metadata.gamma and not metadata.chromaticities:
        return None
    gamma = metadata.gamma or SRGB_GAMMA
    coding = _Coding(tuple(metadata.chromaticities or _CHROMATICITIES[1]))
    # A gamma of 1/2.2 on sRGB's primaries is how programs write sRGB in these chunks.
    if not metadata.gamma or (coding.is_srgb and abs(gamma - SRGB_GAMMA) < 0.01):
        return coding
    return coding._replace(curve=1 / gamma)


def _from_exif(exif: Exif) -> _Coding | None:
    """Adobe RGB as cameras mark it, or TIFF's own tags for chromaticities and a curve."""
    first, inner = exif.directory(), exif.directory(IFD.Exif)
    space = exif.number(inner.get(Tag.ColorSpace))
    if space == 1:  # sRGB
        return None
    index = exif.directory(IFD.Exif, IFD.Interop).get(Tag.InteropIndex)
    if space == 2 or (index and index.value.startswith(b"R03")):
        return _ADOBE_RGB
    white = exif.numbers(first.get(Tag.WhitePoint)) or _D65
    points = (*white, *exif.numbers(first.get(Tag.PrimaryChromaticities)))
    table = exif.numbers(first.get(Tag.TransferFunction))
    table = table[: len(table) // 3] if len(table) % 3 == 0 else table  # one a channel, or one
    coding = _Coding(
        points if len(points) == 8 else _CHROMATICITIES[1],
        tuple(v / 65535 for v in table[1:] and table) or exif.number(inner.get(Tag.Gamma)) or None,
    )
    return None if coding.is_srgb else coding


@lru_cache(maxsize=16)
def _profile(coding: _Coding, channels: int) -> bytes:
    points = np.column_stack([np.reshape(coding.chromaticities, (4, 2)), np.ones(4)])
    options: dict = {"whitepoint": points[0].tolist()}
    if channels == 3:
        options["primaries"] = points[1:].ravel().tolist()
    if isinstance(coding.curve, int | float):
        options["gamma"] = coding.curve
    else:
        signal = np.linspace(0, 1, 1024)
        light = srgb_to_light(signal)
        if coding.curve:
            light = np.interp(signal, np.linspace(0, 1, len(coding.curve)), coding.curve)
        options["transferfunction"] = quantise(light, np.uint16)
    icc = imagecodecs.cms_profile("rgb" if channels == 3 else "gray", **options)
    # Little CMS stamps the time on it. A fixed date lets the same photo give the same file.
    return icc[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + icc[36:]
