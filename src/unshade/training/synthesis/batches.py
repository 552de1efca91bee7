"""A batch of training pictures: made from a spoiled and a clean picture, and mixed from kinds."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from unshade.render.scores import plainness
from unshade.training.synthesis import camera
from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.filters import grow


class Batch(NamedTuple):
    photo: Tensor  # N x 3 x H x W, sRGB in 0..1
    clean: Tensor
    hint: Tensor  # the user's mask, then a plane for each task after the first
    mask: Tensor  # N x 1 x H x W: 1 where the photo is spoiled
    weight: Tensor  # of each pixel's error; low where the truth may hold a real shadow
    skin: Tensor
    need: Tensor  # N: the score to give, or NaN where it is unknown or a mask has settled it
    sun: Tensor  # N: how hard the light on the skin is, 0..1, or NaN where that is unknown
    hat: Tensor  # N: 1 if the subject wears one
    page: Tensor  # N: 1 for a photo of a page


Synthesis = Callable[[BatchRandom], Batch]
Parts = TypeVar("Parts", bound=tuple)  # a named tuple of tensors


def photographed(
    random: BatchRandom,
    spoiled: Tensor,
    clean: Tensor,
    *,
    inside: Number = 1,
    weight: Number = 1,
    skin: Number = 0,
    softest: float = 1.2,
    faintest: float = 0.006,
    salience: Number = 1,
) -> Batch:
    """Both pictures through one camera. Where they do not differ, the truth is the photo itself."""
    spoiled, clean = camera.lens(random, torch.cat([spoiled, clean], 1), softest).split(3, 1)
    change = (spoiled - clean).abs().amax(1, keepdim=True) * inside
    mask = grow((change > faintest).float()) * inside
    noise = camera.noise(random)
    photo = camera.stored(random, spoiled + noise) * inside
    clean = torch.lerp(photo, (clean + noise).clamp(0, 1), mask)
    nothing = torch.zeros_like(mask)
    need = plainness((change * salience).square().square().mean((1, 2, 3)))
    skin, unknown = nothing + skin * inside, torch.full_like(need, math.nan)
    return Batch(
        photo, clean, nothing, mask, nothing + weight, skin, need, unknown, 0 * need, 0 * need
    )


def mixed(
    random: BatchRandom, shares: Sequence[tuple[Callable[[BatchRandom], Parts], float]]
) -> Parts:
    """Pictures of each kind, in as near to these proportions as a batch allows."""
    edges = torch.tensor([0, *(share for _, share in shares)], dtype=torch.float64).cumsum(0)
    counts = (edges / edges[-1] * random.count + torch.rand(())).floor().diff().long().tolist()
    parts = [
        kind(dataclasses.replace(random, count=count))
        for (kind, _), count in zip(shares, counts, strict=True)
        if count
    ]
    return type(parts[0])(*(torch.cat(each) for each in zip(*parts, strict=True)))
