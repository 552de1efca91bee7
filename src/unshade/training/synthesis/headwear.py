"""Hats, sunglasses and beards: dark things on a head that are not shadows, and a hat's shadow."""

import torch
from torch import Tensor

from unshade.training.pack import Pack
from unshade.training.synthesis.batch_random import BatchRandom, draw
from unshade.training.synthesis.camera import grey, to_light
from unshade.training.synthesis.filters import blur, look, mean_over, step, wide_blur
from unshade.training.synthesis.heads import BROWS, EYES, MOUTH, Head, Heads


class Hats:
    """Puts hats on bare heads: those of the pack's wearers, and those photographed alone."""

    def __init__(self, pack: Pack, heads: Heads, device: torch.device) -> None:
        self.heads = heads
        names = pack.names("hats", required=False)
        self.loose = pack.pictures(names, 128, 128, "RGBA").to(device)

    def put_on(self, random: BatchRandom, head: Head) -> Head:
        colour, cover = self._drawn(random, head)
        if len(self.loose):
            picture = look(random.pick(self.loose), self._fitted(random, head))
            colour, cover = _either(random, 0.75, picture.split(3, 1), (colour, cover))
        if self.heads.in_hats.any():
            colour, cover = _either(random, 0.5, self._borrowed(random, head), (colour, cover))
        dye = random.either(0.5, random.normal(0.45, 3) + random.normal(0.8) - 0.3, 0).exp()
        light = to_light(colour) * dye
        # The underside of the brim is often as dark as the shadow beneath it.
        lower = look(cover, random.coordinates() + random.uniform(0.02, 0.12) * random.down())
        light = light * (-blur(1 - lower, 2, 4) * random.uniform(0, 3) * random.chance(0.3)).exp()
        cover = cover * (head.hat.amax((2, 3), keepdim=True) < 0.5)
        return _covered(head, light, cover)._replace(hat=torch.maximum(head.hat, cover))

    def _borrowed(self, random: BatchRandom, head: Head) -> tuple[Tensor, Tensor]:
        """Another person's hat, from someone who looks about the same way."""
        heads, middle = self.heads, self.heads.middle[head.number]
        alike = (-((heads.middle.flatten().abs() - middle.abs()[:, 0, 0]) / 0.07).square()).exp()
        donor = draw(heads.in_hats * (alike + 1e-3))
        side = torch.where(heads.middle[donor] * middle < 0, -1, 1)
        scale = (heads.half_width[donor] / heads.half_width[head.number]).sqrt()
        scale = scale * random.uniform(0.85, 1)
        x = (head.where[:, :1] - middle) * side * scale + heads.middle[donor]
        y = (head.where[:, 1:] - BROWS) * scale + BROWS - random.uniform(-0.05, 0.1)
        where = torch.cat([x, y + x * random.normal(0.07)], 1)
        cover = look(heads.outlines[donor, 1:] / 255, where)
        return look(heads.pictures[donor] / 255, where), cover

    def _fitted(self, random: BatchRandom, head: Head) -> Tensor:
        """Places that run from -1 to 1 across a hat which sits on this head."""
        middle, half = self.heads.middle[head.number], self.heads.half_width[head.number]
        wide = random.either(0.8, random.uniform(1.1, 1.45), random.uniform(1.4, 2.1))
        x = (head.where[:, :1] - middle * random.uniform(0, 1.2)) / (half * wide)
        brim, tall = BROWS + random.uniform(-0.2, 0.09), random.uniform(0.25, 0.34)
        arch = x.square() * random.uniform(0, 0.25) + x * random.normal(0.05)
        return torch.cat(
            [x * random.either(0.5, -1, 1), (head.where[:, 1:] - brim - arch) / tall + 1], 1
        )

    def _drawn(self, random: BatchRandom, head: Head) -> tuple[Tensor, Tensor]:
        """A crown and a brim, in a backdrop's texture."""
        x, y = self._fitted(random, head).split(1, 1)
        crown = step(1 - (x / 0.85).abs() ** 2.5 - ((y - 0.6) / 1.5).abs() ** 2.5, 0.08)
        brim = step(1 - (x / random.uniform(0.9, 1.6)).square() - ((y - 0.7) / 0.27).square(), 0.1)
        cloth = look(random.pick(self.heads.backdrops), head.where * 0.3)
        shading = 1 - 0.3 * x.square().clamp(max=1) + brim * random.normal(0.2)
        return cloth * shading, torch.maximum(crown * step(0.7 - y, 0.03), brim)


def shade_under_hat(random: BatchRandom, head: Head, sunny: Tensor) -> tuple[Tensor, Tensor]:
    """The share of the main light that the hat hides, and of the sky. Both are 0..1."""
    below = (head.hat.cumsum(2) / 3).clamp(max=1)
    distance = blur((below * (1 - head.hat)).cumsum(2) * 2 / random.size, 3, 6)
    below = (2 * wide_blur(below, 8)).clamp(max=1)
    x = random.coordinates()[:, :1] - mean_over(random.coordinates()[:, :1], head.skin)
    reach = random.either(0.3, random.uniform(0.06, 0.22), random.uniform(0.18, 0.56))
    reach = random.either(0.08, random.uniform(0.5, 0.8), reach)
    outline = 1 + x * random.normal(0.9) + x.square() * random.uniform(-4, 2.5)
    # The nose and cheeks stand forward, into the light.
    forward = (head.height - mean_over(head.height, head.skin)) * random.uniform(0, 0.9)
    reach = reach * (outline + 0.12 * random.field(6)) - forward * (3 * reach).clamp(max=1)
    sharp = sunny * random.chance(0.8)
    softness = torch.lerp(random.uniform(0.02, 0.08), random.log_uniform(0.005, 0.035), sharp)
    hidden = ((reach - distance) / softness).sigmoid() * below
    return hidden, (-distance / random.log_uniform(0.05, 0.3)).exp() * below


def upper_shade(head: Head) -> Tensor:
    """The log gain that takes skin above the cheeks to their level and colour: N x 3 x H x W."""
    level = (head.light + 0.003).log()
    y = head.where[:, 1:]
    cheeks = head.skin * step(y - EYES - 0.08, 0.05) * step(MOUTH - y, 0.05)
    sums, weight = wide_blur(torch.cat([level * head.skin, head.skin], 1), 4.5).split(3, 1)
    gap = mean_over(level, cheeks) - sums / (weight + 1e-4)
    depth = (grey(gap) - 0.15).clamp(0, 2.5)
    tint = (gap - grey(gap)).clamp(-0.6, 0.6) * (1.5 * depth).clamp(max=0.85)
    return (depth + tint) * step(0.03 - y, 0.2) * (8 * weight).clamp(max=1)


def with_sunglasses(random: BatchRandom, head: Head, share: float) -> Head:
    y = head.where[:, 1:]
    eyes = (head.bare - head.skin) * step(0.05 - (y - EYES).abs(), 0.01)
    near = wide_blur(eyes, random.uniform(8, 14) * random.size / 256)
    near = look(near, random.coordinates() - random.uniform(0, 0.04) * random.down())
    near = near / (near.amax((2, 3), keepdim=True) + 1e-3) - random.uniform(0.2, 0.45)
    worn = random.chance(share)
    lenses, frame = step(near, 0.04) * worn, step(near + random.uniform(0.03, 0.14), 0.04) * worn
    glint = (random.field(14) + random.normal(0.4, 3)).exp() * random.log_uniform(0.002, 0.03)
    glass = head.light * random.uniform(0, 0.45) ** 2 + glint
    return _covered(head, torch.lerp(random.log_uniform(0.002, 0.1), glass, lenses), frame)


def with_beard(random: BatchRandom, head: Head, share: float) -> Head:
    x, y = head.where.split(1, 1)
    lips = (head.bare - head.skin) * step(0.07 - (y - MOUTH).abs(), 0.01)
    x = x - mean_over(x, lips)
    top = MOUTH - random.either(0.7, 0.1, -0.07) - x.square() * random.uniform(-0.6, 1.8)
    wide = random.either(0.5, random.uniform(0.07, 0.18), 0.4)
    ragged = 0.012 * random.field(random.size // 4)
    area = step(y - top + ragged, 0.06) * step(wide - x.abs() + ragged, 0.06)
    area = area * step(MOUTH + 0.26 - x.square() * 1.2 - y, 0.06) * head.skin
    hairs = (1 + 0.45 * random.field(random.size * 2 // 3)).clamp(0)
    density = area * hairs * random.uniform(0.6, 3) * random.chance(share)
    hair = grey(head.light) * random.uniform(0.03, 0.15) * random.rgb(1.1, 1, 0.95)
    return head._replace(light=torch.lerp(hair, head.light, (-density).exp()))


def _covered(head: Head, light: Tensor, cover: Tensor) -> Head:
    return head._replace(
        light=torch.lerp(head.light, light, cover),
        person=torch.maximum(head.person, cover),
        bare=head.bare * (1 - cover),
        skin=head.skin * (1 - cover),
    )


def _either(
    random: BatchRandom, share: float, first: tuple[Tensor, ...], second: tuple[Tensor, ...]
) -> tuple[Tensor, Tensor]:
    chosen = random.chance(share)
    return torch.lerp(second[0], first[0], chosen), torch.lerp(second[1], first[1], chosen)
