"""A face as the generator frames it, with the regions and the first guess that the stages need."""

import cv2
import numpy as np
import torch
from torch import Tensor

from unshade.correction import Correction, log_gain
from unshade.faces import Face, regions
from unshade.inversion.decomposition import Layers, Problem
from unshade.inversion.settings import Settings
from unshade.photo import Photo
from unshade.view import chain, cut, grid, view, warp

FEATURES = ("nose", "brows", "eyes", "mouth", "glasses")
_SURE = 0.01  # how near to 0 or 1 a first mask may be; any nearer and it could not move


class Crop:
    """`start` is the correction to improve on; its view is also where the result is drawn."""

    def __init__(
        self,
        photo: Photo,
        face: Face,
        start: Correction,
        mask: np.ndarray | None,
        settings: Settings,
    ) -> None:
        self.settings, size = settings, settings.size
        self.start, self.view = start, view(photo, face.alignment(size), (size, size))
        self.parts = regions(face, self.view)
        self.hint = None if mask is None else self.view.sample(mask)
        self._to_start = chain(cv2.invertAffineTransform(start.view.to_photo), self.view.to_photo)
        # An ellipse keeps the head and neck, and leaves out the clothes that no prior could match.
        offset = self.view.locate(face.centre[None])[0] - grid(np.eye(2, 3), self.view.size)
        radii = np.array([1.25, 1.65]) * face.radius / np.linalg.norm(self.view.to_photo[:, 0])
        ellipse = ((1.15 - np.linalg.norm(offset / radii, axis=2)) / 0.3).clip(0, 1)
        self.head = np.maximum(self.parts["person"] * ellipse, self.parts["face"]).astype("f")

    def pull(self, picture: np.ndarray) -> np.ndarray:
        """A picture (0..1) of the start's view, in this crop."""
        return cut(np.rint(picture * 65535).astype(np.uint16), self._to_start, self.view.size)

    def push(self, picture: np.ndarray) -> np.ndarray:
        """A picture of this crop in the start's view, and 0 outside the crop."""
        return warp(picture, cv2.invertAffineTransform(self._to_start), self.start.view.size)

    def problem(self, device: torch.device) -> Problem:
        def tensor(picture: np.ndarray) -> Tensor:
            return torch.tensor(np.atleast_3d(picture).transpose(2, 0, 1)[None]).float().to(device)

        start = self.start
        marked = start.alpha is not None
        photo = self.pull(start.view.pixels)
        if start.alpha is None:
            clean = self.pull(start.clean)
            colour, lit = _first_shadow(photo, clean, self.head)
        else:
            before = start.view.pixels
            clean = self.pull(before + start.alpha[..., None] * (start.clean - before))
            colour, lit = _first_mark(photo, clean)
        if not self.settings.from_fast:
            lit = np.full_like(lit, self.settings.first_lit)
        first = Layers(
            *map(tensor, (clean, colour[None, None], lit.clip(_SURE, 1 - _SURE))), marked
        )
        return Problem(
            # A shadow is drawn anew, so that only the optimiser's changes reach the result.
            photo=tensor(photo) if marked or start.is_empty else first.compose(),
            region=tensor(np.maximum(self.parts["face"], self.settings.surround * self.head)),
            features=tuple(tensor(self.parts[name]) for name in FEATURES if self.parts[name].any()),
            start=first,
        )


def picture(tensor: Tensor) -> np.ndarray:
    """1xCxHxW on any device, as HxWxC."""
    return np.ascontiguousarray(tensor[0].movedim(0, 2).numpy(force=True))


def _first_shadow(
    photo: np.ndarray, clean: np.ndarray, head: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the mask that come nearest to turning `clean` into `photo`."""
    shade = np.exp(-log_gain(photo, clean))
    depth = (1 - shade.mean(axis=2)).clip(0)
    weight = (depth * head)[..., None] ** 2
    colour = ((shade * weight).sum((0, 1)) + 0.5) / (weight.sum() + 1)  # 0.5 with no evidence
    colour = 1 - (1 - colour) * max(1.15, 0.5 / (1 - colour.mean()))  # leaves room to go deeper
    return colour.clip(0.05, 1), 1 - depth / (1 - colour.mean())


def _first_mark(photo: np.ndarray, clean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    change = np.linalg.norm(photo - clean, axis=2)
    weight = change[..., None] ** 4
    colour = ((photo * weight).sum((0, 1)) + 1e-6 * 0.2) / (weight.sum() + 1e-6)
    towards = colour - clean
    return colour, 1 - ((photo - clean) * towards).sum(2) / ((towards**2).sum(2) + 1e-3)
