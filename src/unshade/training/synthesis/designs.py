"""Lettering, logos and line art, for tattoos, watermarks and print."""

import functools
import io
import string
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from unshade.training.synthesis.canvas import Canvas, heading

SIZE = 320
CHINESE = (0x4E00, 0x6FFF)  # the common characters
# Before them: icon fonts' private area, dingbats and pictographs.
_SYMBOLS = ((0xF000, 0xF2E0), (0x2600, 0x27BF), (0x1F300, 0x1F5FF), CHINESE)


class Designer:
    """Each design is SIZE x SIZE uint8, 255 where the ink is full."""

    def __init__(self, fonts: Sequence[bytes], random: np.random.Generator) -> None:
        self.random = random
        self.font = functools.cache(
            lambda index, size: ImageFont.truetype(io.BytesIO(fonts[index]), size)
        )
        self.text_fonts = [index for index in range(len(fonts)) if self._has(index, "aZ")]
        self.symbols = [
            (index, low, high)
            for index in range(len(fonts))
            for low, high in _SYMBOLS
            if sum(self._has(index, chr(code)) for code in range(low, high, (high - low) // 12)) > 5
        ]

    def tattoos(self, count: int) -> np.ndarray:
        return self._draw(count, self._motifs() + [self._collage] * 3)

    def _motifs(self) -> list[Callable[[Canvas], None]]:
        drawings = [_line_art, _line_art, _tribal, _rosette, _emblem]
        return [*[self._lettering] * 3, *[self._symbol] * 3, *drawings]

    def _collage(self, canvas: Canvas) -> None:
        """Several motifs side by side, as on a neck or a sleeve."""
        for (motif,) in self._draw(int(self.random.integers(3, 8)), self._motifs()):
            turn, scale = self.random.normal(0, 40), canvas.uniform(0.3, 0.6)
            place = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), turn, scale)
            place[:, 2] += canvas.point(SIZE * (1 - scale) / 2)
            placed = cv2.warpAffine(cv2.blur(motif, (2, 2)), place, (SIZE, SIZE))
            np.maximum(canvas.pixels, placed, out=canvas.pixels)

    def watermarks(self, count: int) -> np.ndarray:
        return self._draw(count, [self._lettering] * 5 + [self._logo] * 3 + [self._symbol, _emblem])

    def _draw(self, count: int, kinds: list) -> np.ndarray:
        drawn = []
        for index in self.random.integers(len(kinds), size=count):
            canvas = Canvas(SIZE, self.random)
            kinds[index](canvas)
            drawn.append(canvas.pixels)
        return np.stack(drawn)[:, None]

    def _has(self, font: int, text: str) -> bool:
        missing = bytes(self.font(font, 16).getmask("\U0010fffd"))
        return all(bytes(self.font(font, 16).getmask(letter)) != missing for letter in text)

    def words(self) -> str:
        letters = self.random.choice([string.ascii_lowercase + "aeiou" * 2] * 5 + [string.digits])
        words = [
            "".join(self.random.choice(list(letters), self.random.integers(2, 8)))
            for _ in range(self.random.choice([1, 1, 2]))
        ]
        text = self.random.choice(["", "", "", "", "© ", "@", "www."]) + " ".join(words)
        return (str.upper, str.title, str.lower)[self.random.integers(3)](text)

    def _write(self, canvas: Canvas, text: str, font: int, centre: float, height: float) -> None:
        """Text as large as fits a band of the canvas."""
        face = self.font(font, 96 if len(text) > 2 else 240)
        stroke = int(self.random.choice([0] * 6 + [1, 2, 4]))
        left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(
            (0, 0), text, face, stroke_width=stroke
        )
        image = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
        inner = int(self.random.choice([0, 100, 255])) if stroke > 1 else 255
        ImageDraw.Draw(image).text(
            (2 - left, 2 - top), text, inner, face, stroke_width=stroke, stroke_fill=255
        )
        scale = SIZE * min(0.94 / image.width, height / image.height)
        image = image.resize((int(image.width * scale) + 1, int(image.height * scale) + 1))
        page = Image.new("L", (SIZE, SIZE))
        page.paste(image, ((SIZE - image.width) // 2, int(SIZE * centre - image.height / 2)))
        np.maximum(canvas.pixels, np.asarray(page), out=canvas.pixels)

    def _lettering(self, canvas: Canvas) -> None:
        text = "\n".join(self.words() for _ in range(self.random.choice([1, 1, 1, 2, 3])))
        self._write(canvas, text, self.random.choice(self.text_fonts), 0.5, 0.9)

    def _symbol(self, canvas: Canvas, centre: float = 0.5, height: float = 0.9) -> None:
        if not self.symbols:
            return _emblem(canvas)
        font, low, high = self.symbols[self.random.integers(len(self.symbols))]
        self._write(canvas, chr(self.random.integers(low, high)), font, centre, height)
        if height > 0.5 and canvas.uniform() < 0.3:  # shading inside the outline
            closed = cv2.morphologyEx(canvas.pixels, cv2.MORPH_CLOSE, np.ones((25, 25)))
            np.maximum(
                canvas.pixels,
                (closed * canvas.uniform(0.2, 0.7)).astype(np.uint8),
                out=canvas.pixels,
            )

    def _logo(self, canvas: Canvas) -> None:
        if canvas.uniform() < 0.6:
            self._symbol(canvas, 0.3, 0.45)
            self._write(canvas, self.words(), self.random.choice(self.text_fonts), 0.68, 0.25)
        else:
            self._write(canvas, self.words(), self.random.choice(self.text_fonts), 0.5, 0.35)
            box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.97, canvas.uniform(0.3, 0.5))
            frames = (
                [box],
                [canvas.oval((0, 0), 0.96, 0.96)],
                [np.array([(s * 0.3, t * 0.3), (s, t)]) for s in (-1, 1) for t in (-1, 1)],
            )
            for outline in frames[self.random.integers(3)]:
                canvas.line(outline, canvas.uniform(0.006, 0.04), closed=True)
            if canvas.uniform() < 0.2:  # letters knocked out of a band
                band = np.s_[SIZE // 3 : -SIZE // 3, 4:-4]
                canvas.pixels[band] = 255 - canvas.pixels[band]


def _line_art(canvas: Canvas) -> None:
    width = np.exp(canvas.uniform(-4.3, -2.5))
    for _ in canvas.count(1, 6):
        path = canvas.curve(
            canvas.point(0.4), canvas.angle(), canvas.uniform(0.6, 2), canvas.uniform(0.5, 5)
        )
        path = path / max(1, np.abs(path).max() / 0.9)
        canvas.line(path[:: canvas.random.choice([1, 1, 1, 6])], width)


def _tribal(canvas: Canvas) -> None:
    for _ in canvas.count(2, 7):
        path = canvas.curve(canvas.point(0.25), canvas.angle(), canvas.uniform(0.4, 0.8), 1.3)
        canvas.fill(canvas.blade(path, canvas.uniform(0.05, 0.25)))
    if canvas.uniform() < 0.5:
        canvas.pixels = np.maximum(canvas.pixels, canvas.pixels[:, ::-1])


def _rosette(canvas: Canvas) -> None:
    width = canvas.uniform(0.012, 0.05)
    for _ in canvas.count(1, 3):
        inner, petals, shade = (
            canvas.uniform(0, 0.5),
            canvas.random.integers(4, 14),
            int(canvas.random.choice([0, 110, 255])),
        )
        path = canvas.curve((inner, 0), 0, canvas.uniform(0.25, 0.9 - inner), 0.3)
        petal = canvas.blade(path, canvas.uniform(0.05, 0.3))
        for angle in np.arange(petals) * 2 * np.pi / petals:
            turned = petal @ heading(np.array([angle, angle + np.pi / 2]))
            canvas.fill(turned, shade)
            canvas.line(turned, width, closed=True)


def _emblem(canvas: Canvas) -> None:
    """Stars, polygons, rings and drops, hollow, shaded or solid."""
    for radius in (0.9, 0.55, 0.3)[: canvas.random.choice([1, 1, 2, 3])]:
        corners = canvas.random.choice([3, 4, 6, 8, 10, 10, 12, 16, 48])
        dent = canvas.uniform(0.3, 0.6) if 6 < corners < 48 else 1
        reach = radius * np.where(np.arange(corners) % 2, dent, 1)
        outline = heading(np.arange(corners) * 2 * np.pi / corners) * reach[:, None]
        if canvas.uniform() < 0.2:
            outline = canvas.blade(canvas.curve((0, -radius), np.pi / 2, 2 * radius, 0.05), radius)
        canvas.fill(outline, int(canvas.random.choice([0, 0, 120, 255])))
        canvas.line(outline, canvas.uniform(0.02, 0.12), closed=True)
