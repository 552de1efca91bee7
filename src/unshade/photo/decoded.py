"""What passes between the codecs and the rest."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from unshade.photo.metadata import Metadata


@dataclass(frozen=True)
class DecodedFile:
    """A picture as a file holds it: what `decode` gives and `encode` takes."""

    pixels: np.ndarray  # HxWxC, uint8 or full-range uint16: grey or RGB, then any alpha
    metadata: Metadata
    bits: int = 8  # significant bits per channel
    cmyk: bool = False  # the first four channels are ink
    settings: dict[str, Any] = field(default_factory=dict)  # for the same codec's `encode`
    losses: tuple[str, ...] = ()  # what else the file held, as notes for the user
    conversion_losses: tuple[str, ...] = ()  # likewise, for what `settings` keeps in this format


def pillow_pixels(image: Image.Image) -> np.ndarray:
    """The image as HxWxC grey, RGB or CMYK, with alpha if it has any transparency."""
    if image.mode.startswith("I;16"):
        return np.atleast_3d(np.asarray(image).astype(np.uint16))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode = "CMYK" if image.mode == "CMYK" else mode + "A" * image.has_transparency_data
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
