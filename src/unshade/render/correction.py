"""The layer model: what a method found on a working picture, ready for the original pixels."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import cv2
import numpy as np

from unshade.photo.toning import Tone, find_tone
from unshade.render.filling import fill_in
from unshade.render.relighting import PEDESTAL, light_up, multiply
from unshade.render.view import View, affine, bounds, chain, grid

if TYPE_CHECKING:
    from unshade.photo import Photo

_TONE_SAMPLES = 128  # along a working picture's longer side


@dataclass(frozen=True)
class BlankPage:
    """A page with nothing on it, in sRGB. The change from `before` to `after` is the gain."""

    before: np.ndarray  # h x w x 3: under the photo's light
    after: np.ndarray  # 1 x w x 3: under even light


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
    score: float = 1.0  # how much the photo needs it, from 0 to 1
    page: BlankPage | None = None  # gives the gain in place of `clean`, which may be clipped
    task: str = ""  # the one that made it
    findings: tuple[str, ...] = ()  # what it removes, in words

    def scaled(self, share: np.ndarray) -> "Correction":
        """The same correction, weakened by an h x w map in 0..1."""
        if self.alpha is not None:
            # Overlapping fills agree, while two half fills would leave a quarter of the mark.
            return dataclasses.replace(self, alpha=self.alpha * (share > 0.3))
        gain = np.exp(log_gain(self.view.pixels, self.clean) * share[..., None])
        return dataclasses.replace(self, clean=gained(self.view.pixels, gain), page=None)

    def reach(self, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the pixels that `apply` reads and writes."""
        margin = 2 * float(np.linalg.norm(self.view.to_photo[:, :2], axis=1).max()) + 1
        return bounds(self.view.to_photo, self.view.size, shape, margin=margin)

    def apply(self, photo: "Photo", pixels: np.ndarray, strength: float) -> None:
        """Correct `pixels`, a copy of the photo's, in place and in the photo's colour space."""
        view, recoding = self.view, photo.space.recoding
        left, top, right, bottom = self.reach(pixels.shape)
        to_part = chain(affine(1, (-left, -top)), view.to_photo)
        part = pixels[top:bottom, left:right]
        pictures = (self.page.after, self.page.before) if self.page else (self.clean, view.pixels)
        clean, working = map(photo.from_srgb, pictures)
        if recoding is None:
            self._apply(part, np.iinfo(part.dtype).max, to_part, working, clean, strength)
        else:
            recoded = recoding.encode(part)
            working, clean = recoding.values(working), recoding.values(clean)
            self._apply(recoded, recoding.white, to_part, working, clean, strength)
            recoding.decode(recoded, part)

    def _apply(
        self,
        part: np.ndarray,
        white: float,
        to_part: np.ndarray,
        working: np.ndarray,
        clean: np.ndarray,
        strength: float,
    ) -> None:
        """`apply`, with all three pictures in the photo's primaries and on sRGB's curve."""
        if self.page:
            multiply(part, white, to_part, strength * log_gain(working, clean))
            return
        tone = self._tone(part, white, to_part)
        if self.alpha is not None:
            fill = tone.project(clean) if tone else clean
            fill_in(part, white, to_part, fill, self.alpha, min(strength, 1))
            return
        gain = log_gain(working, clean)
        gain *= self.changed[..., None]
        before = part.copy() if tone else part
        light_up(part, white, to_part, working, gain, strength)
        if tone:
            tone.restore(before, part)

    def _tone(self, part: np.ndarray, white: float, to_part: np.ndarray) -> Tone | None:
        """The photo's one tone around the correction, if it has one. A mark may be in colour."""
        if part.shape[2] == 1:
            return None
        counted = self.view.inside > 0
        if self.alpha is not None:
            counted &= cv2.dilate(self.alpha, np.ones((5, 5))) == 0
        # Single pixels are taken, since the average of two tones is not on their curve.
        step = -(-max(self.view.size) // _TONE_SAMPLES)
        counted = counted[::step, ::step]
        points = np.rint(grid(to_part * (step, step, 1), (counted.shape[1], counted.shape[0])))
        x, y = (points[..., n].astype(int).clip(0, part.shape[1 - n] - 1) for n in (0, 1))
        return find_tone(part[y, x], white, counted)

    @property
    def is_empty(self) -> bool:
        if self.alpha is not None:
            return not self.alpha.any()
        return np.array_equal(self.clean, self.view.pixels)

    @property
    def changed(self) -> np.ndarray:
        """Which working pixels it changes, h x w."""
        return (
            (self.clean != self.view.pixels).any(axis=2) if self.alpha is None else self.alpha > 0
        )


def relight(
    view: View, clean: np.ndarray, layers: Mapping[str, np.ndarray] | None = None, score: float = 1
) -> Correction:
    """A shadow's correction. Nothing changes where `clean` equals the view's pixels."""
    return Correction(view, clean.clip(0, 1).astype(np.float32), None, layers or {}, score)


def even_out(view: View, page: BlankPage, score: float) -> Correction:
    """A page's correction."""
    clean = gained(view.pixels, (page.after + PEDESTAL) / (page.before + PEDESTAL))
    return Correction(view, clean.clip(0, 1), score=score, page=page)


def replace(
    view: View,
    clean: np.ndarray,
    alpha: np.ndarray,
    layers: Mapping[str, np.ndarray] | None = None,
    score: float = 1,
) -> Correction:
    """A mark's correction. Nothing changes where `alpha` is 0."""
    clean = clean.clip(0, 1).astype(np.float32)
    return Correction(view, clean, alpha.astype(np.float32), layers or {}, score)


def log_gain(photo: np.ndarray, clean: np.ndarray) -> np.ndarray:
    return np.log((clean + PEDESTAL) / (photo + PEDESTAL))


def gained(photo: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The inverse of `log_gain`, written so that a gain of 1 gives the same bits."""
    return photo + (gain - 1) * (photo + PEDESTAL)
