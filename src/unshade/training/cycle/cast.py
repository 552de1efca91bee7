"""Casting a shadow with a trained adder. Like the fast method, it needs no torch."""

import os
from pathlib import Path
from typing import overload

import cv2
import numpy as np
from PIL import Image

from unshade.errors import ModelError
from unshade.models.network import Network
from unshade.photo import Photo, read_mask
from unshade.photo.reading import MaskSource, as_photo
from unshade.render.correction import gained, log_gain
from unshade.render.view import affine, view

ADDER = "casting shadows"  # on its card, so that no remover's task accepts the file


class Adder:
    """The `adder.onnx` that `unshade train scene` writes."""

    def __init__(self, model: str | os.PathLike[str], *, device: str = "cpu") -> None:
        self._network = Network(Path(model), device)
        if ADDER not in self._network.card.tasks:
            raise ModelError(
                f"{model} is not an adder; use the adder.onnx of 'unshade train scene'"
            )

    @overload
    def __call__(self, source: np.ndarray, mask: MaskSource) -> np.ndarray: ...

    @overload
    def __call__(self, source: Image.Image, mask: MaskSource) -> Image.Image: ...

    @overload
    def __call__(self, source: Photo | str | os.PathLike[str], mask: MaskSource) -> Photo: ...

    def __call__(
        self, source: np.ndarray | Image.Image | Photo | str | os.PathLike[str], mask: MaskSource
    ) -> np.ndarray | Image.Image | Photo:
        """Cast a shadow where `mask`, of the photo's size, is white; grey is penumbra.

        Arrays and images come back as they came, and a path as a `Photo` for `unshade.write`.
        """
        photo = as_photo(source)
        shaded = photo.with_pixels(self._shade(photo, read_mask(mask, photo)))
        if isinstance(source, np.ndarray):
            return shaded.to_array()
        return shaded.to_pil() if isinstance(source, Image.Image) else shaded

    def _shade(self, photo: Photo, mask: np.ndarray) -> np.ndarray:
        """The network gives the depth and tint; the full-size mask gives the outline."""
        side, extent = self._network.card.size, mask.shape[::-1]
        seen = view(photo, affine(np.array(extent) / side), (side, side))
        cover = seen.sample(mask)
        shadowed = self._network(seen, cover, ADDER).clean.clip(0, 1)
        change = log_gain(photo.from_srgb(seen.pixels), photo.from_srgb(shadowed))
        white, pixels = np.iinfo(photo.pixels.dtype).max, photo.pixels.copy()
        for channel in range(pixels.shape[2]):
            # The local least-squares fit of change = depth * cover.
            depth = _blur(change[..., channel] * cover) / (_blur(cover * cover) + 1e-6)
            gain = np.exp(cv2.resize(depth.clip(max=0), extent) * mask / 255)
            shaded = gained(pixels[..., channel] / np.float32(white), gain)
            pixels[..., channel] = np.rint(shaded.clip(0, 1) * white)
        return pixels


def _blur(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), len(plane) / 32)
