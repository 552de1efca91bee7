"""MaskNet: a mask drawn by a small untrained network, which favours coherent regions."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

INPUTS = 8  # channels of noise


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        nn.BatchNorm2d(outputs, track_running_stats=False),
        nn.LeakyReLU(0.2, inplace=True),
    )


class MaskNet(nn.Module):
    """An encoder-decoder with skip connections, from fixed noise to logits (1x1xSIZExSIZE)."""

    def __init__(self, size: int, widths: tuple[int, ...], random: torch.Generator) -> None:
        super().__init__()
        pairs = list(itertools.pairwise((INPUTS, *widths)))
        self.down = nn.ModuleList(_convolution(fine, coarse, stride=2) for fine, coarse in pairs)
        self.up = nn.ModuleList(_convolution(fine + coarse, fine) for fine, coarse in pairs[:0:-1])
        self.last = nn.Conv2d(widths[0], 1, 3, padding=1)
        for weight in self.parameters():
            if weight.ndim == 4:
                nn.init.kaiming_uniform_(weight, 5**0.5, generator=random)
        for weight in self.last.parameters():
            nn.init.zeros_(weight)
        self.noise = nn.Buffer(torch.randn(1, size, size, INPUTS, generator=random).movedim(3, 1))

    def forward(self) -> Tensor:
        x = self.noise
        skips = [x := layer(x) for layer in self.down]
        for layer, skip in zip(self.up, skips[-2::-1], strict=True):
            x = layer(torch.cat([_double(x), skip], dim=1))
        return _double(self.last(x))


def _double(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")
