"""WebP, through Pillow. A lossless file stays lossless."""

import io
from typing import BinaryIO

from PIL import Image, WebPImagePlugin

from unshade.photo.decoded import DecodedFile, pillow_pixels
from unshade.photo.formats import check_header
from unshade.photo.metadata import from_info, to_info


def decode(file: BinaryIO) -> DecodedFile:
    image = WebPImagePlugin.WebPImageFile(file)
    check_header(*image.size, frames=image.n_frames)
    settings = {"lossless": _is_lossless(file)}
    return DecodedFile(pillow_pixels(image), from_info(image.info), settings=settings)


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    lossless = decoded.settings.get("lossless", False)
    Image.fromarray(decoded.pixels).save(
        out := io.BytesIO(),
        "WEBP",
        lossless=lossless,
        quality=25 if lossless else 95,  # when lossless, this is the effort
        method=2,
        exact=True,
        **to_info(decoded.metadata),
    )
    return out.getvalue()


def _is_lossless(file: BinaryIO) -> bool:
    file.seek(12)
    while (head := file.read(8)) and not head.startswith(b"VP8L"):
        size = int.from_bytes(head[4:], "little")
        file.seek(size + size % 2, io.SEEK_CUR)
    return bool(head)
