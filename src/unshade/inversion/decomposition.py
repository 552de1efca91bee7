"""He et al.'s model of a photo. Pictures are 1x3xSxS sRGB in 0..1; masks are 1x1xSxS."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Layers:
    clean: Tensor  # I_free, or I_clean
    colour: Tensor  # 1x3x1x1: the diagonal of C (Eq. 2), or a mark's own colour
    lit: Tensor  # M, which is 1 where the photo is clean
    marked: bool  # a tattoo or watermark, and not a shadow

    @property
    def spoiled(self) -> Tensor:
        """The face all in shadow (Eq. 3), or the pure colour (Eq. 11)."""
        return self.colour.expand_as(self.clean) if self.marked else self.colour * self.clean

    def compose(self) -> Tensor:
        """The photo that these layers explain (Eq. 1 and 11)."""
        return torch.lerp(self.spoiled, self.clean, self.lit)


@dataclass(frozen=True)
class Problem:
    """One FFHQ-aligned face to decompose."""

    photo: Tensor
    region: Tensor  # S: how much each pixel counts
    features: tuple[Tensor, ...]  # F: the regions of the nose, brows, eyes, mouth and glasses
    skin: Tensor  # the face less its brows, eyes and mouth
    forehead: Tensor  # that skin, above the eyes
    landmarks: Tensor  # 468x2, from -1 to 1 across the picture
    start: Layers  # the first guess


def picture(tensor: Tensor) -> np.ndarray:
    """1xCxHxW on any device, as HxWxC."""
    return np.ascontiguousarray(tensor[0].movedim(0, 2).numpy(force=True))
