"""A fill light for a face in hard sun: shaded skin moves towards the same face's lit skin."""

from collections.abc import Mapping

import cv2
import numpy as np

from unshade.render.relighting import PEDESTAL
from unshade.render.smoothing import blur, local_mean

_SHARE = 0.7  # of the gap to the lit skin, in log; a face with no shading at all looks flat
_MODELLING = 0.1  # a gap this small is the face's shape, and stays
_RICHER = 1.15  # lit skin is paled by its gloss, and the same hue in half shade would look grey
_MOST = 1.2  # log gain; deeper shade holds more noise than skin
_SOFT_TO_HARD = (25, 55)  # the range of L* over a face
_FEWEST = 20  # pixels of skin to measure


def fill_light(pixels: np.ndarray, skin: np.ndarray, parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """The log gain, h x w x 3. `skin` is the chance of bare skin, and `parts` the regions."""
    bare = (2.5 * skin - 1).clip(0, 1)
    plain = bare * (1 - parts["face"] + parts["skin"])  # less the eyes, brows and lips
    sample = plain * parts["face"] > 0.9
    if sample.sum() < _FEWEST:
        return np.zeros_like(pixels)
    colour = np.log(pixels + PEDESTAL)
    level = colour.mean(axis=2)
    hue = colour - level[..., None]
    low, high = np.quantile(level[sample], (0.65, 0.92))
    sunlit = sample & (level >= low) & (level <= high)
    lit_level, lit_hue = level[sunlit].mean(), hue[sunlit].mean(axis=0)

    # This blur keeps a shadow's edge, so the light stops there and leaves no bright rim.
    gap = (lit_level - cv2.bilateralFilter(level, 9, 0.2, 3) - _MODELLING).clip(0)
    gap = (gap - _beard(gap, plain, parts)).clip(0)
    # Eyes, brows, lips and creases are dark by nature, and get what the skin around them does.
    around = local_mean(gap[..., None], plain, len(level) / 40, (1, 0.02), floor=1e-6)[..., 0]
    is_skin = blur(plain, 1)
    gain = np.minimum(_SHARE * np.minimum(gap, around + 0.15 * is_skin), _MOST)[..., None]

    # Shade is lit by the sky or by the ground. Brightened as it is, it turns orange or magenta.
    tint = (_RICHER * lit_hue - blur(hue, len(level) / 128)) * (0.7 + 0.3 * is_skin[..., None])
    return (gain + tint * (gain / 0.45).clip(0, 0.8)) * bare[..., None]


def contrast(pixels: np.ndarray, skin: np.ndarray) -> float:
    """How far apart the skin's light and shade are: 0 as in soft light, to 1 as in hard sun."""
    lightness = cv2.cvtColor(blur(pixels, 1.2), cv2.COLOR_RGB2Lab)[..., 0][skin > 0.8]
    if len(lightness) < _FEWEST:
        return 0.0
    return float(np.interp(np.ptp(np.quantile(lightness, (0.08, 0.85))), _SOFT_TO_HARD, (0, 1)))


def _beard(gap: np.ndarray, plain: np.ndarray, parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """How much of the gap below the nose is hair: a beard is dark even on the lit side."""
    nose = parts["nose"].sum(axis=1, keepdims=True)
    jaw = (np.cumsum(nose, axis=0) > 0.9 * nose.sum()) * parts["face"]
    lips = np.any(parts["mouth"], axis=1, keepdims=True)
    below_lips = np.cumsum(lips, axis=0) * ~lips
    chin = (below_lips > 0) & (jaw * plain > 0.5)
    if not chin.any():
        return np.zeros_like(gap)
    return 2 * np.quantile(gap[chin], 0.15) * (1.5 * blur(jaw, len(gap) / 44)).clip(0, 1)
