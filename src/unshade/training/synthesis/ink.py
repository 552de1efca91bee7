"""Tattoo ink and watermarks, as what they do to the picture beneath."""

import math

import torch
from torch import Tensor

from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.camera import grey
from unshade.training.synthesis.filters import blur, grow, look, wide_blur


def scattered(
    random: BatchRandom, designs: Tensor, area: Tensor, enlarged: Number, bend: Number = 0
) -> Tensor:
    """Up to three designs, each centred somewhere in the area: their cover, 0..1."""
    cover = torch.zeros_like(area)
    for likely in (1, 0.7, 0.5):
        scale = random.size / (random.log_uniform(36, 280) * enlarged)
        angle = random.either(0.6, random.normal(0.3), random.uniform(0, 2 * math.pi))
        where = random.place(scale, angle, origin=random.point(area**4) + bend)
        design = _shrunk(random.pick(designs), where, scale, random.size)
        cover = torch.maximum(cover, design * random.chance(likely))
    return cover


def shaded_drawing(random: BatchRandom, picture: Tensor) -> Tensor:
    """A patch of a photo as dark lines over grey washes, which is how realistic tattoos look."""
    level = grey(picture).sqrt()
    fine, broad = blur(level, random.uniform(0.6, 1.2), 3), wide_blur(level, random.uniform(3, 14))
    detail = broad - fine
    detail = detail / (detail.std((2, 3), keepdim=True) + 0.01)
    patch = (3 * (random.field(5) + random.uniform(-0.6, 1))).clamp(0, 1)
    return (detail * random.uniform(0.25, 0.6) + random.uniform(0, 0.45)).clamp(0, 1) * patch


def tattooed(random: BatchRandom, picture: Tensor, cover: Tensor, skin: Tensor) -> Tensor:
    """Ink spreads and fades with age, and black turns blue-green."""
    cover = (blur(cover, random.log_uniform(0.35, 1.8), 4) * random.uniform(1, 1.7)).clamp(max=1)
    wash = wide_blur(cover, random.uniform(3, 8)) * random.field(12).sigmoid()
    cover = torch.maximum(cover, (wash * random.either(0.45, 2, 0)).clamp(max=0.65))
    uneven = 1 - random.uniform(0, 0.6) * random.chance(0.6) * random.field(24).sigmoid()
    cover = cover * uneven * random.uniform(0.45, 1.15).clamp(max=1)
    tint = random.uniform(0, 0.5) * random.rgb(-0.45, 0.2, 0.5) + random.normal(0.05, 3)
    black = random.uniform(0.06, 0.55) * (1 + tint)
    hue = (random.normal(1.5, 3) + random.field(8, 3) * random.chance(0.5) - 0.5).sigmoid()
    coloured = random.either(0.15, 1, (4 * random.field(7) - 3).clamp(0, 1) * random.chance(0.25))
    # Ink lies above the blood that reddens skin, so it is greyer than a filter would be.
    beneath = torch.lerp(picture, grey(picture), random.uniform(0, 1.2).clamp(max=1))
    return torch.lerp(picture, beneath * torch.lerp(black, hue, coloured), cover * skin)


def watermark(random: BatchRandom, designs: Tensor) -> tuple[Tensor, Tensor]:
    """Opacity and colour."""
    tiled = random.chance(0.45)
    width = torch.lerp(random.log_uniform(90, 620), random.log_uniform(60, 300), tiled)
    scale = random.size / width
    angle = random.either(0.6, random.normal(0.55), random.uniform(0, 2 * math.pi))
    angle = angle * random.chance(0.7)
    x, y = random.place(scale, angle, origin=random.uniform(-0.6, 0.6, 2)).split(1, 1)
    across, down = random.uniform(2, 3.4), random.uniform(0.8, 3)
    staggered = x + (y / down).round() * across * random.either(0.6, 0.5, 0)
    repeated = [staggered - across * (staggered / across).round(), y - down * (y / down).round()]
    where = torch.lerp(torch.cat([x, y], 1), torch.cat(repeated, 1), tiled)
    design = _shrunk(random.pick(designs), where, scale, random.size)
    light = random.either(0.7, 1, random.uniform(0.65, 1))
    neutral = random.either(0.62, light, random.uniform(0, 0.75) ** 3)
    colour = random.either(0.33, random.normal(2, 3).sigmoid(), neutral)
    # An outline or a drop shadow, in the opposite tone.
    dropped = blur(design.roll((2, 2), (2, 3)), random.uniform(0.3, 2), 4)
    rim = random.either(0.5, grow(design), dropped) * random.uniform(0.4, 1) * random.chance(0.2)
    cover = torch.maximum(design, rim)
    paint = torch.lerp((grey(colour) < 0.5).float(), colour, (design + 1e-4) / (cover + 1e-4))
    opacity = random.either(0.7, random.uniform(0.13, 0.7), random.uniform(0.6, 1.2).clamp(max=1))
    return cover * opacity, paint


def _shrunk(design: Tensor, where: Tensor, scale: Tensor, size: int) -> Tensor:
    """A design at its place, blurred first by as much as it shrinks."""
    step = scale * design.shape[-1] / size
    return look(blur(design, 0.35 * step.clamp(0.5), 6), where)
