"""The shipped networks: what each is for, its shape, and what it learns from."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from unshade.tasks.scene import GLANCE
from unshade.training.network import Shape
from unshade.training.pack import Pack
from unshade.training.synthesis import marks, portraits, scenes
from unshade.training.synthesis.batches import Synthesis


@dataclass(frozen=True)
class Recipe:
    tasks: tuple[str, ...]
    shape: Shape
    size: int  # of the working picture in use
    crops: tuple[int, ...]  # of the pictures in training, in turn
    scored_at: int  # the size at which its score is taken
    synthesis: Callable[[Pack, torch.device, int, int], Synthesis]


RECIPES = {
    "portrait": Recipe(
        ("portrait",), Shape(skin=True, score=True), 256, (256,), 256, portraits.Portraits
    ),
    "marks": Recipe(
        ("tattoo", "watermark"),
        Shape(attention=0, additive=True, hints=2, score=True),
        marks.SCALE,
        (256,),
        marks.SCALE,
        marks.Marks,
    ),
    "scene-synthetic": Recipe(
        ("scene",), Shape(score=True), 256, (256, GLANCE), GLANCE, scenes.Scenes
    ),
}
