"""Drawing on a square whose coordinates run from -1 to 1."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

_SHIFT = 4  # bits below the pixel


def heading(angle: float | np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], -1)


class Canvas:
    def __init__(self, size: int, random: np.random.Generator) -> None:
        self.pixels = np.zeros((size, size), np.uint8)
        self.random = random
        self.uniform = random.uniform

    def count(self, low: int, high: int) -> range:
        return range(self.random.integers(low, high + 1))

    def point(self, reach: float = 1) -> np.ndarray:
        return self.random.uniform(-reach, reach, 2)

    def angle(self) -> float:
        return self.uniform(0, 2 * np.pi)

    def fill(self, points: ArrayLike, value: int = 255) -> None:
        cv2.fillPoly(self.pixels, [self._fixed(points)], value, cv2.LINE_AA, _SHIFT)

    def line(self, points: ArrayLike, width: float, value: int = 255, closed: bool = False) -> None:
        thickness = max(1, round(width * len(self.pixels) / 2))
        cv2.polylines(
            self.pixels, [self._fixed(points)], closed, value, thickness, cv2.LINE_AA, _SHIFT
        )

    def oval(self, centre: ArrayLike, long: float, short: float, angle: float = 0) -> np.ndarray:
        circle = heading(np.linspace(0, 2 * np.pi, 48, endpoint=False)) * (long, short)
        return circle @ heading(np.array([angle, angle + np.pi / 2])) + centre

    def curve(self, start: ArrayLike, angle: float, length: float, bend: float) -> np.ndarray:
        """A path that turns smoothly, by about `bend` radians."""
        along = np.linspace(0, 1, 32)
        turns = np.polyval(self.random.normal(0, bend, 3), 2 * along - 1) * along
        return start + np.cumsum(heading(angle + turns), 0) * length / len(along)

    def blade(self, path: np.ndarray, width: float) -> np.ndarray:
        """The outline of a leaf or a brush stroke along a path."""
        along = np.gradient(path, axis=0)
        across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        swell = np.sin(np.pi * np.linspace(0, 0.999, len(path)) ** self.uniform(0.5, 1.2))
        offset = across * swell[:, None] * width / 2
        return np.vstack([path + offset, (path - offset)[::-1]])

    def _fixed(self, points: ArrayLike) -> np.ndarray:
        return ((np.asarray(points) + 1) * len(self.pixels) / 2 * 2**_SHIFT).astype(np.int32)
