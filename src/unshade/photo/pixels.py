"""Exact changes of layout, depth and orientation on HxWxC arrays of uint8 or uint16."""

import cv2
import numpy as np

# EXIF orientation: whether to transpose the stored pixels, then OpenCV's code for the flip.
_TURNS = {2: (0, 1), 3: (0, -1), 4: (0, 0), 5: (1, None), 6: (1, 1), 7: (1, -1), 8: (1, 0)}


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels as a viewer shows them."""
    transpose, flip = _TURNS.get(orientation, (0, None))
    if transpose:
        pixels = cv2.transpose(pixels)
    if flip is not None:
        pixels = cv2.flip(pixels, flip, pixels if transpose else None)
    return np.atleast_3d(pixels)


def as_stored(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))


def upright_point(
    x: float, y: float, orientation: int, size: tuple[float, float] = (1, 1)
) -> tuple[float, float]:
    """Where a point of a stored picture of this width and height is shown."""
    transpose, flip = _TURNS.get(orientation, (0, None))
    width, height = size
    if transpose:
        x, y, width, height = y, x, height, width
    return width - x if flip in (1, -1) else x, height - y if flip in (0, -1) else y


def unpremultiply(pixels: np.ndarray) -> None:
    """Divide the colours by alpha, which is the last channel, in place."""
    white = np.iinfo(pixels.dtype).max
    for channel in range(pixels.shape[2] - 1):
        pixels[..., channel] = cv2.divide(pixels[..., channel], pixels[..., -1], scale=white)


def full_range(pixels: np.ndarray) -> np.ndarray:
    """Video's limited range, 16 to 235 of 255, stretched from black to white."""
    levels = np.linspace(0, 255, np.iinfo(pixels.dtype).max + 1, dtype=np.float32)
    return quantise((levels - 16) / 219, pixels.dtype)[pixels]


def bands(pixels: np.ndarray, rows: int = 64) -> list[slice]:
    """Runs of rows, so that no full-size float picture is ever held."""
    return [slice(row, row + rows) for row in range(0, len(pixels), rows)]


def rescale(pixels: np.ndarray, bits: int, to_bits: int) -> np.ndarray:
    """Values of `bits` bits stretched over `to_bits`, so that white stays white."""
    if bits == to_bits:
        return pixels
    table = np.rint(np.linspace(0, 2**to_bits - 1, 2**bits))
    return table.astype(np.uint8 if to_bits <= 8 else np.uint16)[pixels]


def unit(pixels: np.ndarray) -> np.ndarray:
    """The pixels as float32 in 0..1."""
    return pixels * np.float32(1 / np.iinfo(pixels.dtype).max)


def quantise(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """The inverse of `unit`."""
    return np.rint(values.clip(0, 1) * np.float32(np.iinfo(dtype).max)).astype(dtype)


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """Grey as three equal channels; colour as it is."""
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels


def luma(pixels: np.ndarray) -> np.ndarray:
    """HxW brightness of RGB or grey."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2] == 3 else pixels[..., 0]


def brightest(pixels: np.ndarray) -> np.ndarray:
    """HxW: each pixel's largest channel. Much faster than `max(axis=2)`."""
    return np.maximum.reduce(cv2.split(pixels))


def flat(pixels: np.ndarray) -> np.ndarray:
    """One channel as HxW, which codecs expect; more channels as they are."""
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels
