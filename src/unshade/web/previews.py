"""Any part of any photo as an 8-bit sRGB picture that a browser can show."""

from dataclasses import replace

import cv2
import numpy as np
from fastapi import Response

from unshade.errors import OptionError
from unshade.options import Box
from unshade.photo import Photo

_CHECKER = 8  # preview pixels; the squares behind a transparent photo
# Over loopback, compressing a screenful takes ten times as long as storing it.
_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE)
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
        return np.ascontiguousarray(part).reshape(size[1], size[0], -1)

    shown = shrunk(pixels)
    if isinstance(picture, Photo):
        shown = cv2.cvtColor(replace(picture, pixels=shown).to_rgb8(), cv2.COLOR_RGB2BGR)
        if picture.alpha is not None:
            shown = _on_checkers(shown, shrunk(picture.alpha))
    kind, settings = ("png", _PNG) if scale == 1 else ("jpeg", _JPEG)
    data = cv2.imencode(f".{kind}", shown, settings)[1]
    return Response(data.tobytes(), media_type=f"image/{kind}")


def _on_checkers(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    rows, columns = np.ogrid[: alpha.shape[0], : alpha.shape[1]]
    odd = (rows // _CHECKER + columns // _CHECKER) % 2
    checkers = cv2.merge([np.where(odd, np.uint8(150), np.uint8(190))] * 3)
    cover = alpha * np.float32(1 / np.iinfo(alpha.dtype).max)
    return cv2.blendLinear(pixels, checkers, cover, 1 - cover)
