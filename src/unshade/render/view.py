"""Small working pictures cut from a photo, and the geometry that ties them to it.

Coordinates are OpenCV's: a pixel's centre is at its index.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unshade.photo import Photo
from unshade.photo.pixels import unit

Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class View:
    pixels: np.ndarray  # h x w x 3, float32 sRGB in 0..1; the photo's edge repeats past its frame
    to_photo: np.ndarray  # 2 x 3, from working pixels to the photo's
    inside: np.ndarray  # h x w, float32: 1 within the photo's frame

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def step(self) -> float:
        """Photo pixels to a working pixel, in a view that is not stretched."""
        return float(np.linalg.norm(self.to_photo[:, 0]))

    def sample(self, mask: np.ndarray) -> np.ndarray:
        """A uint8 mask of the photo's size, as h x w float32 in 0..1."""
        return cut(mask, self.to_photo, self.size) * self.inside

    def resized(self, size: Size) -> "View":
        """The same part of the photo at another size, without reading the photo again."""
        pixels = cv2.resize(self.pixels, size, interpolation=cv2.INTER_AREA)
        inside = cv2.resize(self.inside, size, interpolation=cv2.INTER_NEAREST)
        return View(pixels, chain(self.to_photo, affine(np.divide(self.size, size))), inside)

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Where N x 2 points of the photo lie in the working picture."""
        return move(points, cv2.invertAffineTransform(self.to_photo))


def view(photo: Photo, to_photo: np.ndarray, size: Size, *, rough: bool = False) -> View:
    """A working picture. See `cut` for `rough`."""
    pixels = cut(photo.pixels, to_photo, size, rough=rough).reshape(size[1], size[0], -1)
    points = grid(to_photo, size)
    height, width = photo.pixels.shape[:2]
    x, y = points[..., 0], points[..., 1]
    inside = (x >= -0.5) & (x <= width - 0.5) & (y >= -0.5) & (y <= height - 0.5)
    return View(photo.to_srgb(pixels), to_photo, inside.astype(np.float32))


def cut(pixels: np.ndarray, to_photo: np.ndarray, size: Size, *, rough: bool = False) -> np.ndarray:
    """Resample integer pixels without aliasing, to float32 in 0..1, reading only what is needed.

    `rough` is several times faster, and may be a tenth of a working pixel off.
    """
    step = np.linalg.norm(to_photo[:, :2], axis=1)
    left, top, right, bottom = bounds(to_photo, size, pixels.shape, margin=2 * step.max())
    part = pixels[top:bottom, left:right]
    to_whole = affine(1, (left, top))
    while step.min() >= (2 if rough else 4) and min(part.shape[:2]) >= 2:
        part = halved(part)
        to_whole, step = chain(to_whole, affine(2)), step / 2
    small = unit(part)
    if step.max() > 1.05:
        full = np.array(small.shape[1::-1])
        shrunk = np.maximum(np.round(full / np.maximum(step, 1)), 1).astype(int)
        small = cv2.resize(small, shrunk.tolist(), interpolation=cv2.INTER_AREA)
        to_whole = chain(to_whole, affine(full / shrunk))
    to_small = chain(cv2.invertAffineTransform(to_whole), to_photo)
    return warp(small, to_small, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE).clip(0, 1)


def halved(pixels: np.ndarray) -> np.ndarray:
    """The mean of each 2 x 2 block, which is OpenCV's fastest resize. An odd edge is dropped."""
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def warp(
    source: np.ndarray,
    to_source: np.ndarray,
    size: Size,
    interpolation: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_CONSTANT,
) -> np.ndarray:
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, to_source, size, flags=flags, borderMode=border)


def affine(
    step: float | np.ndarray, corner: tuple[float, float] | np.ndarray = (0, 0)
) -> np.ndarray:
    """The map from a grid of pixels `step` wide whose top left edge is that of pixel `corner`."""
    across, down = step if isinstance(step, np.ndarray) else (step, step)
    return np.array(
        [[across, 0, corner[0] + (across - 1) / 2], [0, down, corner[1] + (down - 1) / 2]]
    )


def square(centre: np.ndarray, side: float, angle: float, size: int) -> np.ndarray:
    """The map from a size x size picture to a square that is turned clockwise by `angle`."""
    cos, sin, middle = side / size * np.cos(angle), side / size * np.sin(angle), (size - 1) / 2
    x, y = centre[0] - middle * (cos - sin), centre[1] - middle * (sin + cos)
    return np.array([[cos, -sin, x], [sin, cos, y]], float)


def chain(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The map that applies `inner`, then `outer`."""
    both = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def move(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def grid(to_photo: np.ndarray, size: Size) -> np.ndarray:
    """Each working pixel's place in the photo: h x w x 2."""
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    return cv2.transform(cv2.merge([x, y]), to_photo)


def bounds(
    to_photo: np.ndarray, size: Size, shape: tuple[int, ...], margin: float = 0
) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the photo's pixels under a working picture; never empty."""
    corners = move(np.array([(0, 0), (size[0], 0), (0, size[1]), size]) - 0.5, to_photo) + 0.5
    limit = np.array(shape[1::-1])
    low = np.floor(corners.min(0) - margin).clip(0, limit - 1).astype(int)
    high = np.ceil(corners.max(0) + margin).clip(low + 1, limit).astype(int)
    return int(low[0]), int(low[1]), int(high[0]), int(high[1])
