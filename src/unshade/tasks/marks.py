"""Tattoos and watermarks: where the network looks, and which pixels it replaces."""

import cv2
import numpy as np

from unshade.faces import Face
from unshade.faces.face import HEAD
from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction, replace
from unshade.render.scores import THRESHOLD
from unshade.render.smoothing import grown
from unshade.render.view import View, square, view
from unshade.tasks.options import Options

# The most that a masked area may span, in heads. A large tattoo has thick lines, and is shrunk
# to the scale that the network knows. A large watermark may be many small words.
_WIDEST = {"tattoo": 1.2, "watermark": 2.0}
_SMALLEST_MARK = 35  # summed change that scores one half: a dark dot about 3 mm wide
_VISIBLE = 0.025  # a smaller change is the skin's own grain


def estimate(
    network: Network, photo: Photo, face: Face | None, mask: np.ndarray | None, options: Options
) -> Correction:
    task = options.task
    seen = working_view(photo, face, mask, network.card.size, task)
    found = network(seen, None if mask is None else seen.sample(mask), task)
    change = np.maximum.reduce(cv2.split(cv2.absdiff(found.clean, seen.pixels)))
    assert found.mask is not None
    marked = grown(found.mask * seen.inside > 0.5, 5) & grown(change > _VISIBLE, 5)
    score = _score(found.mask, change * seen.inside, found.score) if mask is None else found.score
    alpha = marked * (mask is not None or score >= THRESHOLD)
    return replace(seen, found.clean, alpha, score=score)


def _score(chance: np.ndarray, change: np.ndarray, learnt: float) -> float:
    """From the amount of ink that the network is sure of.

    Its score for the whole picture overlooks one small mark, so it only vouches for likely ink.
    """
    ink = change[chance > 0.99].sum() + learnt * change[chance > 0.9].sum() / 4
    return float(ink / (ink + _SMALLEST_MARK))


def working_view(
    photo: Photo, face: Face | None, mask: np.ndarray | None, size: int, task: str
) -> View:
    """A crop along the photo's own rows, pixel for pixel if that suits the network's scale."""
    if face:
        centre, side, angle = face.frame(HEAD)
        step, side = side / size, 1.15 * side
    else:
        assert mask is not None
        x, y, width, height = cv2.boundingRect(mask)
        centre, angle = np.array([x + width / 2, y + height / 2]), 0.0
        side = 1.2 * max(width, height) + size / 4
        step = max(1, side / (_WIDEST[task] * size))
    step = step if step > 1.4 else min(1, step / 0.55)  # small heads are enlarged just enough
    size = 32 * int(np.ceil(side / step / 32))
    quarter = np.round(angle / (np.pi / 2)) * np.pi / 2
    return view(photo, square(np.round(centre) + 0.5, size * step, quarter, size), (size, size))
