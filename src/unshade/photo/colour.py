"""A photo's colour space: to and from the sRGB that methods see. Little CMS reads the profiles."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import imagecodecs
import numpy as np

from unshade.photo import hdr
from unshade.photo.pixels import as_rgb, bands, quantise, unit
from unshade.photo.profiles import light_to_srgb, linear_profile, srgb_to_light, tags_of
from unshade.photo.recoding import Recoding

_SPACES = {1: ("gray", b"GRAY"), 3: ("rgb", b"RGB "), 4: ("cmyk", b"CMYK")}
_RELATIVE = 1  # rendering intent: colours that both spaces hold stay as they are
_BLACK_POINT_COMPENSATION = 0x2000
_LEVELS = np.linspace(0, 1, 4096, dtype=np.float32)
_LIKE_SRGB = 0.04  # how far a curve may stray from sRGB's; gamma 2.2 and L* are within it


@dataclass(frozen=True)
class Space:
    """sRGB itself, and the calls that every other space answers."""

    channels: int

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        """float32 hxwxC in 0..1 to hxwx3 sRGB clipped to 0..1."""
        return as_rgb(values)

    def from_srgb(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `to_srgb`."""
        return values if self.channels == 3 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)[..., None]

    def pixels_to_srgb(self, pixels: np.ndarray) -> np.ndarray:
        """A whole uint8 or uint16 picture to HxWx3 sRGB of the same dtype."""
        if self.is_srgb:
            return as_rgb(pixels)
        parts = (self.to_srgb(unit(pixels[rows])) for rows in bands(pixels))
        return np.concatenate([quantise(part, pixels.dtype) for part in parts])

    def light(self, greys: np.ndarray) -> np.ndarray:
        """The linear light of each of a row of neutral values; white is 1."""
        return srgb_to_light(greys)

    @property
    def is_srgb(self) -> bool:
        return type(self) is Space

    @property
    def is_linear(self) -> bool:
        """Whether values are about proportional to light, which 8 bits are too few for."""
        return bool(0.4 < self.light(np.full(1, 0.5, np.float32))[0] < 0.6)

    @cached_property
    def recoding(self) -> Recoding | None:
        """The way to sRGB's curve and back, if this space's own curve is unlike it."""
        curve = light_to_srgb(self.light(_LEVELS))
        return Recoding(curve) if np.abs(curve - _LEVELS).max() > _LIKE_SRGB else None


@dataclass(frozen=True)
class _Profiled(Space):
    icc: bytes

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        return _convert(values, self.icc, _srgb(), 3)

    def from_srgb(self, values: np.ndarray) -> np.ndarray:
        return _convert(values, _srgb(), self.icc, self.channels)

    def pixels_to_srgb(self, pixels: np.ndarray) -> np.ndarray:
        if self.recoding:  # Little CMS's tables for integers are too coarse for such a curve
            return super().pixels_to_srgb(pixels)
        return _transform(pixels, self.icc, _srgb(), 3)

    def light(self, greys: np.ndarray) -> np.ndarray:
        return self._to_light(greys[None, :, None].repeat(self.channels, axis=2))[0, :, 1]

    def _to_light(self, values: np.ndarray) -> np.ndarray:
        return _transform(values, self.icc, linear_profile(), 3)


class _InputOnly(_Profiled):
    """A scanner's or camera's profile, which has a table from its values but none back to them."""

    def from_srgb(self, values: np.ndarray) -> np.ndarray:
        # A curve and a matrix give a first guess, and each round corrects it by its own error.
        goal = self._guess(srgb_to_light(values))
        found = goal.clip(0, 1)
        for _ in range(8):
            found = (found + 0.8 * (goal - self._guess(self._to_light(found)))).clip(0, 1)
        return found

    def _guess(self, light: np.ndarray) -> np.ndarray:
        curve, matrix = self._fit
        own = light @ matrix
        # A straight continuation past both ends keeps the error from vanishing there.
        beyond = own - own.clip(curve[0], curve[-1])
        return (np.interp(own, curve, _LEVELS) + beyond).astype(np.float32)

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        curve, probe = np.maximum.accumulate(self.light(_LEVELS)), _probe(self.channels)
        own = np.interp(probe[0], _LEVELS, curve)
        return curve, np.linalg.lstsq(self._to_light(probe)[0], own, rcond=1e-3)[0]


@dataclass(frozen=True)
class _Hdr(Space):
    """PQ or HLG, tone-mapped so that the photo's `peak` light is sRGB's white."""

    cicp: tuple[int, int]
    peak: float

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        light = cv2.transform(hdr.to_light(as_rgb(values), self.cicp[1]), self._matrix)
        return light_to_srgb(hdr.compress(light.clip(0, self.peak), self.peak)).clip(0, 1)

    def from_srgb(self, values: np.ndarray) -> np.ndarray:
        light = hdr.expand(srgb_to_light(values), self.peak)
        light = cv2.transform(light, np.linalg.inv(self._matrix)).clip(0)
        return super().from_srgb(hdr.to_signal(light, self.cicp[1]).clip(0, 1))

    def light(self, greys: np.ndarray) -> np.ndarray:
        return hdr.to_light(as_rgb(greys[None, :, None]), self.cicp[1])[0, :, 1]

    @cached_property
    def _matrix(self) -> np.ndarray:
        return _matrix(linear_profile(self.cicp[0]))


@lru_cache(maxsize=16)
def space_of(icc: bytes, cicp: tuple[int, int] | None, channels: int, peak: float) -> Space:
    """The space of pixels that are marked so. Like viewers, take an unusable profile for sRGB."""
    if cicp and hdr.is_hdr(cicp):
        return _Hdr(channels, cicp, peak)
    if not _fits(icc, channels):
        return Space(channels)
    probe = _probe(channels)
    space = (_InputOnly if _is_input_only(icc) else _Profiled)(channels, icc)
    try:
        shown = _transform(probe, icc, _srgb(), 3)
        if np.abs(shown - probe).max() < 1 / 255:
            return Space(channels)
        space.from_srgb(shown)  # a damaged profile may have no way back
    except (imagecodecs.CmsError, np.linalg.LinAlgError):
        return Space(channels)
    return space


def cmyk_to_srgb(ink: np.ndarray, icc: bytes) -> np.ndarray:
    """HxWx4 ink (0 is paper) to HxWx3 sRGB of the same dtype."""
    if _fits(icc, 4):
        return _transform(ink, icc, _srgb(), 3, _BLACK_POINT_COMPENSATION)
    paper = ~ink
    return cv2.multiply(paper[..., :3], as_rgb(paper[..., 3:]), scale=1 / np.iinfo(ink.dtype).max)


def _fits(icc: bytes, channels: int) -> bool:
    """Whether `icc` describes pictures with this many channels."""
    return icc[16:20] == _SPACES[channels][1]


def _is_input_only(icc: bytes) -> bool:
    """Whether the profile has a table one way only. A matrix beside it is too rough to undo it."""
    tables = {name[:3] for name in tags_of(icc)}
    return bool(tables & {b"A2B", b"D2B"}) and not tables & {b"B2A", b"B2D"}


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
    if not _fits(icc, 3):
        return None
    fine, matrix = np.linspace(0, 1, 65536, dtype=np.float32), _matrix(icc)
    curve = _Profiled(3, icc).light(_LEVELS)
    light = np.interp(fine, _LEVELS, curve).astype(np.float32)
    expected = light[quantise(_probe(3), np.uint16)] @ matrix.T
    if np.abs(_transform(_probe(3), icc, linear_profile(), 3) - expected).max() > 2e-4:
        return None
    return _Shaper(light, np.interp(fine**2, curve, _LEVELS).astype(np.float32), matrix)


def _matrix(icc: bytes) -> np.ndarray:
    """From the light of the profile's primaries to linear sRGB."""
    return _transform(np.eye(3, dtype=np.float32)[None], icc, linear_profile(), 3)[0].T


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
