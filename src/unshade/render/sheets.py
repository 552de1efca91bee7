"""Captioned grids of pictures."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from unshade.photo.pixels import quantise

_CAPTION = 18  # pixels


def to_image(picture: np.ndarray) -> Image.Image:
    """An h x w or h x w x 3 float picture in 0..1, as 8 bits."""
    return Image.fromarray(quantise(picture, np.uint8))


def sheet(rows: Sequence[Mapping[str, np.ndarray]]) -> Image.Image:
    """One row for each mapping from a caption to a picture, in cells as large as the largest."""
    width = max(picture.shape[1] for row in rows for picture in row.values())
    height = max(picture.shape[0] for row in rows for picture in row.values()) + _CAPTION
    canvas = Image.new("RGB", (width * max(map(len, rows)), height * len(rows)), "white")
    for y, row in enumerate(rows):
        for x, (caption, picture) in enumerate(row.items()):
            ImageDraw.Draw(canvas).text(
                (x * width + 3, y * height + 2), caption, "black", font_size=12
            )
            canvas.paste(to_image(picture), (x * width, y * height + _CAPTION))
    return canvas
