"""The fast method: a task's module and its small network, without torch."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np

from unshade.errors import ModelError
from unshade.faces import Face
from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction
from unshade.tasks.options import Options
from unshade.tasks.table import find_task

Progress: TypeAlias = Callable[[str, float], None]  # a stage's name, and the share done; may raise


class Method(Protocol):
    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        options: Options | None = None,
        progress: Progress | None = None,
    ) -> Correction:
        """The correction of one face, or of the frame. `mask` is H x W uint8, 255 where to fix."""


class FastMethod:
    def __init__(self, task: str, model: Path | None = None, device: str = "cpu") -> None:
        self.task = find_task(task)
        path = Path(model) if model else self.task.weights
        self.network = Network(path, device)
        if (needed := self.task.network_task) not in (tasks := self.network.card.tasks):
            raise ModelError(f"{path} is a model for {' and '.join(tasks)}, not {needed}")
        self._estimate = importlib.import_module(f"unshade.tasks.{self.task.module}").estimate

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        options: Options | None = None,
        progress: Progress | None = None,
    ) -> Correction:
        return self._estimate(self.network, photo, face, mask, options or Options(self.task.name))
