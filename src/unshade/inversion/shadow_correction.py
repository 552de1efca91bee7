"""Turns a shadow's layers into a gain on the photo's own pixels.

The generator's face is only like the person's, so it supplies light and colour, never identity.
"""

import cv2
import numpy as np

from unshade.inversion.crop import Crop
from unshade.inversion.decomposition import Layers, picture
from unshade.render.correction import Correction, gained, log_gain, relight
from unshade.render.smoothing import blur, kernel, local_mean

_LIT_SHARE = 5  # per cent of a head that is taken to be out of the shadow
_SHADOW = 0.25  # the log gain from which a pixel is wholly in a shadow
_MOST = 0.3  # the log gain that the optimiser may add to the start's, or take from it
_EDGE = 0.04  # log gain per pixel, on a shadow's edge
_TINT = 0.15  # how far a channel's log gain may be from their mean, as a share of it
_FAIR_FIT = 0.085  # the generator's mean error on skin, in log light, at which doubt sets in
_BRIGHTER = 0.25  # how far the result may outshine the generator's face, in log light


def shadow_correction(crop: Crop, first: Layers, found: Layers) -> Correction:
    """Relight the photo by the shadow that the layers describe."""
    start = crop.start
    gain = _deepening(crop, first, found) if crop.settings.from_fast else _whole_gain(crop, found)
    # The generator matches hair and necks less well than faces.
    trust = np.maximum(blur(crop.parts["face"], len(crop.head) / 40), 0.8 * crop.head)
    clean = _mend_edges(crop, start.clean * np.exp(gain * crop.push(trust)[..., None]), found)
    return relight(start.view, clean, crop.shown(found), _score(crop, clean.clip(0, 1), found))


def _score(crop: Crop, clean: np.ndarray, found: Layers) -> float:
    """How much nearer the relit skin is to the generator's, beside the difference that is left.

    A mask also soaks up whatever the generator cannot draw, but that explains little.
    """
    skin = crop.push(crop.parts["skin"]) > 0.5
    if not skin.any():
        return 0.0
    face = crop.push(picture(found.clean).clip(0, 1))[skin]
    errors = (log_gain(each[skin], face) for each in (crop.start.view.pixels, clean))
    before, after = (np.abs(error - np.median(error, axis=0)).mean() for error in errors)
    explained = max(before - after, 0)
    return float(explained / (explained + after**2 / _FAIR_FIT + 1e-6))


def _deepening(crop: Crop, first: Layers, found: Layers) -> np.ndarray:
    """The fast method finds the shadow's edge and colour better, and the optimiser its depth.

    So the optimiser's change is blurred, half greyed and limited before it is added.
    """
    change = blur(_undoing_gain(found) - _undoing_gain(first), len(crop.head) / 40)
    change = (change + change.mean(axis=2, keepdims=True)) / 2
    # Outside the start's shadow the optimiser would only lighten beards and natural shading.
    depth = log_gain(crop.start.view.pixels, crop.start.clean).mean(axis=2, keepdims=True)
    within = (np.minimum(depth, blur(depth, 2)) / _SHADOW).clip(0, 1)
    return crop.push(_MOST * np.tanh(change / _MOST)) * within


def _whole_gain(crop: Crop, found: Layers) -> np.ndarray:
    """The log gain by the layers alone, in the start's view."""
    gain = _undoing_gain(found)
    depth = gain.mean(axis=2)
    tint = crop.push((gain / (depth[..., None] + 1e-3)).clip(1 - _TINT, 1 + _TINT))
    # A brighter face under a deeper shadow explains the photo equally well. To settle it,
    # the best-lit part of the head is taken to need no gain.
    level = np.percentile(depth, _LIT_SHARE, weights=crop.weights, method="inverted_cdf")
    depth = (depth - level).clip(0)
    depth = crop.push(depth * (1.25 * blur(depth, len(depth) / 64) / _SHADOW - 0.25).clip(0, 1))
    light = _log_light(blur(crop.start.view.pixels, 0.8))
    face = _log_light(crop.push(picture(found.clean).clip(0, 1)))
    depth = _guided(depth, face - light) * (depth > 0)
    # The mask is too coarse to leave out a fleck of sun, which would turn white.
    room = blur(cv2.dilate(face, kernel(3)), 1) - light - level + _BRIGHTER
    return tint * np.minimum(depth, room).clip(0)[..., None]


def _undoing_gain(layers: Layers) -> np.ndarray:
    """The log gain that undoes Eq. 1."""
    return -np.log(1 + (1 - picture(layers.lit)) * (picture(layers.colour) - 1) + 1e-4)


def _log_light(pixels: np.ndarray) -> np.ndarray:
    return np.log(pixels.mean(axis=2) + 0.05)


def _guided(depth: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """A coarse map with the edges of a fine one: a guided filter (He, Sun and Tang 2010)."""
    mean, usual = blur(depth, 4), blur(guide, 4)
    slope = (blur(guide * depth, 4) - usual * mean) / (blur(guide**2, 4) - usual**2 + 0.003)
    slope = slope.clip(0, 1.2)
    return blur(slope, 2) * guide + blur(mean - slope * usual, 2)


def _mend_edges(crop: Crop, clean: np.ndarray, found: Layers) -> np.ndarray:
    """Take out the outline that an inexact gain leaves, since the generator's face has none."""
    gain = log_gain(crop.start.view.pixels, clean.clip(0)).mean(axis=2)
    edge = blur((np.hypot(*np.gradient(blur(gain, 1.5))) / _EDGE).clip(0, 1), 1.5) * (gain != 0)
    skin = blur(crop.push(crop.head * crop.plain)[..., None], 1)
    error = log_gain(crop.push(picture(found.clean)).clip(0), clean.clip(0))
    outline = blur(error, 1) - local_mean(error, skin, 5)
    return gained(clean, np.exp(-0.5 * edge[..., None] * skin * outline))
