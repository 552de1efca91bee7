"""A correction's layers as pictures, and their files."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from unshade.render.correction import Correction, log_gain
from unshade.render.sheets import sheet, to_image
from unshade.storage.outputs import Origin, Output, Replaces

FORMAT = 1  # in each PNG's "unshade-layers" text chunk
_ENDS = (r"mask", r"(face|part)\d+-(clean|shadow|ink|mask|sheet)")


def encode_layers(
    mask: np.ndarray, parts: Sequence[tuple[int | None, Correction]]
) -> dict[str, bytes]:
    """PNG files, by the end of each one's name."""
    pictures = {"mask": Image.fromarray(mask)}
    for index, (face, correction) in enumerate(parts, 1):
        part = f"part{index}" if face is None else f"face{face}"
        layers = correction.layers or _plain_layers(correction)
        pictures |= {f"{part}-{name}": to_image(layer) for name, layer in layers.items()}
        pictures[f"{part}-sheet"] = sheet([{"photo": correction.view.pixels, **layers}])
    return {end: _png(picture) for end, picture in pictures.items()}


def layer_path(prefix: Path, end: str) -> Path:
    """`prefix` is the layers' folder, then the start of their names."""
    return Path(f"{prefix}-{end}.png")


def prefixes_of(path: Path) -> list[Path]:
    """The prefixes that could give a layer this path: 'a' and 'a-face1' for a-face1-mask.png."""
    matches = (re.fullmatch(rf"(.+)-{end}\.png", path.name, re.DOTALL) for end in _ENDS)
    return [path.parent / match[1] for match in matches if match]


def existing_layers(prefixes: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each prefix, the files that have the name of one of its layers."""
    found: dict[Path, list[Path]] = {prefix: [] for prefix in prefixes}
    for folder in filter(os.path.isdir, {prefix.parent for prefix in found}):
        for path in sorted(folder.glob("*.png")):
            for prefix in prefixes_of(path):
                found.get(prefix, []).append(path)
    return found


def layer_outputs(
    paths: Iterable[Path], origin: Origin, inputs: Sequence[Path], overwrite: bool, flag: str
) -> list[Output]:
    """One photo's layers. Nobody chose their names, so even `overwrite` spares a user's file."""
    paths = list(paths)
    replaces: Replaces = "any job" if overwrite else "same job"
    remedy = f"move it or choose another folder ({flag} replaces only unshade's own layers)"
    return [Output(path, origin, inputs, replaces, remedy, "layer", len(paths)) for path in paths]


def _png(picture: Image.Image) -> bytes:
    version = PngImagePlugin.PngInfo()
    version.add_text("unshade-layers", str(FORMAT))
    picture.save(file := io.BytesIO(), "PNG", pnginfo=version, compress_level=3)
    return file.getvalue()


def _plain_layers(correction: Correction) -> dict[str, np.ndarray]:
    """He et al.'s layers (Eq. 1), for a method that estimates only the clean picture."""
    photo, clean = correction.view.pixels, correction.clean
    if correction.alpha is not None:
        return {"clean": clean, "mask": correction.alpha}
    depth = cv2.blur(log_gain(photo, clean).mean(axis=2), (3, 3)).clip(0)
    core = depth >= depth.max() / 2
    colour = photo[core].mean(0) / np.maximum(clean[core].mean(0), 1e-3)
    mask = (depth / max(float(np.median(depth[core])), 0.05)).clip(0, 1)
    return {"clean": clean, "shadow": clean * colour, "mask": mask}
