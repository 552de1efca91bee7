"""The pack: one small file with all that training needs, so that it runs offline.

It is a zip with its format in the comment. An entry's name is KIND/GROUP/FILE.PART.webp.
"""

import collections
import copy
import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from unshade.errors import UnshadeError

FORMAT = 2  # format 1 has only faces, backdrops, pairs and fonts, under the same names
MARGIN = 1.5  # a packed face's picture, as a multiple of FFHQ's crop
MAPS = ("person", "skin", "height", "inside")  # stacked top to bottom in a face's .maps.webp
PAGE = 512  # pixels along each side of a packed page
ENCODER = "weights/encoder.safetensors"
_ONE_IN = 12  # of the photos in a large group, for validation
Entry = tuple[str, bytes]


def write(path: Path, entries: Iterable[Entry]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = f"unshade-pack {FORMAT}".encode()
        for name, data in entries:
            archive.writestr(name, data)


def webp(picture: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "WEBP", quality=quality, method=2, exact=True)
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

    def split(self) -> tuple["Pack", "Pack"]:
        """A pack to train on, and one to validate on. A small group is in both."""
        groups = collections.defaultdict(set)
        for name in self.files:
            groups[_group(name)].add(_photo(name))
        training, validation = copy.copy(self), copy.copy(self)
        training.files, validation.files = dict(self.files), dict(self.files)
        for name in self.files:
            if len(groups[_group(name)]) >= 10 * _ONE_IN:
                held_out = zlib.crc32(_photo(name).encode()) % _ONE_IN == 0
                del (training if held_out else validation).files[name]
        return training, validation

    def names(self, kind: str, suffix: str = "", *, required: bool = True) -> list[str]:
        names = sorted(n for n in self.files if n.startswith(f"{kind}/") and n.endswith(suffix))
        if required and not names:
            raise UnshadeError(f"this training needs {kind}, and the pack has none")
        return names

    def pictures(self, names: Sequence[str], height: int, width: int, mode: str = "RGB") -> Tensor:
        """N x C x height x width uint8, each picture stretched to fit; black for a missing one."""
        out = np.zeros((len(names), len(mode), height, width), np.uint8)

        def load(index: int) -> None:
            if data := self.files.get(names[index]):
                pixels = np.asarray(Image.open(io.BytesIO(data)).convert(mode))
                how = cv2.INTER_AREA if len(pixels) > 1.2 * height else cv2.INTER_CUBIC
                resized = cv2.resize(pixels, (width, height), interpolation=how)
                out[index] = np.atleast_3d(resized).transpose(2, 0, 1)

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, range(len(names))))
        return torch.from_numpy(out)

    def aspects(self, names: Sequence[str]) -> Tensor:
        """Each picture's width over its height, as N x 1 x 1 x 1."""
        sizes = (Image.open(io.BytesIO(self.files[name])).size for name in names)
        return torch.tensor([width / height for width, height in sizes]).view(-1, 1, 1, 1)


def balanced(names: Sequence[str]) -> Tensor:
    """Weights under which a group is drawn by the square root of its size."""
    sizes = collections.Counter(map(_group, names))
    return torch.tensor([sizes[_group(name)] ** -0.5 for name in names])


def _group(name: str) -> str:
    return name.rpartition("/")[0]


def _photo(name: str) -> str:
    """The source file's stem, which all parts of one photo share."""
    return name.rpartition("/")[2].partition(".")[0]
