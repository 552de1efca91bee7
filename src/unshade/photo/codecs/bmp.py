"""BMP, through Pillow."""

import io
from typing import BinaryIO

from PIL import BmpImagePlugin, Image

from unshade.photo.formats import check_header
from unshade.photo.metadata import from_info, to_info
from unshade.photo.pixels import flat
from unshade.photo.stored import Stored, pillow_pixels


def decode(file: BinaryIO) -> Stored:
    image = BmpImagePlugin.BmpImageFile(file)
    check_header(*image.size)
    return Stored(pillow_pixels(image), from_info(image.info))


def encode(stored: Stored, notes: list[str]) -> bytes:
    Image.fromarray(flat(stored.pixels)).save(
        out := io.BytesIO(), "BMP", **to_info(stored.metadata)
    )
    return out.getvalue()
