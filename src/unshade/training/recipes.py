"""The shipped networks: what each is for, its shape, and what it learns from."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from unshade.training.network import Shape
from unshade.training.pack import Pack
from unshade.training.synthesis import marks, portraits, scenes
from unshade.training.synthesis.batches import Synthesis


@dataclass(frozen=True, kw_only=True)
class Recipe:
    tasks: tuple[str, ...]
    shape: Shape
    synthesis: Callable[[Pack, torch.device, int, int], Synthesis]
    size: int = 256  # of the working picture in use
    crops: tuple[int, ...] = (256,)  # of the pictures in training, in turn
    scored_at: int = 256  # the size at which its score is taken
    prior: float  # the share of photos that its score is calibrated to expect a need in


RECIPES = {
    "portrait": Recipe(
        tasks=("portrait",),
        shape=Shape(skin=True, score=True, sun=True, hat=True),
        synthesis=portraits.Portraits,
        prior=0.54,  # real hat shadows score lower than the synthetic ones that calibrate it
    ),
    "marks": Recipe(
        tasks=("tattoo", "watermark"),
        shape=Shape(attention=0, additive=True, hints=2, score=True),
        synthesis=marks.Marks,
        size=marks.SCALE,
        scored_at=marks.SCALE,
        prior=1 / 3,
    ),
    "scene-synthetic": Recipe(
        tasks=("scene",),
        shape=Shape(score=True, page=True, glances=True),
        synthesis=scenes.Scenes,
        crops=(256, scenes.GLANCE),
        scored_at=scenes.GLANCE,
        prior=1 / 3,
    ),
}
