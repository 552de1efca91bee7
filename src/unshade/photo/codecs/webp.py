"""WebP, through Pillow. A lossless file stays lossless."""

import io
from typing import BinaryIO

from PIL import Image, WebPImagePlugin

from unshade.photo.formats import check_header
from unshade.photo.metadata import from_info, to_info
from unshade.photo.stored import Stored, pillow_pixels


def decode(file: BinaryIO) -> Stored:
    image = WebPImagePlugin.WebPImageFile(file)
    check_header(*image.size, frames=image.n_frames)
    settings = {"lossless": _is_lossless(file)}
    return Stored(pillow_pixels(image), from_info(image.info), settings=settings)


def encode(stored: Stored, notes: list[str]) -> bytes:
    lossless = stored.settings.get("lossless", False)
    Image.fromarray(stored.pixels).save(
        out := io.BytesIO(),
        "WEBP",
        lossless=lossless,
        quality=25 if lossless else 95,  # when lossless, this is the effort
        method=2,
        exact=True,
        **to_info(stored.metadata),
    )
    return out.getvalue()


def _is_lossless(file: BinaryIO) -> bool:
    file.seek(12)
    while (head := file.read(8)) and not head.startswith(b"VP8L"):
        size = int.from_bytes(head[4:], "little")
        file.seek(size + size % 2, io.SEEK_CUR)
    return bool(head)
