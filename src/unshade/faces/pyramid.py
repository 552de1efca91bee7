"""A photo at every halving of its size, so that each look at it reads few pixels."""

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np

from unshade.photo.pixels import as_rgb, quantise, unit
from unshade.render.view import Size, affine, chain, cut, halved, warp

if TYPE_CHECKING:
    from unshade.photo import Photo

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


class Pyramid:
    """Its pictures are h x w x 3 float32 sRGB in 0..1, and dark ones are brightened."""

    def __init__(self, photo: "Photo") -> None:
        self.extent = np.array(photo.pixels.shape[1::-1])
        self._space = photo.space
        self._levels = [photo.pixels]

    def part(
        self, corner: np.ndarray, extent: np.ndarray, scale: float, turns: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """A rectangle at this scale for a detector, and the map from that picture to the photo.

        It is turned anticlockwise by `turns` right angles.
        """
        level, step = self._level(1 / scale)
        (left, top), (width, height) = (corner // step).astype(int), np.ceil(extent / step)
        part = level[top : top + int(height), left : left + int(width)]
        size = np.maximum(np.round(extent * scale), 1).astype(int)
        small = np.rot90(cv2.resize(part, size.tolist()), turns)
        to_photo = affine(step * np.array(part.shape[1::-1]) / size, (step * left, step * top))
        for _ in range(turns):
            to_photo = chain(to_photo, np.array([[0, -1, size[0] - 1], [1, 0, 0]]))
            size = size[::-1]
        return self._for_detector(small), to_photo

    def look(self, to_photo: np.ndarray, size: Size) -> np.ndarray:
        """A part of the photo, resampled well enough to place landmarks."""
        level, step = self._level(np.hypot(*to_photo[:, 0]))
        part = cut(level, chain(affine(1 / step), to_photo), size)
        picture = self._space.to_srgb(np.atleast_3d(part))
        return cv2.pow(picture, _exposure(sum(cv2.mean(picture)) / 3))

    def glance(self, to_photo: np.ndarray, size: Size) -> np.ndarray:
        """A part of the photo, resampled well enough for a detector and several times faster."""
        level, step = self._level(1.3 * np.hypot(*to_photo[:, 0]))
        part = warp(level, chain(affine(1 / step), to_photo), size)
        return self._for_detector(part)

    def _for_detector(self, pixels: np.ndarray) -> np.ndarray:
        pixels = np.atleast_3d(pixels)
        # Converting is slow, and the detectors mind only a curve that is far from sRGB's.
        if self._space.recoding or pixels.dtype != np.uint8:
            pixels = quantise(self._space.to_srgb(unit(pixels)), np.uint8)
        pixels = as_rgb(pixels)
        return cv2.LUT(pixels, _LEVELS ** _exposure(sum(cv2.mean(pixels)) / 3 / 255))

    def _level(self, coarsest: float) -> tuple[np.ndarray, int]:
        """The smallest level whose pixels are at most this wide in the photo's, and their width."""
        index = 0
        while 2 ** (index + 1) <= coarsest and min(self._levels[index].shape[:2]) >= 2:
            index += 1
            if index == len(self._levels):
                self._levels.append(halved(self._levels[-1]))
        return self._levels[index], 2**index


def _exposure(mean: float) -> float:
    """The power that brightens a dark picture, since the faces that matter here are in shadow."""
    return math.log(0.4) / math.log(min(max(mean, 0.05), 0.4))
