"""A photo at every halving of its size, so that each look at it reads few pixels."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from unshade.photo.pixels import as_rgb, unit
from unshade.render.view import Size, affine, chain, cut, halved, warp

if TYPE_CHECKING:
    from unshade.photo import Photo


class Pyramid:
    """Its pictures are h x w x 3 float32 sRGB in 0..1, and dark ones are brightened."""

    def __init__(self, photo: "Photo") -> None:
        self.extent = np.array(photo.pixels.shape[1::-1])
        self._to_srgb = photo.space.to_srgb
        # Converting is slow, and the detectors mind only a curve that is far from sRGB's.
        self._roughly_to_srgb = self._to_srgb if photo.space.recoding else as_rgb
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
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        small = np.rot90(cv2.resize(part, size.tolist(), interpolation=how), turns)
        to_photo = affine(step * np.array(part.shape[1::-1]) / size, (step * left, step * top))
        for _ in range(turns):
            to_photo, size = (
                chain(to_photo, np.array([[0, -1, size[0] - 1], [1, 0, 0]])),
                size[::-1],
            )
        return self._for_detector(small), to_photo

    def look(self, to_photo: np.ndarray, size: Size) -> np.ndarray:
        """A part of the photo, resampled well enough to place landmarks."""
        level, step = self._level(np.hypot(*to_photo[:, 0]))
        part = cut(level, chain(affine(1 / step), to_photo), size)
        return _exposed(self._to_srgb(np.atleast_3d(part)))

    def glance(self, to_photo: np.ndarray, size: Size) -> np.ndarray:
        """A part of the photo, resampled well enough for a detector and several times faster."""
        level, step = self._level(1.3 * np.hypot(*to_photo[:, 0]))
        part = warp(level, chain(affine(1 / step), to_photo), size)
        return self._for_detector(part)

    def _for_detector(self, pixels: np.ndarray) -> np.ndarray:
        return _exposed(self._roughly_to_srgb(unit(np.atleast_3d(pixels))))

    def _level(self, coarsest: float) -> tuple[np.ndarray, int]:
        """The smallest level whose pixels are at most this wide in the photo's, and their width."""
        index = 0
        while 2 ** (index + 1) <= coarsest and min(self._levels[index].shape[:2]) >= 2:
            index += 1
            if index == len(self._levels):
                self._levels.append(halved(self._levels[-1]))
        return self._levels[index], 2**index


def _exposed(picture: np.ndarray) -> np.ndarray:
    """Brighten a dark picture, since the faces that matter here are in shadow."""
    mean = max(sum(cv2.mean(picture)) / 3, 0.05)
    return cv2.pow(picture, np.log(0.4) / np.log(mean)) if mean < 0.4 else picture
