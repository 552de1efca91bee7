"""Builds a pack from folders."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import safetensors.torch
from PIL import Image

from unshade.errors import UnshadeError
from unshade.faces import find_faces, person_matte
from unshade.photo import Photo, read
from unshade.render.correction import gained, log_gain
from unshade.render.sheets import to_image
from unshade.render.view import View, affine, view
from unshade.training.encoder import Encoder
from unshade.training.outlines import Outlines
from unshade.training.pack import ENCODER, PAGE, Entry, webp
from unshade.training.pack_faces import face_entries, prior_faces

_SCENE = 384  # pixels along a scene's shorter side
LeftOut = Callable[[Path, str], None]  # told of each picture that is not packed, and why


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Folders of pictures, but for `fonts` and `outlines`. docs/training.md describes each."""

    faces: Sequence[Path] = ()
    shaded_faces: Sequence[Path] = ()
    prior_faces: int = 0
    hats: Sequence[Path] = ()
    backdrops: Sequence[Path] = ()
    photos: Sequence[Path] = ()
    people: Sequence[Path] = ()
    shadowed: Sequence[Path] = ()
    pages: Sequence[Path] = ()
    cutouts: Sequence[Path] = ()
    pairs: Sequence[Path] = ()
    fonts: Sequence[Path] = ()
    outlines: Sequence[Path] = ()
    hold_out: bool = False
    seed: int = 0

    def files(self) -> list[Path]:
        """All that packing reads."""
        given = [
            path for value in vars(self).values() if isinstance(value, Sequence) for path in value
        ]
        return [file for path in given for file in (path, *path.rglob("*")) if file.is_file()]


def is_held_out(portrait: Path) -> bool:
    """One person in eight is kept for measuring. A person is a file name up to its first '_'."""
    return zlib.crc32(portrait.stem.partition("_")[0].encode()) % 8 == 0


def entries(sources: Sources, left_out: LeftOut) -> Iterator[Entry]:
    outlines = Outlines(sources.outlines)
    weights = Encoder(pretrained=True).state_dict()
    halved = {name: x.half() if x.ndim == 4 else x for name, x in weights.items()}
    yield ENCODER, safetensors.torch.save(halved)
    for font in sources.fonts:
        yield f"fonts/{font.name}", font.read_bytes()
    yield from _faces(sources, outlines, left_out)
    yield from _scenes(sources, outlines, left_out)
    yield from _cutouts(sources, outlines, left_out)
    yield from _pairs(sources.pairs)


def _faces(sources: Sources, outlines: Outlines, left_out: LeftOut) -> Iterator[Entry]:
    for kind, folders in (("faces", sources.faces), ("shaded-faces", sources.shaded_faces)):
        for name, path in _pictures(kind, folders):
            if sources.hold_out and is_held_out(path):
                left_out(path, "held out")
            elif faces := find_faces(photo := read(path)):
                yield from face_entries(
                    name, photo, faces, outlines.masks(path, photo.pixels.shape)
                )
            else:
                left_out(path, "no face found")
    if sources.prior_faces:
        for index, (photo, face) in enumerate(prior_faces(sources.prior_faces, sources.seed)):
            yield from face_entries(f"faces/prior/{index:05}", photo, [face], {})


def _scenes(sources: Sources, outlines: Outlines, left_out: LeftOut) -> Iterator[Entry]:
    for name, path in _pictures("backdrops", sources.backdrops):
        yield f"{name}.webp", webp(to_image(_whole(read(path)).pixels), 80)
    for name, path in _pictures("pages", sources.pages):
        yield f"{name}.webp", webp(read(path).to_pil().convert("L").resize((PAGE, PAGE)), 80)
    kinds = {"photos": sources.photos, "people": sources.people, "shadowed": sources.shadowed}
    for kind, folders in kinds.items():
        for name, path in _pictures(kind, folders):
            if kind == "people" and sources.hold_out and is_held_out(path):
                left_out(path, "held out")
                continue
            seen = _whole(photo := read(path))
            yield f"{name}.picture.webp", webp(to_image(seen.pixels), 90)
            if (subject := outlines.masks(path, photo.pixels.shape).get("subject")) is not None:
                yield f"{name}.subject.webp", webp(to_image(seen.sample(subject)), 80)
            elif kind == "people":
                yield f"{name}.subject.webp", webp(to_image(person_matte(seen.pixels)), 80)


def _cutouts(sources: Sources, outlines: Outlines, left_out: LeftOut) -> Iterator[Entry]:
    for kind, folders in (("cutouts", sources.cutouts), ("hats", sources.hats)):
        for name, path in _pictures(kind, folders):
            picture = read(path).to_pil().convert("RGBA")
            if (subject := outlines.masks(path, picture.size[::-1]).get("subject")) is not None:
                picture.putalpha(Image.fromarray(cv2.GaussianBlur(subject, (0, 0), 0.7)))
            if picture.getchannel("A").getextrema()[0]:
                left_out(path, "it has neither transparency nor an outline")
                continue
            picture = picture.crop(picture.getbbox())
            picture.thumbnail((_SCENE, _SCENE))
            yield f"{name}.webp", webp(picture, 88)


def _pairs(folders: Sequence[Path]) -> Iterator[Entry]:
    for folder in folders:
        for _, path in _pictures("pairs", [folder / "shadow"]):
            truth = folder / "free" / path.relative_to(folder / "shadow")
            shadowed, clean = _whole(read(path)).pixels, _whole(read(truth)).pixels
            if shadowed.shape != clean.shape:
                raise UnshadeError(f"{path} and its truth differ in size")
            name = f"pairs/{'-'.join(folder.resolve().parts[-2:])}/{path.name}"
            clean = gained(clean, np.exp(-_lit_drift(shadowed, clean)))
            yield f"{name}.shadow.webp", webp(to_image(shadowed), 94)
            yield f"{name}.free.webp", webp(to_image(clean), 94)


def _pictures(kind: str, folders: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each picture and its name in the pack, where its group is the folder that it lies in."""
    for folder in folders:
        suffixes = Image.registered_extensions()
        paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in suffixes]
        if not paths:
            raise UnshadeError(f"there are no pictures in {folder}")
        yield from ((f"{kind}/{path.parent.name}/{path.name}", path) for path in paths)


def _whole(photo: Photo) -> View:
    extent = np.array(photo.pixels.shape[1::-1])
    width, height = np.round(extent * min(1, _SCENE / extent.min())).astype(int).tolist()
    return view(photo, affine(extent / (width, height)), (width, height))


def _lit_drift(shadowed: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """The log gain between the two shots where there was no shadow: a change of exposure."""
    gain = cv2.blur(log_gain(shadowed, clean), (15, 15))
    level = gain.mean(axis=2)
    return np.median(gain[level <= np.quantile(level, 0.3)], axis=0)
