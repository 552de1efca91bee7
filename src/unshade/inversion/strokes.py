"""Finds a mark's strokes at the working size, from its colour and the generator's face.

MaskNet's mask is too coarse for lettering, and ends where the generator's face does.
"""

import cv2
import numpy as np

from unshade.inversion.crop import Crop
from unshade.inversion.decomposition import Layers, picture
from unshade.render.correction import Correction, replace
from unshade.render.smoothing import (
    blur,
    filled_in,
    grown,
    local_mean,
    local_range,
    median,
    opened,
)

_FAINTEST = 0.04  # the least that a stroke moves a pixel towards the mark's colour
_SMALLEST = 1.6e-3  # a mark that scores one half: its summed change, for a crop of area 1


def stroke_correction(crop: Crop, found: Layers) -> Correction:
    """Fill the strokes from the pixels around them, and with the generator's features."""
    seen, side = crop.start.view, crop.side
    pixels, searched = seen.pixels, _searched(crop, found) & (seen.inside > 0)
    face = crop.push(picture(found.clean).clip(0, 1))
    on_face = blur(crop.push(crop.parts["face"]), side / 100)
    detail = on_face[..., None] * (face - np.average(face, (0, 1), weights=on_face + 1e-9))
    # What lies under the mark: the generator's face in the photo's tone, or else a median.
    face += local_mean(pixels - face, on_face * ~searched, side / 20)
    under = median(pixels, side / 14)
    under += on_face[..., None] * (face - under)
    doubt = _doubt(crop, under, searched)
    colour = _colour(pixels, under, searched * (on_face + 0.01) / doubt**4)
    for _ in range(2):
        strength = _towards(colour, pixels, under) * searched
        marked = _with_sharp_outlines(_strokes(strength, doubt), strength, pixels)
        marked &= ~_spared(crop, searched, marked & (strength > 3 * doubt))
        known = ~grown(marked, 3)
        weight = known * np.where(strength > doubt / 2, 0.02, 1)
        under = detail + local_mean(pixels - detail, weight, side / 120)
    clean = detail + filled_in((pixels - detail).astype(np.float32), known)
    amount = float((strength * marked).sum()) / side**2
    return replace(seen, clean, ~known, crop.shown(found), amount / (amount + _SMALLEST))


def _searched(crop: Crop, found: Layers) -> np.ndarray:
    """Hair, glasses and nostrils look like marks, so only a mask takes the search to them."""
    if crop.hint is not None:
        return crop.hint > 0.5
    light = picture(found.clean).mean(axis=2)
    hairy = light < 0.75 * np.average(light, weights=crop.bare + 1e-9)  # a fringe or a beard
    avoided = grown(hairy, len(light) // 20) | grown(~crop.bare, len(light) // 50)
    return crop.push(1 - avoided.astype(np.float32)) > 0.5


def _spared(crop: Crop, searched: np.ndarray, plain_marks: np.ndarray) -> np.ndarray:
    """Features and the jaw under a wide mask, unless a mark runs up to them.

    They always differ from the generator's, and a fill would give the person another's eyes.
    """
    side = crop.side
    outline = local_range(crop.parts["face"], len(crop.head) // 32)
    features = crop.push(np.maximum.reduce([1 - crop.plain, crop.parts["nose"], outline])) > 0.5
    features = grown(features, round(side / 20) | 1)
    near_a_mark = grown(opened(plain_marks & ~features, 3), round(side / 12) | 1)
    return features & opened(searched, round(side / 7) | 1) & ~near_a_mark


def _colour(pixels: np.ndarray, under: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The mark's pure colour: on from what lies under it, through the blend that is seen."""
    weight = weight * np.square(pixels - under).sum(axis=2) ** 2 + 1e-12
    below, blend = (np.average(each, axis=(0, 1), weights=weight) for each in (under, pixels))
    step = blend - below
    return (below + step * max(1, 0.6 / (np.abs(step).max() + 1e-3))).clip(0, 1)


def _towards(colour: np.ndarray, pixels: np.ndarray, under: np.ndarray) -> np.ndarray:
    """How far each pixel has moved from what lies under it towards a colour, less any aside."""
    way = colour - under
    way /= np.linalg.norm(way, axis=2, keepdims=True) + 0.02
    along = ((pixels - under) * way).sum(axis=2)
    aside = np.linalg.norm(pixels - under - along[..., None] * way, axis=2)
    return (along - aside / 2) / 3**0.5


def _doubt(crop: Crop, under: np.ndarray, searched: np.ndarray) -> np.ndarray:
    """How far an unmarked pixel may be from `under`: further at edges, and in hair or stubble."""
    pixels, side = crop.start.view.pixels, crop.side
    edges = local_range(blur(under.mean(axis=2), 1), round(side / 60) + 1)
    grain = np.abs(pixels - median(pixels, side / 40)).mean(axis=2, keepdims=True)
    if crop.hint is None:
        grain = 3 * median(grain[..., 0], side / 12)
    else:  # dense lettering would pass for grain, so it is measured beside the mask
        grain = 1.5 * local_mean(grain, ~searched, side / 60)[..., 0]
    return _FAINTEST + 0.3 * edges + grain


def _strokes(strength: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """The pixels that are plainly marked, and the fainter ones that they run on into."""
    likely = strength > doubt / 2
    marked = strength > 1.3 * doubt
    for _ in range(6):
        marked = grown(marked, 3) & likely
    return marked


def _with_sharp_outlines(
    marked: np.ndarray, strength: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """Without the patches that fade out, which are shading that the generator did not draw."""
    count, found = cv2.connectedComponents(marked.view(np.uint8))
    labels = found.astype(np.intp)
    sizes = np.bincount(labels[marked], minlength=count)
    usual = np.bincount(labels[marked], strength[marked], count) / (sizes + 1e-6)
    core = marked & (strength > usual[labels] / 2)
    outline = core & grown(~core, 3)
    steep = local_range(pixels, 7).max(axis=2) > 0.6 * usual[labels]
    votes = np.bincount(labels[outline], steep[outline] - 0.7, count)
    return marked & (votes > 0)[labels]
