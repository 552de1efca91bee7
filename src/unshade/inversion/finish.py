"""Turns the optimiser's layers into a correction of the photo's own pixels."""

import numpy as np

from unshade.correction import Correction, gained, relight, replace
from unshade.inversion.crop import Crop, picture
from unshade.inversion.decomposition import Layers
from unshade.inversion.settings import Settings


def unshadow(crop: Crop, first: Layers, found: Layers, settings: Settings) -> Correction:
    lift = _lift(found) - (0 if crop.start.is_empty else _lift(first))
    lift = crop.push(lift * crop.head[..., None])
    return relight(crop.start.view, gained(crop.start.clean, np.exp(lift)))


def unmark(crop: Crop, first: Layers, found: Layers, settings: Settings) -> Correction:
    alpha = crop.push((picture(found.lit)[..., 0] < 0.5) * crop.head)
    return replace(crop.start.view, crop.push(picture(found.clean)), alpha)


def _lift(layers: Layers) -> np.ndarray:
    return -np.log(1 + (1 - picture(layers.lit)) * (picture(layers.colour) - 1))
