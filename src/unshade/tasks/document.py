"""Even light on a photographed page, read from the paper itself."""

import cv2
import numpy as np

from unshade.models.network import Network
from unshade.photo import Photo
from unshade.photo.pixels import brightest, luma
from unshade.render.correction import BlankPage, Correction, even_out, log_gain, relight
from unshade.render.relighting import PEDESTAL
from unshade.render.scores import THRESHOLD, plainness
from unshade.render.smoothing import blur, filled_in, kernel, local_range
from unshade.render.view import View, affine, view
from unshade.tasks.options import Options
from unshade.tasks.page_background import Background, background_of, halved
from unshade.tasks.paper import find_paper, off_the_page

_SIDE = 672  # of the working picture at most; it shows the paper between lines of small print
_NETWORK_SCALE = 0.7  # only its broad opinion is used, which it gives as well in half the time
_LEAST_PAPER = 0.08  # of the frame; with less, there is no page to read the light from
_MOST_GAIN = 2.3  # in log, about 10 times; anything darker holds more noise than print
_PLAINER = 2  # uneven light is about this much easier to see on blank paper than in a scene
_WHITE = np.log(np.float32(1 + PEDESTAL))
_DARK = np.log(0.15 + PEDESTAL)  # paper darker than this is black, and not badly lit
_MOST_PAST_WHITE = 0.04  # in log; any more would begin to bleach pencil


def estimate(
    network: Network, photo: Photo, face: None, mask: np.ndarray | None, options: Options
) -> Correction:
    extent = np.array(photo.pixels.shape[1::-1])
    width, height = np.ceil(extent * min(1, _SIDE / extent.max())).astype(int).tolist()
    seen = view(photo, affine(extent / (width, height)), (width, height), rough=True)
    background = background_of(seen.pixels)
    shadow = _network_gain(network, seen, mask)
    paper = find_paper(background, shadow)
    if paper[::3, ::3].mean() < _LEAST_PAPER:
        return relight(seen, seen.pixels, score=0)

    light = _light(background, paper, shadow)
    best = _best_lit(light, paper)
    score = _score(light, best, paper)
    # Dark paper cannot be made white without losing what is written on it.
    is_dark = background.light_ink or best.max() < _DARK
    if options.paper == "white" and not is_dark:
        colour, past = np.full(3, _WHITE), _grain(seen, background, paper)
    elif score >= THRESHOLD or mask is not None:
        colour, past = best, np.float32(0)
    else:
        return relight(seen, seen.pixels, score=score)
    target = np.tile(colour, (1, width, 1))  # NumPy is far quicker with a row than with a pixel
    gain = np.minimum(target + past - light, _MOST_GAIN)
    gain *= cv2.merge([_safe_share(gain, background, paper, colour)] * 3)
    before, after = (np.exp(x) - np.float32(PEDESTAL) for x in (target - gain, target))
    return even_out(seen, BlankPage(before.clip(0, 1), after.clip(0, 1)), score)


def _network_gain(network: Network, seen: View, mask: np.ndarray | None) -> np.ndarray:
    """The scene network's log gain, h x w. Its score is about everyday photos, so is not asked."""
    small = seen.resized(network.working_size(np.array(seen.size), _NETWORK_SCALE))
    # With no mask at all it would only glance, and blur a hard shadow's edge.
    painted = small.inside if mask is None else small.sample(mask)
    clean = network(small, painted, "scene").clean.clip(0, 1)
    return cv2.resize(luma(log_gain(small.pixels, clean)), seen.size)


def _light(background: Background, paper: np.ndarray, shadow: np.ndarray) -> np.ndarray:
    """The log colour that bare paper would have at each pixel, h x w x 3."""
    level, shadow = halved(background.level), halved(shadow)
    known = halved(paper.astype(np.float32)) == 1
    colour = halved(background.colour)
    untint = _untinting(colour, level, known, background.tinted)
    around = filled_in(colour + untint, known)
    # Across a picture only the network sees where a shadow runs. It also takes dark pictures for
    # shadows, so it may vary the light only as much as the light on the paper nearby varies.
    usual, squares = cv2.split(filled_in(cv2.merge([shadow, level * level]), known))
    limit = (2 * cv2.sqrt((squares - luma(around) ** 2).clip(0)) - 0.15).clip(0)
    around -= cv2.merge([(shadow - usual).clip(-limit, limit)] * 3)
    light = cv2.resize(around, paper.shape[::-1])
    cv2.copyTo(
        background.colour + cv2.resize(untint, paper.shape[::-1]), paper.view(np.uint8), light
    )

    # Smoothing keeps the paper's texture and faint marks out of the light. On a shadow's edge it
    # would leave a line, so there the light stays as it was read.
    smooth = blur(halved(light), 1.5)
    smooth = 2 * smooth - blur(smooth, 1.5)  # unlike one blur, it does not widen a penumbra
    steep = ((local_range(luma(smooth), 3) - 0.04) / 0.06).clip(0, 1)
    smooth, steep = (cv2.resize(plane, paper.shape[::-1]) for plane in (smooth, steep))
    light = cv2.addWeighted(light, 2, blur(light, 1), -1, 0)  # undoes the background's own blur
    return cv2.blendLinear(light, smooth, steep, 1 - steep)


def _untinting(
    colour: np.ndarray, level: np.ndarray, paper: np.ndarray, tinted: np.ndarray
) -> np.ndarray:
    """What to add to the paper's colour where highlighter or coloured ink has bled into it.

    Taken for light, that hue would be corrected, and leave a halo of the opposite one.
    """
    plain = paper & ~tinted
    if not plain.any() or not (paper & tinted).any():
        return np.zeros_like(colour)
    # Shade has its own hue, so each channel is first predicted from the level.
    levels, colours = level[plain][::7], colour[plain][::7]
    levels = levels - levels.mean()
    slopes = (levels @ colours / len(levels) + 1e-3) / (levels.var() + 1e-3)
    rest = colour - cv2.merge([level * slope for slope in slopes])
    return filled_in(rest, plain) - rest


def _best_lit(light: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """The log colour of the lightest paper, leaving out the very lightest, which may be glare."""
    colours = light[::3, ::3][paper[::3, ::3]]
    levels = colours.mean(axis=1)
    low, high = np.quantile(levels, (0.9, 0.98), method="nearest")
    return np.median(colours[(levels >= low) & (levels <= high)], axis=0)


def _score(light: np.ndarray, best: np.ndarray, paper: np.ndarray) -> float:
    """How plainly uneven the paper is. It is the same whichever paper the user asks for."""
    paper = paper[::3, ::3]
    change = brightest(np.abs(np.exp(light[::3, ::3]) - np.exp(best))) * paper
    # Specks of print that were taken for paper must not make a scan seem unevenly lit.
    broad = cv2.morphologyEx(change, cv2.MORPH_OPEN, kernel(5))
    return float(plainness(np.mean((_PLAINER * broad[paper]) ** 4)))


def _grain(seen: View, background: Background, paper: np.ndarray) -> np.float32:
    """How far past white to aim, in log, so that the paper's grain comes out white too."""
    own = np.log(luma(seen.pixels)[::3, ::3] + np.float32(PEDESTAL))
    below = (background.level[::3, ::3] - own)[paper[::3, ::3]]
    return np.float32(np.clip(3 * np.quantile(below, 0.4), 0, _MOST_PAST_WHITE))


def _safe_share(
    gain: np.ndarray, background: Background, paper: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """How much of the gain to apply, h x w. Off the paper the light is a guess, so it is limited.

    No print becomes lighter than the paper, and the desk or a hand goes only half way to it.
    """
    gain, colour = halved(gain), halved(background.colour)
    other = halved(paper.astype(np.float32)) == 0
    offset = colour + gain - target
    desk = blur(off_the_page(~other, brightest(offset) + brightest(-offset) < 0.15), 1.5)
    lightest = _WHITE if background.light_ink else target.max()
    room = (lightest - colour).clip(0.01) * cv2.merge([1 - desk / 2] * 3)
    share = 1 / np.maximum(brightest(gain / room) * other, 1)
    return cv2.resize(share, paper.shape[::-1])
