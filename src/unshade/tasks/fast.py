"""The fast method: one pass of a small network, without torch."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from unshade.errors import ModelError
from unshade.faces import Face
from unshade.models.network import Network
from unshade.models.network_file import shipped
from unshade.options import Task
from unshade.photo import Photo
from unshade.render.correction import Correction
from unshade.tasks import marks, portrait, scene


class FastMethod:
    def __init__(self, task: Task, model: Path | None = None, device: str = "cpu") -> None:
        self.task = task
        path = Path(model) if model else shipped(task)
        self.network = Network(path, device)
        if task not in (tasks := self.network.card.tasks):
            raise ModelError(f"{path} is a model for {' and '.join(tasks)}, not {task}")

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        soften: float = 0.0,
        progress: Callable[[str, float], None] | None = None,
    ) -> Correction:
        if self.task in ("tattoo", "watermark"):
            return marks.remove(self.network, self.task, photo, face, mask)
        if face:
            return portrait.from_head(self.network, photo, face, soften, asked=mask is not None)
        return scene.from_scene(self.network, photo, mask)
