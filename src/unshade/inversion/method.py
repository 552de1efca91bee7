"""The invert method: from a face in a photo to its layers, and from those to a correction."""

import dataclasses
import threading
from pathlib import Path

import numpy as np

from unshade.errors import NoFaceError
from unshade.faces import Face
from unshade.inversion.crop import Crop
from unshade.inversion.distilled import DistilledPrior
from unshade.inversion.mark_correction import mark_correction
from unshade.inversion.mobile_stylegan import MobileStyleGan
from unshade.inversion.optimiser import Optimiser
from unshade.inversion.prior import Prior
from unshade.inversion.settings import InversionSettings, preset_settings
from unshade.inversion.shadow_correction import shadow_correction
from unshade.inversion.strokes import stroke_correction
from unshade.inversion.stylegan2 import StyleGan2
from unshade.models.devices import torch_device
from unshade.models.perceptual import Lpips
from unshade.options import Preset
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, log_gain, relight, replace
from unshade.render.scores import THRESHOLD
from unshade.tasks import marks, portrait
from unshade.tasks.fast import FastMethod, Progress
from unshade.tasks.options import Options
from unshade.tasks.table import find_task

# Working pixels across a head, where no fast method chooses them.
_SHADOW_SIZE, _MARKS_SIZE = 256, 512


class InvertMethod:
    """`preset` is a preset's name, or settings of your own."""

    def __init__(
        self,
        task: str,
        *,
        preset: Preset | InversionSettings = "default",
        prior: Path | None = None,
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        self.task, self.device, self.seed = find_task(task), torch_device(device), seed % 2**64
        self.settings = (
            preset if isinstance(preset, InversionSettings) else preset_settings(preset, self.task)
        )
        self.prior = _prior(prior, self.settings, self.seed).to(self.device)
        perceptual = any(stage.lpips or stage.features for stage in self.settings.stages)
        self.lpips = Lpips().to(self.device) if perceptual else None
        self.fast = FastMethod(task) if self.settings.from_fast else None
        self._lock = threading.Lock()  # one face at a time: each takes every core, and much memory

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        options: Options | None = None,
        progress: Progress | None = None,
    ) -> Correction:
        if face is None:
            raise NoFaceError("the invert method needs a face")
        if self.fast is None:
            return self._alone(photo, face, mask, (options and options.soften) or 0, progress)
        correction = fast = self.fast.correct(photo, face, mask=mask)
        # The optimiser works only where it is shown a shadow or a mark.
        if not fast.is_empty or (mask is not None and self.task.removes_marks):
            correction = self._improve(Crop(photo, face, fast, mask, self.settings), progress)
            correction = dataclasses.replace(correction, score=fast.score)
        if not (options and options.soften):
            return correction
        softer = self.fast.correct(photo, face, mask=mask, options=options)
        clean = gained(correction.clean, np.exp(log_gain(fast.clean, softer.clean)))
        return relight(correction.view, clean, correction.layers, fast.score)

    def _alone(
        self,
        photo: Photo,
        face: Face,
        mask: np.ndarray | None,
        soften: float,
        progress: Progress | None,
    ) -> Correction:
        """With no network that has learnt from shadows or marks."""
        if self.task.removes_marks:
            seen = marks.working_view(photo, face, mask, _MARKS_SIZE, self.task.name)
            nothing = replace(seen, seen.pixels, np.zeros_like(seen.inside))
        else:
            seen = portrait.working_view(photo, face, _SHADOW_SIZE)
            nothing = relight(seen, seen.pixels)
        if mask is not None and not seen.sample(mask).any():
            return dataclasses.replace(nothing, score=0)  # the mask is on someone else
        correction = self._improve(Crop(photo, face, nothing, mask, self.settings), progress)
        if self.settings.cautious and mask is None and correction.score < THRESHOLD:
            correction = dataclasses.replace(
                nothing, layers=correction.layers, score=correction.score
            )
        return portrait.softened(correction, face, soften) if soften else correction

    def _improve(self, crop: Crop, progress: Progress | None) -> Correction:
        if not crop.parts["face"].any():
            raise NoFaceError("the face lies outside the photo")
        problem = crop.problem(self.device)
        with self._lock:
            optimiser = Optimiser(problem, self.settings, self.prior, self.lpips, self.seed)
            layers = optimiser.run(progress or (lambda stage, done: None))
        if not layers.marked:
            return shadow_correction(crop, problem.start, layers)
        if self.settings.posed:
            return stroke_correction(crop, layers)
        return mark_correction(crop, problem.start, layers)


def _prior(path: Path | None, settings: InversionSettings, seed: int) -> Prior:
    prior = StyleGan2.load(path) if path else DistilledPrior(MobileStyleGan.load())
    if not settings.pretrained:
        prior.forget(seed)
    return prior
