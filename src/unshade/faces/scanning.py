"""Where the detectors look: the whole frame, and tiles of it at finer scales."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from unshade.faces.detectors import FAR, NEAR, Spot, distinct
from unshade.faces.pyramid import Pyramid
from unshade.render.smoothing import local_range

FINEST = 0.75  # the scale at which the far detector sees the smallest face that is wanted
_RANGE = 3.8  # it finds large and small faces whose scales lie this far apart
_OVERLAP = 16  # pixels; a larger face shows enough of itself on one side of a seam
_STRIDE = FAR.size - _OVERLAP
_MOST_IN_A_ROW = 32
_FLAT = 0.06  # no face has less contrast than this


@dataclass(frozen=True, eq=False)
class Tile:
    corner: np.ndarray  # in the photo's pixels, like `extent`
    extent: np.ndarray
    scale: float

    def is_near(self, points: list[np.ndarray]) -> bool:
        """Whether any of these points of the photo is in the tile or within half a tile of it."""
        offsets = np.reshape(points, (-1, 2)) - self.corner - self.extent / 2
        return bool((np.abs(offsets) <= self.extent).all(axis=1).any())

    def spots(self, pyramid: Pyramid, turns: int) -> list[Spot]:
        picture, to_photo = pyramid.part(self.corner, self.extent, self.scale, turns)
        if local_range(cv2.extractChannel(picture, 1), 5).max() < _FLAT:
            return []
        return FAR.spots(picture, to_photo)


def scan(pyramid: Pyramid, turns: int) -> list[Spot]:
    """Hints of faces that are upright once the photo is turned by right angles, strongest first."""
    extent, spots = pyramid.extent, large(pyramid, turns)
    for scale in _scales(extent):
        spots += [spot for tile in tiles(extent, scale) for spot in tile.spots(pyramid, turns)]
    return distinct(spots)


def large(pyramid: Pyramid, turns: int) -> list[Spot]:
    """As `scan`, for the faces that span a tenth of the photo or more."""
    extent = pyramid.extent
    return NEAR.spots(*pyramid.part(np.zeros(2), extent, NEAR.size / extent.max(), turns))


def tiles(extent: np.ndarray, scale: float) -> list[Tile]:
    """Tiles that cover a photo of this width and height."""
    size = np.minimum(FAR.size / scale, extent)
    counts = np.ceil((np.round(extent * scale) - _OVERLAP) / _STRIDE).clip(1).astype(int)
    starts = (
        np.linspace(0, room, count) for room, count in zip(extent - size, counts, strict=True)
    )
    return [Tile(np.array(corner), size, scale) for corner in itertools.product(*starts)]


def finest_scanned(extent: np.ndarray) -> float:
    """The scale that a photo's share of tiles can cover: 4 for a web picture, 12 for a camera's."""
    count = int(np.clip(6.6 * (extent.prod() / 1e6) ** 0.4, 4, 12))
    across = np.arange(1, count + 1)
    spans = np.column_stack([across, count // across]) * _STRIDE + _OVERLAP
    # A panorama is many photos in a row, and its faces are as large as theirs.
    in_a_row = min(FAR.size / extent.min(), _MOST_IN_A_ROW * _STRIDE / extent.max())
    return float(min(max((spans / extent).min(axis=1).max(), in_a_row), FINEST))


def _scales(extent: np.ndarray) -> list[float]:
    """From the whole frame in one tile to the finest, in steps that miss no size of face."""
    whole, finest = FAR.size / extent.max(), finest_scanned(extent)
    if extent.max() <= NEAR.size:  # the near detector has seen every pixel
        return []
    steps = max(0, int(np.ceil(np.log(finest / whole) / np.log(_RANGE))))
    return np.geomspace(whole, finest, steps + 1).tolist()
