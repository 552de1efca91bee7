"""Heads with tattoos and watermarks. The hint's second plane says which of the two must go."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.faces.face import HEAD
from unshade.training.pack import MARGIN, Pack
from unshade.training.synthesis import camera
from unshade.training.synthesis.camera import Batch
from unshade.training.synthesis.designs import Designer
from unshade.training.synthesis.dice import Dice, blur, draw, look
from unshade.training.synthesis.heads import Head, Heads

SCALE = 512  # pixels across a head's crop; training sees a part of it


class Marks:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        self.heads = Heads(pack, 608, device)
        designer = Designer(
            [pack.files[name] for name in pack.names("fonts")], np.random.default_rng(seed)
        )
        self.tattoos = torch.from_numpy(designer.tattoos(variety // 2)).to(device)
        self.watermarks = torch.from_numpy(designer.watermarks(variety // 3)).to(device)

    def __call__(self, dice: Dice) -> Batch:
        enlarged = dice.either(0.6, dice.uniform(0.85, 1.2), dice.uniform(0.5, 1.4))
        zoom = HEAD / MARGIN * dice.size / SCALE / enlarged
        shift = dice.uniform(-1, 1, 2) * (1 - zoom).clamp(0) * dice.uniform(0.3, 1.1)
        head = self.heads.draw(dice, dice.place(zoom * dice.mirror(), dice.normal(0.2), shift))
        light = (
            head.light * _moles(dice, head.skin) * (0.25 * dice.field(3) * dice.chance(0.3)).exp()
        )
        clean = camera.tone_curve(dice, dice.chance(0.5))(light)

        watermarking, marked = dice.chance(0.62), dice.chance(0.9)
        ink, coloured = self._tattoo(dice, head, enlarged)
        cover, paint = self._watermark(dice)
        # Each task meets the other's marks where they can be told apart, and must leave them.
        kept_ink = watermarking * coloured * dice.chance(0.3)
        kept_cover = (1 - watermarking) * (paint.amin((1, 2, 3), True) > 0.8) * dice.chance(0.15)
        spoiled = clean * (1 + (ink - 1) * (kept_ink + (1 - watermarking) * marked))
        spoiled = torch.lerp(spoiled, paint, cover * (kept_cover + watermarking * marked))
        clean = torch.lerp(clean * (1 + (ink - 1) * kept_ink), paint, cover * kept_cover)

        mask = F.max_pool2d(camera.differing(spoiled, clean, 0.015), 3, 1, 1) * head.inside
        photo, clean = camera.capture(dice, spoiled, clean, mask)
        hint = torch.cat([camera.rough_outline(dice, mask), watermarking.expand_as(mask)], 1)
        return Batch(photo * head.inside, hint, clean * head.inside, mask)

    def _tattoo(self, dice: Dice, head: Head, enlarged: Tensor) -> tuple[Tensor, Tensor]:
        """What the skin is multiplied by, and whether the ink has colour."""
        cover = torch.zeros_like(head.skin)
        spots = F.avg_pool2d(head.skin * head.inside, 8).flatten(1) ** 4 + 1e-9
        places = F.avg_pool2d(dice.coordinates(), 8).flatten(2)[0].T
        bend = dice.normal(0.2, 2) * (head.height - 0.6)
        for likely in (1, 0.65, 0.4):
            scale = dice.size / (dice.log_uniform(36, 240) * enlarged)
            angle = dice.either(0.6, dice.normal(0.3), dice.uniform(0, 2 * math.pi))
            where = dice.place(scale, angle, origin=places[draw(spots)][..., None, None] + bend)
            design = _shrunk(dice.pick(self.tattoos), where, scale, dice.size)
            cover = torch.maximum(cover, design * dice.chance(likely))
        cover = blur(cover, dice.log_uniform(0.3, 1.4), 3)
        cover = cover * dice.either(0.5, head.skin, torch.maximum(head.skin, _filled(head)))
        uneven = 1 - dice.uniform(0, 0.5) * dice.chance(0.5) * dice.field(24).sigmoid()
        cover = (
            (cover * dice.uniform(1, 1.5)).clamp(max=1)
            * uneven
            * dice.uniform(0.45, 1.15).clamp(max=1)
        )
        black = dice.uniform(0.04, 0.35) * (1 + dice.uniform(0, 0.7) * dice.rgb(-0.3, 0.2, 0.7))
        hue = (dice.normal(1.5, 3) + dice.field(8, 3) * dice.chance(0.5) - 0.5).sigmoid()
        coloured = dice.chance(0.4)
        return 1 + cover * (torch.lerp(black.expand_as(hue), hue, coloured) - 1), coloured

    def _watermark(self, dice: Dice) -> tuple[Tensor, Tensor]:
        """Opacity and colour."""
        tiled = dice.chance(0.45)
        width = torch.lerp(dice.log_uniform(90, 620), dice.log_uniform(60, 300), tiled)
        scale = dice.size / width
        angle = dice.either(
            0.3, 0, dice.either(0.6, dice.normal(0.55), dice.uniform(0, 2 * math.pi))
        )
        x, y = dice.place(scale, angle, origin=dice.uniform(-0.6, 0.6, 2)).split(1, 1)
        across, down = dice.uniform(2, 3.4), dice.uniform(0.8, 3)
        staggered = x + (y / down).round() * across * dice.either(0.6, 0.5, 0)
        repeated = torch.cat(
            [staggered - across * (staggered / across).round(), y - down * (y / down).round()], 1
        )
        where = torch.lerp(torch.cat([x, y], 1), repeated, tiled)
        design = _shrunk(dice.pick(self.watermarks), where, scale, dice.size)
        light = dice.either(0.7, 1, dice.uniform(0.65, 1))
        colour = dice.either(
            0.33, dice.normal(2, 3).sigmoid(), dice.either(0.62, light, dice.uniform(0, 0.75) ** 3)
        )
        # An outline or a drop shadow, in the opposite tone.
        rim = dice.either(
            0.5,
            F.max_pool2d(design, 3, 1, 1),
            blur(design.roll((2, 2), (2, 3)), dice.uniform(0.3, 2), 4),
        )
        cover = torch.maximum(design, rim * dice.uniform(0.4, 1) * dice.chance(0.2))
        paint = torch.lerp((camera.grey(colour) < 0.5).float(), colour, design / cover.clamp(1e-4))
        paint = torch.where(cover > 0, paint, colour)
        return cover * dice.either(
            0.7, dice.uniform(0.13, 0.7), dice.uniform(0.6, 1.2).clamp(max=1)
        ), paint


def _shrunk(design: Tensor, where: Tensor, scale: Tensor, size: int) -> Tensor:
    """A design at its place, blurred first by as much as it shrinks."""
    step = scale * design.shape[-1] / size
    return look(blur(design, 0.35 * step.clamp(0.5), 8), where)


def _filled(head: Head) -> Tensor:
    """The skin with the eyes, brows and mouth closed over."""
    small = F.avg_pool2d(head.skin, 4)
    closed = -F.max_pool2d(-F.max_pool2d(small, 17, 1, 8), 17, 1, 8)
    return F.interpolate(closed, scale_factor=4, mode="bilinear") * head.person


def _moles(dice: Dice, skin: Tensor) -> Tensor:
    """Moles and freckles, as a factor on the light: they must stay."""
    sigma = dice.uniform(0.9, 3)
    seeds = (torch.rand_like(skin) < dice.log_uniform(2e-5, 2e-4)) * torch.rand_like(skin)
    moles = (
        (blur(seeds, sigma, 8) * 18 * sigma**2).clamp(max=1)
        * dice.uniform(0.5, 2)
        * dice.chance(0.35)
    )
    freckles = (dice.field(dice.size // 3) - 0.6).clamp(0) * dice.field(5).clamp(0, 1)
    freckles = freckles * dice.uniform(0.1, 0.6) * dice.chance(0.15)
    return (-(moles + freckles) * skin * dice.rgb(0.75, 1, 1.15)).exp()
