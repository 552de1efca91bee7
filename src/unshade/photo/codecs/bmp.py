"""BMP, through Pillow."""

import io
from typing import BinaryIO

from PIL import BmpImagePlugin, Image

from unshade.photo.decoded import DecodedFile, pillow_pixels
from unshade.photo.formats import check_header
from unshade.photo.metadata import from_info, to_info
from unshade.photo.pixels import flat


def decode(file: BinaryIO) -> DecodedFile:
    image = BmpImagePlugin.BmpImageFile(file)
    check_header(*image.size)
    return DecodedFile(pillow_pixels(image), from_info(image.info))


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    Image.fromarray(flat(decoded.pixels)).save(
        out := io.BytesIO(), "BMP", **to_info(decoded.metadata)
    )
    return out.getvalue()
