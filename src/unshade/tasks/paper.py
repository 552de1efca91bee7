"""Which pixels of a photographed page are bare paper, and so show the light that falls on it.

Print's edges cut the background into regions. One of them is surely paper, and others join it.
"""

import cv2
import numpy as np

from unshade.render.smoothing import closed, filled_in, grown, kernel, opened
from unshade.tasks.page_background import Background, halved, print_edges

_SAME = 0.04  # a log step between two regions that are the same paper
_SMALLEST_SHADOW = 0.01  # of the frame; a smaller patch with a sharp edge is taken for print
_SMALLEST_DESK = 0.02  # of the frame
_DIMMEST_PAGE = 0.7  # a log step
_WRITTEN = 0.15  # the share of a region that lies near writing, if it is written on
_HUE = 0.1  # in log: how far the lit paper's hue varies over a page
_HUE_IN_SHADE = 0.35  # and how much further for each unit of shade, which has another light
_HUE_NEARBY = 0.03  # how far it varies over a few lines, beyond what the shade explains


class _Regions:
    """The connected parts of a mask. Region 0 is all that lies outside it."""

    def __init__(self, mask: np.ndarray) -> None:
        self.count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
        self.labels = labels.astype(np.intp)
        self.area = np.bincount(self.labels.ravel(), minlength=self.count)

    def mean(self, values: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        """One for each region, and NaN for a region with no pixel `where`."""
        labels, area = self.labels.ravel(), self.area
        if where is not None:
            labels, values = self.labels[where], values[where]
            area = np.bincount(labels, minlength=self.count)
        with np.errstate(invalid="ignore"):
            return np.bincount(labels, values.ravel(), self.count) / area

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        return np.r_[False, chosen[1:]][self.labels]


def find_paper(background: Background, shadow: np.ndarray) -> np.ndarray:
    """An h x w mask. `shadow` is a network's h x w log gain, which is heard where edges mislead."""
    small, shadow = background.halved(), halved(shadow)
    regions = _Regions(opened(~closed(print_edges(background), 3), 5))
    written = regions.mean(grown(small.ink > 0.06 + 2 * small.grain, 7))
    # A desk may be larger than the page, but it is seldom as light, and is not written on.
    merit = regions.area * (1 + 4 * written)
    if not small.light_ink:
        merit *= np.exp(2 * regions.mean(small.level))
    merit = np.nan_to_num(merit)
    merit[0] = 0
    paper = regions.mask(merit == merit.max())
    if not paper.any():
        return np.zeros(background.level.shape, bool)
    hued = _usual_hue(small, paper)
    paper &= hued
    eligible = (written > _WRITTEN) & (regions.mean(hued) > 0.8)
    eligible &= regions.area > _SMALLEST_SHADOW * paper.size
    for _ in range(2):  # a region may touch only one that has just joined
        joining = regions.mask(_joining(regions, eligible, paper, small, shadow))
        joining &= hued & ~paper
        if not joining.any():
            break
        paper |= joining
    hued = opened(hued & _steady_hue(small, paper), 5)
    paper &= hued
    size = background.level.shape[::-1]
    paper, hued = (cv2.resize(mask.astype(np.float32), size) > 0.99 for mask in (paper, hued))
    return _with_steps_between(paper, background.level) & hued


def off_the_page(paper: np.ndarray, like_paper: np.ndarray) -> np.ndarray:
    """The desk, and a hand: whatever is not paper and comes in from the frame's border.

    Within the paper's outline, what is `like_paper` is taken for paper that was missed.
    """
    regions = _Regions(opened(~paper & ~(like_paper & _hull(paper).view(bool)), 5))
    border = np.ones_like(paper)
    border[1:-1, 1:-1] = False
    # A small patch is more likely a dim corner of the page, and would stand out if held back.
    large = regions.area > _SMALLEST_DESK * paper.size
    return regions.mask(large & np.isin(np.arange(regions.count), regions.labels[border]))


def _hull(paper: np.ndarray) -> np.ndarray:
    """1 within the paper's convex outline."""
    outlines, _ = cv2.findContours(paper.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = np.zeros(paper.shape, np.uint8)
    return cv2.fillConvexPoly(hull, cv2.convexHull(np.vstack(outlines)), 1) if outlines else hull


def _hues(background: Background) -> list[np.ndarray]:
    return [background.colour[..., channel] - background.level for channel in (0, 2)]


def _usual_hue(background: Background, paper: np.ndarray) -> np.ndarray:
    """False on strong colours, wood and skin, even where their edges are soft."""
    level = background.level
    lit = paper & (level >= np.median(level[paper][::5]))
    shade = (np.quantile(level[lit][::5], 0.8) - level).clip(0)
    red, blue = (hue - hue[lit].mean() for hue in _hues(background))
    return cv2.magnitude(red, blue) < _HUE + _HUE_IN_SHADE * shade


def _steady_hue(background: Background, paper: np.ndarray) -> np.ndarray:
    """False on pale colours. On paper, hue changes only together with the light.

    So a line is fitted to the two round each pixel, and what it leaves unexplained is print.
    """
    level, weight = background.level, paper.astype(np.float32)
    total = cv2.blur(weight, (21, 21))

    def nearby(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane * weight, (21, 21)) / (total + 1e-4)

    mean = nearby(level)
    variance = nearby(level * level) - mean * mean + 0.003

    def unexplained(hue: np.ndarray) -> np.ndarray:
        mean_hue = nearby(hue)
        slope = ((nearby(hue * level) - mean_hue * mean) / variance).clip(-0.4, 0.4)
        return hue - mean_hue - slope * (level - mean)

    off = cv2.magnitude(*map(unexplained, _hues(background)))
    return (off < _HUE_NEARBY + background.grain + 0.1 * cv2.sqrt(variance.clip(0))) | (
        total < 0.02
    )


def _joining(
    regions: _Regions,
    eligible: np.ndarray,
    paper: np.ndarray,
    background: Background,
    shadow: np.ndarray,
) -> np.ndarray:
    """Which regions beside the paper are paper too. Only `eligible` ones may be in other light."""
    own = cv2.merge([background.colour, background.level + shadow])
    offset, beside = own - filled_in(own, paper), grown(paper, 15) & ~paper
    *channels, unexplained = (regions.mean(plane, beside) for plane in cv2.split(offset))
    step = np.mean(channels, axis=0)
    # The second test is for a desk that is lighter than the shaded paper and darker than the lit.
    same = np.abs(channels).max(axis=0) < _SAME
    same &= regions.mean(np.abs(offset[..., 1]), beside) < 2 * _SAME
    lighter = (step > 0) & (not background.light_ink)
    # A hard shadow has an edge like a grey box's. But its caster stands outside the page, so it
    # reaches the paper's outline, while a box has paper all round.
    from_outside = regions.mean(cv2.erode(_hull(paper), kernel(5), borderValue=0)) < 1
    shadowed = from_outside & (np.abs(unexplained) < np.abs(step) / 2)
    # The other page of an open book, across the gutter, is about as large and may be dimmer.
    facing = from_outside & (regions.area > paper.sum() / 2) & (np.abs(step) < _DIMMEST_PAGE)
    return same | (eligible & (lighter | shadowed | facing))


def _with_steps_between(paper: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Add the pixels whose level lies between the paper's nearby, such as a hard shadow's edge."""
    low = cv2.erode(np.where(paper, level, np.float32(np.inf)), kernel(17))
    high = cv2.dilate(np.where(paper, level, np.float32(-np.inf)), kernel(17))
    return (level > low - 0.01) & (level < high + 0.01)
