"""The masks that users paint: loose outlines, dabs, boxes and scribbles."""

import math

import torch
from torch import Tensor

from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.batches import Batch
from unshade.training.synthesis.filters import wide_blur


def brushed(random: BatchRandom, batch: Batch, share: float) -> Batch:
    """Gives this share of the pictures a mask, under which their errors count for more."""
    change = (batch.clean - batch.photo).abs().mean(1, keepdim=True)
    painted = random.either(0.5, _outline(random, batch.mask), _dab(random, change))
    masked = random.chance(share)
    painted = random.either(0.06, 1, painted) * masked
    # Where the truth may hold a real shadow, it must not teach that a brushed shadow stays.
    weight = torch.lerp(batch.weight * (1 - 0.5 * masked), 2 * batch.weight**4, painted)
    return batch._replace(
        hint=torch.cat([painted, batch.hint[:, 1:]], 1),
        weight=weight,
        need=batch.need.masked_fill(masked.flatten() > 0, math.nan),
    )


def _outline(random: BatchRandom, mask: Tensor) -> Tensor:
    spread = wide_blur(mask, random.uniform(3, 20)) * (0.6 * random.field(8)).exp()
    return (spread > random.log_uniform(0.03, 0.4)).float()


def _dab(random: BatchRandom, change: Tensor) -> Tensor:
    """A disc, an oval, a stroke or a box, about a point where the change is plain."""
    radius = random.log_uniform(0.14, 0.8) * random.either(0.5, 1, random.normal(0.45, 2).exp())
    box = random.chance(0.15)
    angle = random.uniform(0, math.pi) * (1 - box)
    offset = random.place(1 / radius, angle, origin=random.point(change.square()))
    distance = torch.lerp(
        offset.square().sum(1, keepdim=True).sqrt(), offset.abs().amax(1, keepdim=True), box
    )
    return (distance + 0.25 * random.field(7) * random.chance(0.3) < 1).float()
