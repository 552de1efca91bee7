"""Still GIF, through Pillow. A GIF keeps its own palette, so untouched pixels stay the same."""

import io
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from unshade.photo.decoded import DecodedFile
from unshade.photo.formats import check_header
from unshade.photo.metadata import Metadata


def decode(file: BinaryIO) -> DecodedFile:
    image = GifImagePlugin.GifImageFile(file)
    check_header(*image.size, frames=1 + image.is_animated)
    pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    palette = [colour for _, colour in Image.fromarray(pixels).getcolors() or ()]
    return DecodedFile(pixels, Metadata(), settings={"palette": np.array(palette, np.int32)})


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    notes.append("GIF holds only 256 colours; PNG gives a smoother result")
    pixels = decoded.pixels
    if (palette := decoded.settings.get("palette")) is None:
        image, options = Image.fromarray(pixels), {}
    else:
        # Pillow's own mapping to a palette is approximate, even for colours that are in it.
        lengths, weights = (palette**2).sum(axis=1), 2 * palette.T.astype(np.float32)
        nearest = [(lengths - row @ weights).argmin(axis=1).astype(np.uint8) for row in pixels]
        image = Image.fromarray(np.stack(nearest))
        image.putpalette(palette[:, :3].astype(np.uint8).tobytes())
        options = {"transparency": int(palette[:, 3].argmin())} if 0 in palette[:, 3:] else {}
    image.save(out := io.BytesIO(), "GIF", **options)
    return out.getvalue()
