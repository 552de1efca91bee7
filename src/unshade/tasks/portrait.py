"""Shadows on a face."""

import functools
from dataclasses import replace

import numpy as np

from unshade.faces import Face, regions
from unshade.faces.face import HEAD
from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, relight
from unshade.render.scores import THRESHOLD
from unshade.render.view import View, bounds, view
from unshade.tasks.fill_light import fill_light
from unshade.tasks.options import Options
from unshade.tasks.shadow_gain import past_the_frame, shadow_gain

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
    if mask is None and found.score < THRESHOLD and not options.soften:
        return relight(seen, seen.pixels, score=found.score)
    gain = shadow_gain(seen, found.clean) * (mask is not None or found.score >= THRESHOLD)
    score, findings = found.score, [options.row.finding] * bool(gain.any())
    sun = float(np.interp(found.sun, (0, _HARD_SUN, 1), (0, THRESHOLD, 0.8)))
    if options.soften and only_in_sun:
        score = max(score, sun)
    if options.soften and (sun >= THRESHOLD or not only_in_sun):
        parts = regions(face, seen)
        skin = parts["face"] if found.skin is None else found.skin
        fill = fill_light(gained(seen.pixels, np.exp(gain)), skin * seen.inside, parts)
        gain += options.soften * past_the_frame(fill, seen)
        findings.append("hard sun on a face" if sun >= THRESHOLD else "shading on a face")
    correction = relight(seen, gained(seen.pixels, np.exp(gain * _fade(size))), score=score)
    return replace(correction, findings=tuple(findings))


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
