"""Random numbers, fields and placements, one for each picture of a batch."""

import functools
import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

Number = float | Tensor


@dataclass(frozen=True)
class BatchRandom:
    """Numbers come as N x channels x 1 x 1, so that they broadcast over pictures."""

    count: int
    size: int
    device: torch.device

    def uniform(self, low: Number, high: Number, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.count, channels, 1, 1, device=self.device)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, deviation: Number, channels: int = 1) -> Tensor:
        return deviation * torch.randn(self.count, channels, 1, 1, device=self.device)

    def chance(self, probability: float) -> Tensor:
        return (self.uniform(0, 1) < probability).float()

    def either(self, probability: float, first: Number, second: Number) -> Tensor:
        return second + self.chance(probability) * (first - second)

    def rgb(self, red: float, green: float, blue: float) -> Tensor:
        return _constant((red, green, blue), self.device)

    def down(self) -> Tensor:
        """The unit vector that points down a picture, as x and y."""
        return _constant((0.0, 1.0), self.device)

    def field(self, cells: int, channels: int = 1) -> Tensor:
        """Smooth noise of deviation about 1, with this many cells across."""
        noise = torch.randn(self.count, channels, cells, cells, device=self.device)
        if cells < 16:  # bicubic is smooth but slow, so it only goes part of the way
            noise = F.interpolate(noise, 48, mode="bicubic")
        return F.interpolate(noise, self.size, mode="bilinear")

    def coordinates(self) -> Tensor:
        """1 x 2 x size x size: x and y from -1 to 1."""
        return _coordinates(self.size, self.device)

    def place(self, scale: Number, angle: Tensor, shift: Number = 0, origin: Number = 0) -> Tensor:
        """Where each pixel looks in a source: about `origin`, turned, scaled, then shifted."""
        x, y = (self.coordinates() - origin).split(1, 1)
        cos, sin = angle.cos(), angle.sin()
        return torch.cat([cos * x - sin * y, sin * x + cos * y], 1) * scale + shift

    def mirror(self) -> Tensor:
        """A scale that flips half of the pictures."""
        return torch.cat([self.either(0.5, -1, 1), self.chance(1)], 1)

    def pick(self, bank: Tensor, weights: Tensor | None = None) -> Tensor:
        """Random members of a uint8 bank, as floats in 0..1."""
        return bank[self.indices(len(bank), weights)] / 255

    def point(self, weights: Tensor) -> Tensor:
        """A place in each picture, N x 2 x 1 x 1, in proportion to an N x 1 x H x W map."""
        places = F.avg_pool2d(self.coordinates(), 4).flatten(2)[0].T
        return places[draw(F.avg_pool2d(weights, 4).flatten(1) + 1e-9)][..., None, None]

    def indices(self, length: int, weights: Tensor | None = None) -> Tensor:
        if weights is None:
            return torch.randint(length, (self.count,), device=self.device)
        return draw(weights.expand(self.count, -1))


def draw(weights: Tensor) -> Tensor:
    """One index for each row, in proportion to its weight, without waiting for the device."""
    return (weights / torch.empty_like(weights).exponential_()).argmax(1)


@functools.cache
def _constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    return torch.tensor(values, device=device).view(1, -1, 1, 1)


@functools.cache
def _coordinates(size: int, device: torch.device) -> Tensor:
    line = (torch.arange(size, device=device) + 0.5) * 2 / size - 1
    return torch.stack(torch.meshgrid(line, line, indexing="xy"))[None]
