"""Puts pixels on sRGB's curve for as long as a correction is applied to them.

Corrections are worked out for that curve. On linear, PQ or HLG values the same arithmetic would
give another brightness, colour and texture.
"""

import numpy as np

from unshade.photo.pixels import quantise

_TOP = 65535


class Recoding:
    def __init__(self, curve: np.ndarray) -> None:
        """`curve` gives evenly spaced values of the photo on sRGB's curve; HDR's go above 1."""
        self._curve = np.maximum.accumulate(curve.clip(0))
        self._levels = np.linspace(0, 1, len(curve))
        self.white = _TOP / max(float(self._curve[-1]), 1)  # in recoded pixels

    def values(self, own: np.ndarray) -> np.ndarray:
        """The photo's values in 0..1 on sRGB's curve, as float32 with white at 1."""
        return np.interp(own, self._levels, self._curve).astype(np.float32)

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """The photo's uint8 or uint16 pixels as uint16 on sRGB's curve."""
        levels = np.linspace(0, 1, np.iinfo(pixels.dtype).max + 1)
        return quantise(self.values(levels) * (self.white / _TOP), np.uint16)[pixels]

    def decode(self, recoded: np.ndarray, pixels: np.ndarray) -> None:
        """Write into `pixels` the values that changed since `encode`; the rest keep their bits."""
        table = np.interp(np.arange(_TOP + 1) / self.white, self._curve, self._levels)
        changed = recoded != self.encode(pixels)
        pixels[changed] = quantise(table, pixels.dtype)[recoded[changed]]
