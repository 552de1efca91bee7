"""One face: its landmarks, and the crops that follow from them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unshade.render.view import square

# Outlines in MediaPipe's 468-point mesh; left and right are the viewer's.
OVAL = [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377]
OVAL += [152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109]
LEFT_EYE = [33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246]
RIGHT_EYE = [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466]
LEFT_BROW = [46, 53, 52, 65, 55, 107, 66, 105, 63, 70]
RIGHT_BROW = [276, 283, 282, 295, 285, 336, 296, 334, 293, 300]
NOSE = [168, 351, 420, 358, 327, 2, 98, 129, 198, 122]
NOSE_TIP = 2
MOUTH = [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185]
HEAD = 1.25  # a crop this much wider than FFHQ's holds the hair, ears and neck


@dataclass(frozen=True)
class Face:
    landmarks: np.ndarray  # 468 x 3, in the photo's pixels; depth grows away from the camera
    score: float

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width, height."""
        low, high = self.landmarks[:, :2].min(0), self.landmarks[:, :2].max(0)
        x, y, width, height = (round(float(value)) for value in (*low, *(high - low)))
        return x, y, width, height

    @cached_property
    def centre(self) -> np.ndarray:
        return self.landmarks[OVAL, :2].mean(0)

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.landmarks[OVAL, :2] - self.centre, axis=1).mean())

    def covers(self, point: np.ndarray) -> bool:
        return math.dist(point, self.centre) < self.radius

    def frame(self, margin: float = 1.0) -> tuple[np.ndarray, float, float]:
        """Centre, side and angle of FFHQ's square (Karras et al. 2019, appendix A).

        A margin above 1 widens it, a little more towards the neck than the hair.
        """
        points = self.landmarks[:, :2]
        left, right = points[LEFT_EYE].mean(0), points[RIGHT_EYE].mean(0)
        eyes, across = (left + right) / 2, right - left
        down = points[[61, 291]].mean(0) - eyes
        axis = across + np.array([down[1], -down[0]])
        side = max(4 * np.hypot(*across), 3.6 * np.hypot(*down))
        centre = eyes + (0.1 + 0.6 * (margin - 1)) * down
        return centre, float(side * margin), float(np.arctan2(axis[1], axis[0]))

    def alignment(self, size: int, margin: float = 1.0) -> np.ndarray:
        """The 2 x 3 map from a size x size FFHQ crop to the photo."""
        return square(*self.frame(margin), size)
