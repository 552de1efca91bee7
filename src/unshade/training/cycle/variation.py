"""Random variations on the compact adder's shadows.

The adder draws one kind of shadow, and a remover that sees no other learns to remove only that.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.cycle.data import turn
from unshade.training.cycle.masks import smoothed
from unshade.training.synthesis.batch_random import BatchRandom


@torch.no_grad()
def varied(clean: Tensor, added: Tensor) -> Tensor:
    """Each clean picture under its neighbour's shadow, at another depth, softness and tone."""
    random = BatchRandom(len(clean), clean.shape[-1], clean.device)
    depth = torch.log((clean + 1e-3) / (added + 1e-3)).mean(1, keepdim=True).clamp(min=0)
    # Found masks are smaller than the shadows they were found in, so some are joined in pairs.
    depth = torch.maximum(_neighbours(depth), depth * random.chance(0.4))
    depth = _softened(depth, random) * random.uniform(0.4, 2.2) * torch.exp(0.15 * random.field(3))
    # Without the sun, small relief casts no shadows of its own.
    flatter = torch.lerp(clean, smoothed(clean), (2 * depth).clamp(max=1) * random.uniform(0, 0.4))
    return _darkened(flatter, depth * _tint(random), random)


def _neighbours(depth: Tensor) -> Tensor:
    return turn(depth.roll(1, 0), int(torch.randint(4, ())))


def _tint(random: BatchRandom) -> Tensor:
    """From neutral to the blue of the sky.

    The adder's own tint takes up any difference in colour between the two sets of pictures.
    """
    blue = random.uniform(-0.05, 0.25) * random.rgb(1, 0.1, -1)
    return 1 + blue + random.uniform(-0.05, 0.05, channels=3)


def _softened(depth: Tensor, random: BatchRandom) -> Tensor:
    """A penumbra whose width changes along the edge."""
    softness = random.uniform(-0.6, 1.6) + 0.4 * random.field(2)
    wide = F.interpolate(smoothed(F.avg_pool2d(depth, 2)), depth.shape[-2:], mode="bilinear")
    depth = torch.lerp(depth, smoothed(depth), (2 * softness + 0.5).clamp(0, 1))
    return torch.lerp(depth, wide, (softness - 0.5).clamp(0, 1))


def _darkened(picture: Tensor, depth: Tensor, random: BatchRandom) -> Tensor:
    """Under a camera's tone curve, which spares the highlights and may crush the blacks."""
    shoulder, toe = random.uniform(0, 0.8), random.uniform(-0.02, 0.05)
    light = picture / (1 - shoulder * picture)
    light = ((light + toe) * torch.exp(-depth) - toe).clamp(min=0)
    return light / (1 + shoulder * light)
