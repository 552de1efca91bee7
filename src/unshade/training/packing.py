"""Builds a pack from folders."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import safetensors.torch
from PIL import Image

from unshade.correction import gained, log_gain
from unshade.errors import UnshadeError
from unshade.faces import find_faces
from unshade.perceptual import STAGES, lpips_weights
from unshade.photo import read
from unshade.sheets import to_image
from unshade.training.encoder import Encoder
from unshade.training.pack import ENCODER, PERCEPTUAL, PERCEPTUAL_DEPTH, Entry, webp
from unshade.training.pack_faces import face_entries, prior_faces
from unshade.view import affine, view

_SCENE = 384  # pixels along a scene's shorter side


@dataclass(frozen=True)
class Sources:
    faces: Sequence[Path] = ()  # folders of portraits without cast shadows
    prior_faces: int = 0
    backdrops: Sequence[Path] = ()  # folders of scenes without cast shadows
    pairs: Sequence[Path] = ()  # folders that hold shadow/NAME and free/NAME
    fonts: Sequence[Path] = ()  # font files
    seed: int = 0


def is_held_out(portrait: Path) -> bool:
    """One person in eight stays out of every pack. A person is a file name up to its first '_'."""
    return zlib.crc32(portrait.stem.partition("_")[0].encode()) % 8 == 0


def entries(sources: Sources, skipped: Callable[[Path, str], None]) -> Iterator[Entry]:
    for name, path in _pictures(sources.faces):
        if not is_held_out(path):
            photo = read(path)
            if faces := find_faces(photo):
                yield from face_entries(name, photo, max(faces, key=lambda face: face.radius))
            else:
                skipped(path, "no face found")
    if sources.prior_faces:
        for index, drawn in enumerate(prior_faces(sources.prior_faces, sources.seed)):
            yield from face_entries(f"prior/{index:05}", *drawn, quality=82)
    for name, path in _pictures(sources.backdrops):
        yield f"backdrops/{name}.webp", webp(to_image(_scene(path)), 76)
    for name, path in _pictures([folder / "shadow" for folder in sources.pairs], up=1):
        shadowed, clean = _scene(path), _scene(path.parents[1] / "free" / path.name)
        if shadowed.shape != clean.shape:
            raise UnshadeError(f"{path} and its truth differ in size")
        drift = _lit_drift(shadowed, clean)
        yield f"pairs/{name}.shadow.webp", webp(to_image(shadowed), 92)
        yield f"pairs/{name}.free.webp", webp(to_image(gained(clean, np.exp(-drift))), 92)
    for font in sources.fonts:
        yield f"fonts/{font.name}", font.read_bytes()


def _pictures(folders: Sequence[Path], up: int = 0) -> Iterator[tuple[str, Path]]:
    """Each picture, named by its group: the folder it lies in, or one `up` from that."""
    for folder in folders:
        paths = [
            p
            for p in sorted(folder.rglob("*"))
            if p.suffix.lower() in Image.registered_extensions()
        ]
        if not paths:
            raise UnshadeError(f"there are no pictures in {folder}")
        yield from ((f"{path.parents[up].name}/{path.name}", path) for path in paths)


def _scene(path: Path) -> np.ndarray:
    photo = read(path)
    extent = np.array(photo.pixels.shape[1::-1])
    width, height = np.round(extent * min(1, _SCENE / extent.min())).astype(int).tolist()
    return view(photo, affine(extent / (width, height)), (width, height)).pixels


def _lit_drift(shadowed: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """The log gain between the two shots where there was no shadow: a change of exposure."""
    lift = cv2.blur(log_gain(shadowed, clean), (15, 15))
    level = lift.mean(axis=2)
    return np.median(lift[level <= np.quantile(level, 0.3)], axis=0)


def weight_entries() -> Iterator[Entry]:
    """The ImageNet encoder and the perceptual loss, in half precision."""
    layers = {f"features.{index}" for stage in STAGES[:PERCEPTUAL_DEPTH] for index in stage}
    perceptual = {
        name: weight
        for name, weight in lpips_weights().items()
        if name.startswith("lin") or name.rpartition(".")[0] in layers
    }
    for entry, weights in (
        (ENCODER, Encoder(pretrained=True).state_dict()),
        (PERCEPTUAL, perceptual),
    ):
        halved = {name: x.half() if x.ndim == 4 else x for name, x in weights.items()}
        yield entry, safetensors.torch.save(halved)
