"""Captioned grids of pictures."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from unshade.photo.pixels import quantise

PAIR_SIDE = 320  # of each picture in a pair; like the sizes below, in pixels
_CAPTION, _LETTERS, _LINE, _GAP, _SEAM = 18, 16, 22, 20, 4
_GROUND = np.uint8(40)  # on white, the eye would see less in the shadows
_SYSTEM_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")  # Linux, macOS, Windows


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


@dataclass(frozen=True)
class Pair:
    before: np.ndarray  # h x w x 3, uint8
    after: np.ndarray
    name: str
    caption: str


def pairs_sheet(heading: Sequence[str], pairs: Sequence[Pair]) -> np.ndarray:
    """Labelled pairs in reading order, under the heading's lines, as H x W x 3 uint8."""
    columns = 1 if len(pairs) <= 1 else 2 if len(pairs) <= 4 else 3
    width, height = 2 * PAIR_SIDE + _SEAM, PAIR_SIDE + 2 * _LINE
    top = _GAP + len(heading) * _LINE + _GAP
    rows = -(-len(pairs) // columns)
    canvas = np.full((top + rows * (height + _GAP), _GAP + columns * (width + _GAP), 3), _GROUND)
    for line, text in enumerate(heading):
        _write(canvas[_GAP + line * _LINE :, _GAP:-_GAP], text)
    for index, pair in enumerate(pairs):
        row, column = divmod(index, columns)
        cell = canvas[top + row * (height + _GAP) :, _GAP + column * (width + _GAP) :][:, :width]
        _write(cell, pair.name, keep_end=True)
        _write(cell[_LINE:], pair.caption)
        shape = pair.before.shape[:2]
        tall, wide = (max(1, round(side * PAIR_SIDE / max(shape))) for side in shape)
        for left, picture in ((0, pair.before), (wide + _SEAM, pair.after)):
            fitted = Image.fromarray(picture).resize((wide, tall))
            cell[2 * _LINE :, left:][:tall, :wide] = np.asarray(fitted)
    return canvas


def _write(canvas: np.ndarray, text: str, *, keep_end: bool = False) -> None:
    """One line at the canvas's top left, cut short if it is too long."""
    font, width = _font(), canvas.shape[1]
    shown = text
    while font.getlength(shown) > width:
        text = text[1:] if keep_end else text[:-1]
        shown = f"...{text}" if keep_end else f"{text}..."
    line = Image.fromarray(canvas[:_LINE])
    ImageDraw.Draw(line).text((0, 0), shown, "white", font)
    canvas[:_LINE] = line


@functools.cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII, and file names have, so a system's goes first."""
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, _LETTERS)
    return ImageFont.load_default(_LETTERS)
