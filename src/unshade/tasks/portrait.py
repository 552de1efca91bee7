"""Shadows on a face."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from unshade.faces import Face, features
from unshade.faces.face import HEAD, NOSE_TIP
from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, log_gain, relight
from unshade.render.scores import THRESHOLD
from unshade.render.view import View, bounds, view
from unshade.tasks.fill_light import contrast, fill_light
from unshade.tasks.options import Options
from unshade.tasks.shadow_gain import past_the_frame, shadow_gain

_HAT = 0.5  # the least chance of one
_TOP_UP = 0.7  # of the fill light, added under a hat
_MAYBE_SUN = 0.4  # a lower chance of hard sun is not worth looking into


def estimate(
    network: Network,
    photo: Photo,
    face: Face,
    mask: np.ndarray | None,
    options: Options,
    *,
    only_in_sun: bool = False,
) -> Correction:
    """With `only_in_sun`, only a face in hard light is softened, and its score says so."""
    size = network.card.size
    seen = working_view(photo, face, size)
    if not _can_matter(face, seen, mask):
        return relight(seen, seen.pixels, score=0)
    found = network(seen, None, "portrait")
    removing = mask is not None or found.score >= THRESHOLD
    softening = options.soften and (found.sun >= _MAYBE_SUN or not only_in_sun)
    if not removing and not softening:
        return relight(seen, seen.pixels, score=found.score)

    gain, score = shadow_gain(seen, found.clean) * removing, found.score
    findings = [options.row.finding] if gain.any() else []
    skin = _Skin(face, seen, found.skin)
    if findings and found.hat >= _HAT:
        gain += _TOP_UP * _under_brim(face, seen, gain) * skin.fill_light(gain)
    if softening:
        # The network takes gloss and wrinkles for sun too, so the skin must also be contrasty.
        sun = found.sun * skin.contrast(gain)
        score = max(score, sun) if only_in_sun else score
        if sun >= THRESHOLD or not only_in_sun:
            gain += options.soften * skin.fill_light(gain)
            findings.append("hard sun on a face" if sun >= THRESHOLD else "shading on a face")
    correction = relight(seen, gained(seen.pixels, np.exp(gain * _fade(size))), score=score)
    return replace(correction, findings=tuple(findings))


def working_view(photo: Photo, face: Face, size: int) -> View:
    return view(photo, face.alignment(size, HEAD), (size, size))


def softened(correction: Correction, face: Face, amount: float) -> Correction:
    """Another method's correction with a fill light, on the skin that the landmarks enclose."""
    seen = correction.view
    light = _Skin(face, seen, None).fill_light(log_gain(seen.pixels, correction.clean))
    clean = gained(correction.clean, np.exp(amount * light * _fade(len(light))))
    return relight(seen, clean, correction.layers, correction.score)


@dataclass(frozen=True)
class _Skin:
    """A face's skin, as it is after a log gain."""

    face: Face
    seen: View
    learnt: np.ndarray | None  # the network's map of it

    def fill_light(self, gain: np.ndarray) -> np.ndarray:
        return past_the_frame(fill_light(self._after(gain), self._bare, self._parts), self.seen)

    def contrast(self, gain: np.ndarray) -> float:
        return contrast(self._after(gain), self._bare * self._parts["skin"])

    def _after(self, gain: np.ndarray) -> np.ndarray:
        return gained(self.seen.pixels, np.exp(gain))

    @property
    def _bare(self) -> np.ndarray:
        return self._parts["face"] if self.learnt is None else self.learnt * self.seen.inside

    @functools.cached_property
    def _parts(self) -> dict[str, np.ndarray]:
        return features(self.face, self.seen)


def _under_brim(face: Face, seen: View, gain: np.ndarray) -> np.ndarray:
    """1 where the network lightened the face above the tip of its nose: h x w x 1.

    A brim hides the sky as well as the sun, and the network takes only about half of such a shadow.
    """
    nose = seen.locate(face.landmarks[[NOSE_TIP], :2])[0, 1]
    above = ((nose - np.arange(len(gain), dtype=np.float32)) / (0.08 * len(gain))).clip(0, 1)
    return (gain.mean(axis=2, keepdims=True) / 0.15).clip(0, 1) * above[:, None, None]


@functools.cache
def _fade(size: int) -> np.ndarray:
    """Takes a gain smoothly to nothing at the border of a face's crop."""
    ramp = (np.minimum(np.arange(size), np.arange(size)[::-1]) / (0.08 * size)).clip(0, 1)
    ramp = (ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    return np.outer(ramp, ramp)[..., None]


def _can_matter(face: Face, seen: View, mask: np.ndarray | None) -> bool:
    """Whether the network is worth running.

    Under 20 pixels across, a face shows it too little to tell a shadow from hair or a blur.
    """
    if mask is None:
        return face.radius >= 10
    left, top, right, bottom = bounds(seen.to_photo, seen.size, mask.shape)
    return bool(mask[top:bottom, left:right].any())
