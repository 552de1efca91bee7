"""What a camera does to light: white balance, tone curve, sharpening, noise and JPEG."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.synthesis.dice import Dice, blur


class Batch(NamedTuple):
    photo: Tensor  # N x 3 x H x W, sRGB in 0..1
    hint: Tensor
    clean: Tensor
    mask: Tensor  # 1 where the photo is spoiled
    soften: Tensor | None = None  # the log gain that would lift the subject's own shading


def to_light(picture: Tensor) -> Tensor:
    return torch.where(
        picture > 0.04045, ((picture.clamp(0) + 0.055) / 1.055) ** 2.4, picture / 12.92
    )


def to_srgb(light: Tensor) -> Tensor:
    light = light.clamp(0, 1)
    return torch.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, light * 12.92)


def grey(picture: Tensor) -> Tensor:
    return picture.mean(1, keepdim=True)


def tone_curve(dice: Dice, amount: Tensor) -> Callable[[Tensor], Tensor]:
    """A random way from linear light to sRGB; the standard one where `amount` is 0."""
    warmth = dice.normal(0.17) * dice.rgb(1, 0, -1.3)
    balance = (amount * (warmth + dice.normal(0.04, 3))).exp()
    shoulder = amount * dice.either(0.8, dice.uniform(0, 3), 0)
    keeps_hue = dice.uniform(-0.3, 1.3).clamp(0, 1)
    vivid = amount * dice.either(0.5, dice.uniform(0, 0.3), 0)
    contrast = 1 + amount * dice.uniform(-0.15, 0.35)
    flare = amount * dice.either(0.5, dice.uniform(-0.003, 0.012), 0)
    saturation = (1 + amount * dice.uniform(-0.25, 0.3)) * dice.chance(0.97)

    def develop(light: Tensor) -> Tensor:
        light = light * balance
        light = light + vivid * (light - grey(light))  # the colour matrix
        light = 0.3 * ((light + flare).clamp(1e-6) / 0.3) ** contrast
        level = torch.lerp(light, light.amax(1, keepdim=True), keeps_hue)
        picture = to_srgb(light * (1 + 0.3 * shoulder) / (1 + shoulder * level))
        return torch.lerp(grey(picture), picture, saturation).clamp(0, 1)

    return develop


def capture(dice: Dice, spoiled: Tensor, clean: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Both pictures through one lens and sensor. Outside the mask the truth is the photo itself."""
    radius = dice.uniform(0.6, 1.6)
    sharpen = dice.either(0.45, dice.uniform(0, 0.9), dice.either(0.25, dice.uniform(-1, 0), 0))
    grain = dice.field(dice.size) + 0.7 * dice.field(dice.size // 2, 3)
    noise = grain * dice.log_uniform(0.001, 0.016) * dice.chance(0.55)
    spoiled, clean = (x + sharpen * (x - blur(x, radius, 4)) + noise for x in (spoiled, clean))
    spoiled = spoiled.clamp(0, 1)
    spoiled = dice.either(0.35, _jpeg(spoiled, dice.log_uniform(0.06, 0.7)), spoiled)
    photo = (spoiled.clamp(0, 1) * 255).round() / 255
    return photo, torch.lerp(photo, clean.clamp(0, 1), mask)


def differing(spoiled: Tensor, clean: Tensor, by: float) -> Tensor:
    """1 where the pictures differ, and for a pixel around."""
    return F.max_pool2d(((spoiled - clean).abs().amax(1, keepdim=True) > by).float(), 3, 1, 1)


def rough_outline(dice: Dice, mask: Tensor) -> Tensor:
    """What a user might brush over a mask; empty for most pictures."""
    small = blur(F.max_pool2d(mask, 4), dice.uniform(0.5, 5), 10)
    brushed = F.interpolate(small, dice.size, mode="bilinear") * (0.6 * dice.field(8)).exp()
    return (brushed > dice.uniform(0.03, 0.25)) * dice.chance(0.2)


def _jpeg(picture: Tensor, coarseness: Tensor) -> Tensor:
    """Quantised 8 x 8 cosine blocks, with colour at half size. Coarseness 1 is near quality 50."""
    luma = 0.299 * picture[:, :1] + 0.587 * picture[:, 1:2] + 0.114 * picture[:, 2:]
    chroma = F.avg_pool2d(picture[:, ::2] - luma, 2)
    luma = _quantise(luma, coarseness)
    red, blue = F.interpolate(
        _quantise(chroma, 2 * coarseness), scale_factor=2, mode="bilinear"
    ).split(1, 1)
    return luma + torch.cat([red, -0.509 * red - 0.194 * blue, blue], 1)


def _quantise(planes: Tensor, coarseness: Tensor) -> Tensor:
    basis, steps = _cosines(planes.device)
    blocks = F.pixel_unshuffle(planes, 8)
    spectrum = F.conv2d(blocks.reshape(-1, 64, *blocks.shape[2:]), basis)
    step = steps * coarseness.expand(-1, planes.shape[1], 1, 1).reshape(-1, 1, 1, 1)
    rounded = F.conv2d((spectrum / step).round() * step, basis.transpose(0, 1))
    return F.pixel_shuffle(rounded.reshape(blocks.shape), 8)


@functools.cache
def _cosines(device: torch.device) -> tuple[Tensor, Tensor]:
    index = torch.arange(8.0, device=device)
    line = F.normalize(torch.cos(math.pi * index[:, None] * (index + 0.5) / 8), dim=1)
    steps = (10 + 7 * (index[:, None] + index)) / 255
    return torch.kron(line, line).view(64, 64, 1, 1), steps.view(1, 64, 1, 1)
