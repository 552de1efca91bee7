"""Saves a correction's layers as pictures."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from unshade.correction import Correction, log_gain
from unshade.files import atomic
from unshade.sheets import sheet, to_image

FORMAT = 1  # in each PNG's "unshade-layers" text chunk


def save_layers(
    folder: Path, stem: str, mask: np.ndarray, parts: Sequence[tuple[int, Correction]]
) -> list[Path]:
    pictures = {f"{stem}-mask": Image.fromarray(mask)}
    for index, (face, correction) in enumerate(parts, 1):
        prefix = f"{stem}-face{face}" if face else f"{stem}-part{index}"
        layers = correction.layers or _plain_layers(correction)
        pictures |= {f"{prefix}-{name}": to_image(layer) for name, layer in layers.items()}
        pictures[f"{prefix}-sheet"] = sheet([{"photo": correction.view.pixels, **layers}])
    version = PngImagePlugin.PngInfo()
    version.add_text("unshade-layers", str(FORMAT))
    paths = [folder / f"{name}.png" for name in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        with atomic(path) as partial:
            picture.save(partial, "PNG", pnginfo=version, compress_level=3)
    return paths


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
