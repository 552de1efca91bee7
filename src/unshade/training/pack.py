"""The pack: one small file with all that training needs, so that it runs offline.

It is a zip of `faces/`, `backdrops/`, `pairs/` and `fonts/`, with its format in the comment.
"""

import io
import zipfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from unshade.errors import UnshadeError
from unshade.files import atomic

FORMAT = 1
MARGIN = 1.5  # a packed face's picture, as a multiple of FFHQ's crop
MAPS = ("person", "skin", "height", "inside")  # stacked top to bottom in a face's .maps.webp
ENCODER, PERCEPTUAL = "weights/encoder.safetensors", "weights/lpips.safetensors"
PERCEPTUAL_DEPTH = 4  # VGG blocks
Entry = tuple[str, bytes]


def write(path: Path, entries: Iterable[Entry]) -> None:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = f"unshade-pack {FORMAT}".encode()
        for name, data in entries:
            archive.writestr(name, data)


def webp(picture: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "WEBP", quality=quality, method=3)
    return buffer.getvalue()


class Pack:
    """The contents of one or more pack files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.files: dict[str, bytes] = {}
        for path in paths:
            try:
                with zipfile.ZipFile(path) as archive:
                    kind, _, version = archive.comment.decode().partition(" ")
                    if kind != "unshade-pack":
                        raise UnshadeError(f"{path} was not made by 'unshade train pack'")
                    if int(version) > FORMAT:
                        raise UnshadeError(f"{path} has format {version}: it needs a newer unshade")
                    self.files |= {name: archive.read(name) for name in archive.namelist()}
            except (OSError, zipfile.BadZipFile) as error:
                raise UnshadeError(f"cannot read the pack {path}: {error}") from error

    def names(self, folder: str, suffix: str = "", *, required: bool = True) -> list[str]:
        names = sorted(n for n in self.files if n.startswith(f"{folder}/") and n.endswith(suffix))
        if required and not names:
            raise UnshadeError(f"this training needs {folder}, and the pack has none")
        return names

    def pictures(self, names: Sequence[str], height: int, width: int) -> Tensor:
        """N x 3 x height x width uint8, each picture stretched to fit."""
        out = np.empty((len(names), 3, height, width), np.uint8)

        def load(index: int) -> None:
            pixels = np.asarray(Image.open(io.BytesIO(self.files[names[index]])).convert("RGB"))
            how = cv2.INTER_AREA if len(pixels) > 1.2 * height else cv2.INTER_CUBIC
            out[index] = cv2.resize(pixels, (width, height), interpolation=how).transpose(2, 0, 1)

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, range(len(names))))
        return torch.from_numpy(out)
