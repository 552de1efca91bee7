"""The invert method: from a face in a photo to its layers, and from those to a correction."""

import dataclasses
import threading
from pathlib import Path

import numpy as np

from unshade.errors import NoFaceError
from unshade.faces import Face
from unshade.inversion.crop import Crop
from unshade.inversion.finish import unmark, unshadow
from unshade.inversion.mobile_stylegan import MobileStyleGan
from unshade.inversion.optimiser import Optimiser, Progress
from unshade.inversion.prior import Prior
from unshade.inversion.settings import Settings, preset_settings
from unshade.inversion.sketch import Sketch
from unshade.inversion.stylegan2 import StyleGan2
from unshade.models.devices import torch_device
from unshade.models.perceptual import Lpips
from unshade.options import Preset, Task
from unshade.photo import Photo
from unshade.render.correction import Correction, gained, log_gain, relight
from unshade.tasks.fast import FastMethod


class InvertMethod:
    """`preset` is a preset's name, or settings of your own."""

    def __init__(
        self,
        task: Task,
        *,
        preset: Preset | Settings = "default",
        prior: Path | None = None,
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        self.task, self.device, self.seed = task, torch_device(device), seed % 2**64
        self.settings = preset if isinstance(preset, Settings) else preset_settings(preset, task)
        self.prior = _prior(prior, self.settings, self.seed).to(self.device)
        perceptual = any(stage.lpips or stage.features for stage in self.settings.stages)
        self.lpips = Lpips().to(self.device) if perceptual else None
        self.fast = FastMethod(task)
        self._turn = threading.Lock()  # one face already fills the processor, and much memory

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        soften: float = 0.0,
        progress: Progress = lambda stage, done: None,
    ) -> Correction:
        if face is None:
            raise NoFaceError("the invert method needs a face")
        fast = self.fast.correct(photo, face, mask=mask)
        if not self.settings.from_fast:
            nothing = fast.scaled(np.zeros_like(fast.view.inside))
            correction = self._improve(Crop(photo, face, nothing, mask, self.settings), progress)
        elif fast.is_empty and (mask is None or self.task == "portrait"):
            correction = fast  # the optimiser works only where it is shown a shadow or a mark
        else:
            correction = self._improve(Crop(photo, face, fast, mask, self.settings), progress)
        correction = dataclasses.replace(correction, score=fast.score)
        if not soften:
            return correction
        softer = self.fast.correct(photo, face, mask=mask, soften=soften)
        clean = gained(correction.clean, np.exp(log_gain(fast.clean, softer.clean)))
        return relight(correction.view, clean, correction.layers, fast.score)

    def _improve(self, crop: Crop, progress: Progress) -> Correction:
        if not crop.parts["face"].any():
            raise NoFaceError("the face lies outside the photo")
        problem = crop.problem(self.device)
        with self._turn:
            optimiser = Optimiser(problem, self.settings, self.prior, self.lpips, self.seed)
            layers = optimiser.run(progress)
        return (unmark if layers.marked else unshadow)(crop, problem.start, layers)


def _prior(path: Path | None, settings: Settings, seed: int) -> Prior:
    prior = StyleGan2.load(path) if path else Sketch(MobileStyleGan.load())
    if not settings.pretrained:
        prior.forget(seed)
    return prior
