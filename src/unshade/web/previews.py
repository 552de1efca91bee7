"""Any part of any photo as an 8-bit sRGB picture that a browser can show."""

import cv2
import numpy as np
from fastapi import Response

from unshade.errors import OptionError
from unshade.options import Box
from unshade.photo import Photo

_CHECKER = 8  # preview pixels; the squares behind a transparent photo
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


def preview(picture: Photo | np.ndarray, region: Box | None, side: int) -> Response:
    """A region of a photo or an H x W mask, at most `side` long; lossless if that is full size."""
    pixels = picture.pixels if isinstance(picture, Photo) else picture
    x, y, width, height = region or (0, 0, pixels.shape[1], pixels.shape[0])
    if not (0 <= x < x + width <= pixels.shape[1] and 0 <= y < y + height <= pixels.shape[0]):
        raise OptionError(f"the region must lie in the photo, {pixels.shape[1]}x{pixels.shape[0]}")
    scale = min(1, side / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))

    def shrunk(plane: np.ndarray) -> np.ndarray:
        part = plane[y : y + height, x : x + width]
        if scale < 1:
            part = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
        return part.reshape(size[1], size[0], -1) * np.float32(1 / np.iinfo(plane.dtype).max)

    shown = shrunk(pixels)
    if isinstance(picture, Photo):
        shown = picture.to_srgb(shown)
        if picture.alpha is not None:
            shown = _on_checkers(shown, shrunk(picture.alpha))
        shown = cv2.cvtColor(shown, cv2.COLOR_RGB2BGR)
    levels = cv2.convertScaleAbs(np.maximum(shown, 0), alpha=255)
    kind, settings = ("png", ()) if scale == 1 else ("jpeg", _JPEG)
    data = cv2.imencode(f".{kind}", levels, settings)[1]
    return Response(data.tobytes(), media_type=f"image/{kind}")


def _on_checkers(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    rows, columns = np.ogrid[: alpha.shape[0], : alpha.shape[1]]
    grey = np.where((rows // _CHECKER + columns // _CHECKER) % 2, 0.6, 0.75).astype(np.float32)
    return pixels * alpha + grey[..., None] * (1 - alpha)
