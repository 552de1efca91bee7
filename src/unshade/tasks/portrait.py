"""Shadows on a face."""

import functools
from dataclasses import replace

import numpy as np

from unshade.faces import Face, regions
from unshade.faces.face import HEAD, NOSE_TIP
from unshade.models.network import Network, Prediction
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.view import View, bounds, view
from unshade.tasks.fill_light import fill_light
from unshade.tasks.options import Options
from unshade.tasks.shadow_gain import past_the_frame, shadow_gain

_HAT = 0.5  # the least chance of one
_TOP_UP = 0.7  # of the fill light, added under a hat
_HARD_SUN = 0.5  # the network's chance of it from which a face gets a fill light unasked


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
    seen = view(photo, face.alignment(size, HEAD), (size, size))
    if not _can_matter(face, seen, mask):
        return relight(seen, seen.pixels, score=0)
    found = network(seen, None, "portrait")
    sun = float(np.interp(found.sun, (0, _HARD_SUN, 1), (0, THRESHOLD, 0.8)))
    score = max(found.score, sun) if options.soften and only_in_sun else found.score
    removing = mask is not None or found.score >= THRESHOLD
    soften = options.soften if sun >= THRESHOLD or not only_in_sun else 0
    if not removing and not soften:
        return relight(seen, seen.pixels, score=score)

    gain = shadow_gain(seen, found.clean) * removing
    findings = [options.row.finding] if gain.any() else []
    if findings and found.hat >= _HAT:
        gain += _TOP_UP * _under_brim(face, seen, gain) * _fill(face, seen, found, gain)
    if soften:
        gain += soften * _fill(face, seen, found, gain)
        findings.append("hard sun on a face" if sun >= THRESHOLD else "shading on a face")
    correction = relight(seen, gained(seen.pixels, np.exp(gain * _fade(size))), score=score)
    return replace(correction, findings=tuple(findings))


def _fill(face: Face, seen: View, found: Prediction, gain: np.ndarray) -> np.ndarray:
    """The fill light's log gain, for the face as it is after `gain`."""
    parts = regions(face, seen)
    skin = parts["face"] if found.skin is None else found.skin
    relit = gained(seen.pixels, np.exp(gain))
    return past_the_frame(fill_light(relit, skin * seen.inside, parts), seen)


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
