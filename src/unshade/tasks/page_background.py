"""A page with its writing taken off, and the edges of what is left: pictures, boxes and the desk.

Sizes are in pixels of a working picture whose longer side is up to about 700.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unshade.photo.pixels import brightest, luma, quantise
from unshade.render.relighting import PEDESTAL
from unshade.render.smoothing import blur, grown, kernel, local_range

_STROKE = 7  # anything thinner is writing or ruling
_WORD = 15  # the height of a line of bold print
_GRAIN = 0.008  # of a camera, in sRGB; the darker the pixel, the more that is in log
_FAINTEST_EDGE = 0.02  # log step between neighbouring pixels; an 8% tint has one
_SHARP = 0.42  # the share of a step that print makes within 3 pixels of 11; a penumbra makes less
_STEEP = 0.22  # a log step that is print's edge even when blurred


@dataclass(frozen=True)
class Background:
    colour: np.ndarray  # h x w x 3: the log of each value plus the pedestal
    level: np.ndarray  # h x w: its brightness
    ink: np.ndarray  # h x w: how far the writing that was taken off differed from it, in log
    tinted: np.ndarray  # of half the size: true where the writing nearby is in colour
    light_ink: bool  # the paper is darker than its writing

    @property
    def grain(self) -> np.ndarray:
        """The size of the noise in `level`."""
        return _GRAIN * cv2.exp(-self.level)

    def halved(self) -> "Background":
        colour, level, ink = (halved(plane) for plane in (self.colour, self.level, self.ink))
        return Background(colour, level, ink, self.tinted, self.light_ink)


def halved(plane: np.ndarray) -> np.ndarray:
    size = -(-plane.shape[1] // 2), -(-plane.shape[0] // 2)
    return cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR)


def background_of(pixels: np.ndarray) -> Background:
    """A closing fills thin strokes with the paper beside them, and leaves a shadow's edge put."""
    light_ink = _has_light_ink(luma(pixels))
    # The blur keeps grain, and the bright rim that cameras put round letters, out of the closing.
    own = cv2.log(blur(pixels, 0.6) + np.float32(PEDESTAL))
    operation = cv2.MORPH_OPEN if light_ink else cv2.MORPH_CLOSE
    colour = cv2.morphologyEx(own, operation, kernel(_STROKE))
    ink = cv2.absdiff(luma(own), luma(colour))
    # Crowded or bold writing leaves too little paper for that, so a wider closing fills it. That
    # would fill a finger's shadow too, so it may add no more than the writing nearby took.
    most = cv2.merge([cv2.blur(ink, (_WORD, _WORD))] * 3)
    wider = cv2.morphologyEx(colour, operation, kernel(_WORD))
    colour = cv2.max(wider, colour - most) if light_ink else cv2.min(wider, colour + most)
    colour = blur(colour, 0.6)
    return Background(colour, luma(colour), ink, _tinted(halved(own), halved(colour)), light_ink)


def print_edges(background: Background) -> np.ndarray:
    """Where the background steps too sharply for a shadow, as a mask of half the size."""
    near, far = (brightest(local_range(background.colour, side)) for side in (3, 11))
    grain = background.grain
    # Crowded writing leaves bumps in the background, which grow with its darkness.
    faintest = _FAINTEST_EDGE + grain + 0.22 * cv2.blur(background.ink, (_STROKE, _STROKE))
    sharp = (near > faintest) & ((near > _SHARP * far) | (near > _STEEP + grain))
    # Within a penumbra, print's edge shows only once the penumbra's slope is taken away.
    detail = local_range(background.level - cv2.blur(background.level, (9, 9)), 3)
    sharp |= (detail > faintest) & (detail > near / 2)
    # Under writing, the closing turns a penumbra into short steps, which are no edges.
    edges = _without_specks(halved(sharp.astype(np.float32)) > 0)
    level = halved(background.level) * (-1 if background.light_ink else 1)
    gaps = _sharp_outlines(level, edges) & (halved(far) > 4 * _FAINTEST_EDGE) & grown(edges, 15)
    return edges | gaps | _boxes(edges)


def _has_light_ink(grey: np.ndarray) -> bool:
    """Writing is the small part of a page that lies far from the local median, on one side."""
    grey = quantise(grey[::3, ::3], np.uint8)
    paper = cv2.medianBlur(grey, 11)
    offset = cv2.subtract(grey, paper, dtype=cv2.CV_32F).clip(-60, 60)
    return bool((offset * offset * offset).mean() > 0.5 and np.median(paper) < 115)


def _tinted(own: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Black ink takes about as much from each channel, and coloured ink far more from one."""
    taken = cv2.blur(cv2.absdiff(own, colour), (5, 5))
    grain = _GRAIN * cv2.exp(brightest(-colour))
    return brightest(taken) > -2 * brightest(-taken) + 4 * grain


def _without_specks(edges: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(edges.view(np.uint8))
    extent = np.maximum(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    is_blob = (extent > 3) & (2 * stats[:, cv2.CC_STAT_AREA] > extent * extent)  # a bullet, say
    return edges & ((extent > _WORD // 2) | is_blob)[labels.astype(np.intp)]


def _boxes(edges: np.ndarray) -> np.ndarray:
    """The whole outline of each rectangle whose outline is mostly edges.

    A penumbra that runs along one side of a pale box can hide that side completely.
    """
    boxes, near_edges = np.zeros(edges.shape, np.uint8), grown(edges, 3)
    outlines, _ = cv2.findContours(
        near_edges.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    for outline in outlines:
        _, (width, height), _ = cv2.minAreaRect(outline)
        hull = cv2.convexHull(outline)
        if min(width, height) > 10 and cv2.contourArea(hull) > 0.9 * width * height:
            box = np.zeros_like(boxes)
            cv2.polylines(box, [hull], True, 1)
            if near_edges[box.view(bool)].mean() > 0.7:
                boxes |= box
    return boxes.view(bool)


def _sharp_outlines(level: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The whole outline of each dark patch whose outline is mostly edges, at every darkness.

    A picture with one soft or pale stretch of border would otherwise be open to the paper.
    """
    outlines = np.zeros(level.size, bool)
    darkest, lightest = np.quantile(level[::2, ::2], (0.003, 0.95))
    for threshold in np.arange(darkest, lightest, 0.08, dtype=np.float32):
        dark = (level < threshold).view(np.uint8)
        count, patches = cv2.connectedComponents(dark)
        rim = np.flatnonzero(dark > cv2.erode(dark, kernel(3)))
        patch = patches.ravel()[rim].astype(np.intp)
        on_edges = np.bincount(patch, edges.ravel()[rim], count)
        outlines[rim] |= (2 * on_edges > np.bincount(patch, minlength=count))[patch]
    return outlines.reshape(level.shape)
