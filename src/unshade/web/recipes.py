"""All that a job is asked to do to a photo."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from unshade.api import estimating
from unshade.api.result import Estimate
from unshade.options import Box, face_numbers
from unshade.photo import Photo, read_mask
from unshade.tasks.fast import Progress
from unshade.tasks.options import Options


@dataclass(frozen=True)
class Recipe:
    options: Options
    missed: tuple[Box, ...]  # round faces to add to those that are found
    stretch: bool  # the mask to the photo's size
    confine: bool  # the mask limits what is found without it, and insists on nothing
    mask: bytes | None = None

    @property
    def is_slow(self) -> bool:
        return self.options.method != "fast"

    @property
    def faces(self) -> set[int]:
        """Empty for all."""
        return set(face_numbers(self.options.faces))

    def covers(self, other: "Recipe") -> bool:
        """Whether it finds the same corrections as `other`, for those faces or for more."""
        enough = not self.faces or set() < other.faces <= self.faces
        return enough and self._essence == other._essence

    @property
    def _essence(self) -> object:
        mask = None if self.confine else self.mask
        return replace(self.options, faces=(), strength=1), self.missed, mask

    def mask_for(self, photo: Photo) -> np.ndarray | None:
        if not self.mask:
            return None
        if self.stretch:
            return cv2.resize(read_mask(self.mask), photo.pixels.shape[1::-1])
        return read_mask(self.mask, photo)

    def estimate(self, photo: Photo, progress: Progress) -> Estimate:
        mask = self.mask_for(photo)
        guide = None if self.confine else mask
        found = estimating.estimate(
            photo, self.options, mask=guide, missed=self.missed, progress=progress
        )
        return replace(found, within=mask) if self.confine else found
