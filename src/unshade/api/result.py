"""What a method found in one photo, to be applied at any strength without running it again."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from unshade.faces import Face
from unshade.options import OPTIONS, as_path, check_type
from unshade.photo import Photo
from unshade.photo.pixels import bands, brightest
from unshade.render.correction import Correction
from unshade.render.layers import encode_layers, layer_outputs, layer_path
from unshade.render.relighting import PEDESTAL
from unshade.render.smoothing import grown
from unshade.storage.outputs import Origin
from unshade.tasks.subjects import Corrections, check_numbers


@dataclass(frozen=True)
class Estimate:
    """A photo and its corrections, as `unshade.estimate` gives them."""

    photo: Photo
    faces: Sequence[Face]  # all that were found, left to right
    corrections: Sequence[Correction]
    numbers: Sequence[int | None]  # for each correction, its face from 1, if it has one
    strength: float = 1.0
    within: np.ndarray | None = None  # the user's mask: H x W uint8
    mask_file: Path | None = None  # the mask's file, which no layer may replace

    @property
    def score(self) -> float:
        """How much the photo needs correcting, from 0 to 1: its highest correction's score."""
        return max((correction.score for correction in self.corrections), default=0.0)

    @property
    def tasks(self) -> tuple[str, ...]:
        """The tasks that found something to change, such as `("portrait", "scene")`."""
        return tuple(dict.fromkeys(each.task for _, each in self.changes))

    @property
    def findings(self) -> tuple[str, ...]:
        """What those tasks remove, in words, such as `("hard sun on a face",)`."""
        return tuple(dict.fromkeys(text for _, each in self.changes for text in each.findings))

    @functools.cached_property
    def changes(self) -> Corrections:
        """The corrections that change something within the mask, each with its face's number."""
        return [
            (number, each)
            for number, each in zip(self.numbers, self.corrections, strict=True)
            if not each.is_empty and (self.within is None or _reaches(each, self.within))
        ]

    def apply(self, strength: float | None = None) -> Photo:
        """The corrected photo at full size; the same object if no pixel changes."""
        strength = OPTIONS["strength"].check(self.strength if strength is None else strength)
        if not strength or not self.changes:
            return self.photo
        *others, last = self.tasks  # the frame's task comes last, and would be slowest to merge
        pixels = self.photo.pixels.copy()
        for correction in self._of(last):
            correction.apply(self.photo, pixels, strength)
        for task in others:
            self._merge(self._of(task), pixels, strength)
        if self.within is not None:
            _confine(pixels, self.photo.pixels, self.within)
        if all(np.array_equal(pixels[rows], self.photo.pixels[rows]) for rows in bands(pixels)):
            return self.photo
        return self.photo.with_pixels(pixels)

    def _of(self, task: str) -> list[Correction]:
        return [correction for _, correction in self.changes if correction.task == task]

    def _merge(self, corrections: list[Correction], pixels: np.ndarray, strength: float) -> None:
        """Add another task's corrections. Each pixel gets the larger change, and never both.

        To keep a gap between the tasks instead would leave a dark rim.
        """
        boxes = np.array([correction.reach(pixels.shape) for correction in corrections])
        box = np.s_[boxes[:, 1].min() : boxes[:, 3].max(), boxes[:, 0].min() : boxes[:, 2].max()]
        alone, original = np.empty_like(pixels), self.photo.pixels[box]
        alone[box] = original
        for correction in corrections:
            correction.apply(self.photo, alone, strength)
        for rows in bands(original):
            ours, theirs = pixels[box][rows], alone[box][rows]
            if (change := _distance(theirs, original[rows])).any():
                larger = change > _distance(ours, original[rows])
                cv2.copyTo(theirs, larger.view(np.uint8), ours)

    def mask(self) -> np.ndarray:
        """H x W uint8: 0 exactly where no pixel changes, and 255 from a change of one half."""
        return self._change(self.apply(self.strength or 1))

    def _change(self, result: Photo) -> np.ndarray:
        before, after = self.photo.pixels, result.pixels
        pedestal = PEDESTAL * np.iinfo(before.dtype).max
        mask = np.empty(before.shape[:2], np.uint8)
        for rows in bands(before):
            change = _distance(before[rows], after[rows])
            mask[rows] = np.ceil(
                change / (brightest(before[rows]) + np.float32(pedestal)) * 510
            ).clip(0, 255)
        return mask

    def only(self, faces: Iterable[int]) -> "Estimate":
        """The same estimate for these faces alone, counted from 1."""
        chosen = {None, *check_numbers(faces, len(self.faces))}
        kept = [index for index, number in enumerate(self.numbers) if number in chosen]
        return dataclasses.replace(
            self,
            corrections=[self.corrections[index] for index in kept],
            numbers=[self.numbers[index] for index in kept],
        )

    def layer_files(self, result: Photo) -> dict[str, bytes]:
        """The layers as PNG, by the end of each one's name. `result` is what `apply()` gave."""
        parts = list(zip(self.numbers, self.corrections, strict=True))
        return encode_layers(self._change(result) if self.strength else self.mask(), parts)

    def save_layers(self, folder: Path | str, stem: str, *, overwrite: bool = False) -> list[Path]:
        """Write the full-size mask, and each correction's layers with a side-by-side sheet.

        They replace the layers that this method wrote for the same photo, and with `overwrite`
        any of unshade's layers, but no other file.
        """
        prefix = as_path(folder, "the folder") / as_path(str(stem), "the stem")
        check_type("overwrite", overwrite, bool)
        encoded = self.layer_files(self.apply())
        files = {layer_path(prefix, end): data for end, data in encoded.items()}
        origin = Origin.of(self.photo.path, "layers")
        inputs = [path for path in (self.photo.path, self.mask_file) if path]
        outputs = layer_outputs(files, origin, inputs, overwrite, "overwrite=True")
        for output in outputs:
            output.check()
        for output in outputs:
            output.write(files[output.path])
        return list(files)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """H x W: the largest difference of any channel."""
    return brightest(cv2.absdiff(first, second).reshape(first.shape))


def _reaches(correction: Correction, mask: np.ndarray) -> bool:
    """Whether any of a correction, which spreads a little when it is enlarged, is in the mask."""
    return bool((grown(correction.changed, 5) * correction.view.sample(mask)).any())


def _confine(pixels: np.ndarray, original: np.ndarray, mask: np.ndarray) -> None:
    """Undo the change to `pixels` where the mask is black, and part of it where it is grey."""
    for rows in bands(pixels):
        if not mask[rows].any():
            pixels[rows] = original[rows]
            continue
        weight = mask[rows] / np.float32(255)
        change = pixels[rows].astype(np.float32) - original[rows]
        pixels[rows] = np.rint(original[rows] + change * weight[..., None])
