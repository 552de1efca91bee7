"""Resampling and filtering of N x C x H x W pictures, with other settings for each picture."""

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.synthesis.batch_random import Number


def look(source: Tensor, where: Tensor, outside: str = "zeros") -> Tensor:
    """The source at N x 2 x H x W places, which run from -1 to 1 across it."""
    return F.grid_sample(source, where.permute(0, 2, 3, 1), "bilinear", outside, False)


def blur(x: Tensor, sigma: Number, radius: int, power: Number = 2.0) -> Tensor:
    """A power above 2 flattens the Gaussian kernel towards the sun's disc."""
    count, channels, height, width = x.shape
    taps = torch.arange(-radius, radius + 1, device=x.device).abs()
    kernel = (-0.5 * (taps / sigma) ** power).clamp(-30).exp()  # denormal numbers are slow
    kernel = (kernel / kernel.sum(-1, keepdim=True)).expand(count, channels, 1, -1)
    kernel = kernel.reshape(count * channels, 1, 1, -1)
    planes = F.pad(x, [radius] * 4, "replicate").flatten(0, 1)[None]
    planes = F.conv2d(planes, kernel, groups=len(kernel))
    planes = F.conv2d(planes, kernel.reshape(len(kernel), 1, -1, 1), groups=len(kernel))
    return planes.reshape(count, channels, height, width)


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
