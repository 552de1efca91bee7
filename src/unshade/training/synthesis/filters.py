"""Resampling and filtering of N x C x H x W pictures, with other settings for each picture."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.synthesis.batch_random import Number


def look(source: Tensor, where: Tensor, outside: str = "zeros") -> Tensor:
    """The source at N x 2 x H x W places, which run from -1 to 1 across it."""
    return F.grid_sample(source, where.permute(0, 2, 3, 1), "bilinear", outside, False)


def blur(x: Tensor, sigma: Number, radius: int, power: Number = 2.0) -> Tensor:
    """A power above 2 flattens the Gaussian kernel towards the sun's disc."""
    # Blocks of rows times a banded matrix: several times as fast as a convolution of few channels.
    block = math.gcd(16, *x.shape[2:])
    span = torch.arange(block + 2 * radius, device=x.device)
    taps = (span - radius - span[:block, None]).abs()
    band = (-0.5 * (taps / sigma) ** power).clamp(-30).exp()  # denormal numbers are slow
    band = band * (taps <= radius)
    band = (band / band.sum(-1, keepdim=True)).unsqueeze(-3)
    for _ in range(2):
        rows = F.pad(x, [0, 0, radius, radius], "replicate").unfold(2, len(span), block)
        x = (band @ rows.mT).flatten(2, 3).mT.contiguous()
    return x


def wide_blur(x: Tensor, sigma: Number) -> Tensor:
    """A blur of 3 to 25 pixels, made at a quarter of the size."""
    small = blur(F.avg_pool2d(x, 4), sigma / 4, 14)
    return F.interpolate(small, x.shape[2:], mode="bilinear")


def grow(x: Tensor) -> Tensor:
    """The greatest of each pixel and its eight neighbours; on a CPU, faster than max_pool2d."""
    x = F.pad(x, [1] * 4)
    x = x[..., 2:].maximum(x[..., 1:-1]).maximum(x[..., :-2])
    return x[:, :, 2:].maximum(x[:, :, 1:-1]).maximum(x[:, :, :-2])


def mean_over(x: Tensor, weight: Tensor) -> Tensor:
    return (x * weight).sum((2, 3), keepdim=True) / (weight.sum((2, 3), keepdim=True) + 1e-3)


def unit_length(vectors: Tensor) -> Tensor:
    return vectors * vectors.square().sum(1, keepdim=True).rsqrt()


def step(x: Tensor, width: Number) -> Tensor:
    """0 where x is negative and 1 where it is positive, with a ramp this wide between."""
    return (x / width + 0.5).clamp(0, 1)
