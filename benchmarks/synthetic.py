"""Spoils portraits at full size, by code that shares no shape, font or formula with training."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from unshade.faces import Face, regions
from unshade.photo import Photo
from unshade.render.view import affine, view

WORDS = ["Forever", "Proof", "STUDIO 54", "Sample", "stock photo", "Liberty", "DRAFT", "Amor"]


class Spoiler:
    """Each method gives a spoiled copy of the photo's pixels: H x W x 3 uint8."""

    def __init__(self, photo: Photo, face: Face, fonts: list[Path], seed: int) -> None:
        self.size = photo.pixels.shape[1], photo.pixels.shape[0]
        whole = view(photo, affine(1), self.size)
        self.clean, self.parts, self.face = whole.pixels, regions(face, whole), face
        self.fonts, self.random = fonts, np.random.default_rng(seed)

    def portrait(self) -> np.ndarray:
        """A wavy edge, a few bars or an ellipse, over the head and neck."""
        uniform = self.random.uniform
        rows, columns = np.indices(self.clean.shape[:2])
        x, y = (np.dstack([columns, rows]) - self.face.centre).transpose(2, 0, 1) / self.face.radius
        angle = uniform(0, 2 * np.pi)
        u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        shape = [
            u + 0.12 * np.sin(v * uniform(2, 6)) > uniform(-0.3, 0.4),
            np.sin(u * uniform(5, 11) + uniform(0, 6)) > 0.2,
            ((u - uniform(0, 0.5)) / uniform(0.4, 0.9)) ** 2 + (v / uniform(0.3, 0.8)) ** 2 < 1,
        ][self.random.integers(3)]
        sigma = self.face.radius * np.exp(uniform(np.log(0.008), np.log(0.07)))
        hidden = cv2.GaussianBlur(shape.astype("f"), (0, 0), sigma) * self.parts["person"]
        hidden *= ((1.65 - np.hypot(x, y / 1.1)) / 0.3).clip(0, 1)
        fill = np.exp(uniform(-2.4, -0.9) + np.array([0, 0, uniform(0, 0.5)]))
        return _bytes((self.clean**2.2 * (1 + hidden[..., None] * (fill - 1))) ** (1 / 2.2))

    def tattoo(self) -> np.ndarray:
        """A word on the forehead or neck, and a heart, spiral or knot on a cheek."""
        points, radius = self.face.landmarks[:, :2], self.face.radius
        place = points[151] if self.random.random() < 0.7 else points[152] + (0, 0.25 * radius)
        cover = self._text([place], 0.28 * radius, self.random.normal(0, 8))
        t = np.linspace(0, 2 * np.pi, 200)
        design = [
            np.c_[np.sin(t) ** 3, (5 * np.cos(2 * t) + 2 * np.cos(3 * t) - 13 * np.cos(t)) / 16],
            np.c_[t * np.cos(3 * t), t * np.sin(3 * t)] / 6,
            np.c_[np.sin(3 * t), np.sin(2 * t)] * 0.8,
        ][self.random.integers(3)]
        path = (points[self.random.choice([205, 425])] + 0.17 * radius * design).astype(np.int32)
        drawing = np.zeros(cover.shape, np.uint8)
        cv2.fillPoly(drawing, [path], int(self.random.choice([0, 130])))
        cv2.polylines(drawing, [path], False, 255, int(self.random.integers(2, 5)), cv2.LINE_AA)
        cover = cv2.GaussianBlur(np.maximum(cover, drawing / 255), (0, 0), 0.7)
        inks = [(0.15, 0.17, 0.22), (0.2, 0.3, 0.45), (0.1, 0.1, 0.1), (0.75, 0.2, 0.2)]
        cover *= self.random.uniform(0.7, 0.95) * self.parts["person"]
        return _bytes(self.clean * (1 + cover[..., None] * (self.random.choice(inks) - 1)))

    def watermark(self) -> np.ndarray:
        """One word across the face, or a small one repeated over the head."""
        centre, radius = self.face.centre, self.face.radius
        places, height = [centre + self.random.normal(0, 0.25 * radius, 2)], 0.45 * radius
        if self.random.random() < 0.5:
            steps = [(x + y % 2 / 3, y / 2) for x in (-0.8, 0.5) for y in range(-2, 3)]
            places, height = list(centre + radius * np.array(steps)), 0.2 * radius
        cover = self._text(places, height, self.random.uniform(-40, 40))
        colour = self.random.choice([(1, 1, 1), (1, 1, 1), (0, 0, 0), (0.9, 0.1, 0.1)])
        cover = cover[..., None] * self.random.uniform(0.25, 0.9)
        return _bytes(self.clean + cover * (colour - self.clean))

    def _text(self, places: list[np.ndarray], height: float, degrees: float) -> np.ndarray:
        font = ImageFont.truetype(self.fonts[self.random.integers(len(self.fonts))], height)
        page, word = Image.new("L", self.size), self.random.choice(WORDS)
        for place in places:
            ImageDraw.Draw(page).text(tuple(place), word, 255, font, anchor="mm")
        turned = page.rotate(degrees, Image.Resampling.BICUBIC, center=tuple(np.mean(places, 0)))
        return np.asarray(turned) / 255


def _bytes(picture: np.ndarray) -> np.ndarray:
    return np.rint(picture.clip(0, 1) * 255).astype(np.uint8)
