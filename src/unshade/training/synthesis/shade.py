"""Cast shadows: where an occluder's light is missing, and what light is left there."""

import math

import torch
from torch import Tensor

from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.camera import grey
from unshade.training.synthesis.filters import blur, look, mean_over


def silhouette(
    random: BatchRandom, silhouettes: Tensor, bend: Tensor, scale: tuple[float, float], area: Tensor
) -> Tensor:
    """An occluder's sharp outline, over a part of the area. `bend` displaces it, as relief does."""

    def occluder() -> Tensor:
        angle = random.either(0.25, random.normal(0.25), random.uniform(0, 2 * math.pi))
        stretch = random.log_uniform(*scale) * random.normal(0.17, 2).exp()
        where = random.place(stretch, angle, random.normal(0.2, 2), origin=bend)
        return look(random.pick(silhouettes), where, "border")

    hidden = torch.maximum(occluder(), occluder() * random.chance(0.27))
    # With no light left there is nothing to tell a shadow from a dim photo by.
    for least in (0.1, 0.04):
        share = mean_over(hidden, area)
        hidden = torch.lerp(occluder(), hidden, ((share > least) & (share < 0.85)).float())
    return hidden * (mean_over(hidden, area) < 0.85)


def in_sun(random: BatchRandom, hidden: Tensor) -> Tensor:
    """The share of the sun's disc that a silhouette hides, 0..1."""
    # The penumbra widens with the occluder's distance, which varies along it.
    near = random.either(0.8, random.log_uniform(0.45, 3.5), random.log_uniform(3, 9))
    far = (near * random.either(0.7, random.uniform(1, 3), 1)).clamp(max=12)
    profile = random.either(0.3, 2, random.uniform(1.7, 5))
    distance = (1.5 * random.field(3)).sigmoid()
    return torch.lerp(blur(hidden, near, 20, profile), blur(hidden, far, 26, profile), distance)


def fill_light(random: BatchRandom, level: Tensor, tint: Number = 1) -> Tensor:
    """Light in shadow over light in the sun, per channel: `level` is its log, and sky is blue."""
    sky = random.either(0.75, random.uniform(-0.15, 0.75), random.normal(0.08))
    colour = sky * (random.rgb(0, 0, 1) - random.uniform(0, 1) * random.rgb(1, 0, 0))
    colour = colour + random.normal(random.uniform(0.02, 0.1), 3)
    return (level + tint * colour * (-level / 1.2).clamp(max=1)).exp().clamp(max=0.9)


def relief(light: Tensor, sigma: Number, radius: int) -> Tensor:
    """Local log contrast, part of which is shading that changes when the light does."""
    level = grey(light).add(0.005).log()
    return (level - blur(level, sigma, radius)).clamp(-1, 1)
