"""Chooses the tasks that a photo needs, and keeps them apart."""

from collections.abc import Mapping

import numpy as np

from unshade.faces import Face
from unshade.photo import Photo
from unshade.tasks.fast import FastMethod, Progress
from unshade.tasks.options import Options
from unshade.tasks.subjects import Corrections, Subject, correct_each


class AutoMethod:
    def __init__(self, methods: Mapping[str, FastMethod]) -> None:
        self.methods = methods

    def correct_all(
        self,
        photo: Photo,
        faces: list[Face],
        mask: np.ndarray | None,
        options: Options,
        progress: Progress | None,
    ) -> Corrections:
        if mask is not None and not mask.any():
            return []
        people = [Subject(mask, face, number) for number, face in enumerate(faces, 1)]
        found = correct_each(
            self.methods["portrait"], photo, people, faces, Options("portrait"), progress
        )
        scene = self.methods["scene"]
        return found + correct_each(scene, photo, [Subject(mask)], [], Options("scene"), None)
