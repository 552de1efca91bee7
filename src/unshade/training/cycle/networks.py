"""The paper's generator and discriminator, and the compact preset's adder.

Every generator maps a picture (Nx3xHxW, sRGB 0..1) and a mask (Nx1xHxW, 0..1) to a picture.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# Table 1: the channels out of layers 1-8 and 9-15, and the layers with dropout.
DOWN = (64, 128, 256, 512, 512, 512, 512, 512)
UP = (512, 512, 512, 512, 256, 128, 64)
DROPOUT = range(4, 13)
UNNORMALISED = (1, 8)


class UNet(nn.Module):
    """The 16-layer generator of Table 1. H and W are multiples of 256; only the adder is masked."""

    def __init__(self, *, masked: bool) -> None:
        super().__init__()
        self.masked = masked
        self.down = nn.ModuleList(
            _layer(number, nn.Conv2d(*channels, 4, 2, 1, bias=False), nn.LeakyReLU(0.2))
            for number, channels in enumerate(pairwise((3 + masked, *DOWN)), 1)
        )
        joined = [DOWN[-1], *(up + skip for up, skip in zip(UP, DOWN[-2::-1], strict=True))]
        self.up = nn.ModuleList(
            _layer(number, nn.ConvTranspose2d(*channels, 4, 2, 1, bias=False), nn.ReLU())
            for number, channels in enumerate(zip(joined[:-1], UP, strict=True), 9)
        )
        self.last = nn.Sequential(
            nn.Upsample(scale_factor=2),
            nn.ZeroPad2d((1, 0, 1, 0)),
            nn.Conv2d(joined[-1], 3, 4, padding=1),
            nn.Tanh(),
        )
        self.apply(_initialise)

    def forward(self, picture: Tensor, mask: Tensor) -> Tensor:
        x = 2 * (torch.cat([picture, mask], 1) if self.masked else picture) - 1
        skips = []
        for layer in self.down:
            x = layer(x)
            skips.append(x)
        for layer, skip in zip(self.up, skips[-2::-1], strict=True):
            x = torch.cat([layer(x), skip], 1)
        return (self.last(x) + 1) / 2


class Shader(nn.Module):
    """The compact adder. It chooses the shadow's depth and tint, and darkens only under the mask.

    Having no way to draw fine detail, it cannot hide clues for the remover in the picture.
    A white mask darkens by a log gain of at least `faint`.
    """

    def __init__(self, faint: float) -> None:
        super().__init__()
        self.faint = faint
        self.depth = nn.Sequential(*_strided((4, 16, 32, 32)), nn.Conv2d(32, 4, 3, padding=1))

    def forward(self, clean: Tensor, mask: Tensor) -> Tensor:
        grey, tint = self.depth(2 * torch.cat([clean, mask], 1) - 1).tanh().split([1, 3], 1)
        depth = (self.faint + 0.6 * (1 + grey)) * (1 + 0.3 * (tint - tint.mean(1, keepdim=True)))
        depth = F.interpolate(depth, clean.shape[-2:], mode="bilinear")
        return clean * torch.exp(-mask * depth)


class Discriminator(nn.Module):
    """Scores each 16 px patch of a pair of pictures (Nx6xHxW): 1 for real, 0 for negative."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_strided((6, width, 2 * width, 4 * width, 8 * width), normalise=True),
            nn.ZeroPad2d((1, 0, 1, 0)),
            nn.Conv2d(8 * width, 1, 4, padding=1),
        )
        self.apply(_initialise)

    def forward(self, pair: Tensor) -> Tensor:
        return self.layers(2 * pair - 1)


def _layer(
    number: int, convolution: nn.Conv2d | nn.ConvTranspose2d, activation: nn.Module
) -> nn.Module:
    return nn.Sequential(
        convolution,
        nn.Identity() if number in UNNORMALISED else nn.InstanceNorm2d(convolution.out_channels),
        activation,
        nn.Dropout(0.5 if number in DROPOUT else 0),
    )


def _strided(channels: tuple[int, ...], *, normalise: bool = False) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise(channels):
        norm = nn.InstanceNorm2d(after) if normalise and layers else nn.Identity()
        layers += [nn.Conv2d(before, after, 4, 2, 1), norm, nn.LeakyReLU(0.2)]
    return layers


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, 0, 0.02)
