"""The layer model: what a method found on a working picture, ready for the original pixels."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from unshade.filling import fill_in
from unshade.relighting import PEDESTAL, light_up
from unshade.view import View

if TYPE_CHECKING:
    from unshade.photo import Photo


@dataclass(frozen=True)
class Correction:
    """`clean` is the working picture as it should be (h x w x 3, sRGB in 0..1).

    Without `alpha` it stands for a gain and an offset on the original pixels. With `alpha`
    (h x w), its pixels replace them there. `layers` are working pictures for people to look at.
    """

    view: View
    clean: np.ndarray
    alpha: np.ndarray | None = None
    layers: Mapping[str, np.ndarray] = field(default_factory=dict)

    def scaled(self, share: np.ndarray) -> "Correction":
        """The same correction, weakened by an h x w map in 0..1."""
        if self.alpha is not None:
            # Overlapping fills agree, while two half fills would leave a quarter of the mark.
            return dataclasses.replace(self, alpha=self.alpha * (share > 0.3))
        gain = np.exp(log_gain(self.view.pixels, self.clean) * share[..., None])
        return dataclasses.replace(self, clean=gained(self.view.pixels, gain))

    def apply(self, photo: "Photo", pixels: np.ndarray, strength: float) -> None:
        """Correct `pixels`, a copy of the photo's, in place and in the photo's colour space."""
        clean = photo.from_srgb(self.clean)
        if self.alpha is not None:
            fill_in(pixels, self.view.to_photo, clean, self.alpha, min(strength, 1))
        else:
            working = photo.from_srgb(self.view.pixels)
            lift = log_gain(working, clean)
            lift *= (self.clean != self.view.pixels).any(axis=2, keepdims=True)
            light_up(pixels, self.view.to_photo, working, lift, strength)

    @property
    def is_empty(self) -> bool:
        if self.alpha is not None:
            return not self.alpha.any()
        return np.array_equal(self.clean, self.view.pixels)


def relight(
    view: View, clean: np.ndarray, layers: Mapping[str, np.ndarray] | None = None
) -> Correction:
    """A shadow's correction. Nothing changes where `clean` equals the view's pixels."""
    return Correction(view, clean.clip(0, 1).astype(np.float32), None, layers or {})


def replace(
    view: View, clean: np.ndarray, alpha: np.ndarray, layers: Mapping[str, np.ndarray] | None = None
) -> Correction:
    """A mark's correction. Nothing changes where `alpha` is 0."""
    clean = clean.clip(0, 1).astype(np.float32)
    return Correction(view, clean, alpha.astype(np.float32), layers or {})


def log_gain(photo: np.ndarray, clean: np.ndarray) -> np.ndarray:
    return np.log((clean + PEDESTAL) / (photo + PEDESTAL))


def gained(photo: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The inverse of `log_gain`, written so that a gain of 1 gives the same bits."""
    return photo + (gain - 1) * (photo + PEDESTAL)
