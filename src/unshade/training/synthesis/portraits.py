"""Portraits in sunlight, with and without a cast shadow."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.faces.face import HEAD
from unshade.relighting import PEDESTAL
from unshade.training.pack import MARGIN, Pack
from unshade.training.synthesis import camera, shade
from unshade.training.synthesis.camera import Batch, grey
from unshade.training.synthesis.dice import Dice, blur, look, mean_over
from unshade.training.synthesis.heads import Head, Heads
from unshade.training.synthesis.occluders import silhouettes


class Portraits:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        self.heads = Heads(pack, 352, device)
        self.silhouettes = torch.from_numpy(silhouettes(variety, np.random.default_rng(seed))).to(
            device
        )

    def __call__(self, dice: Dice) -> Batch:
        zoom = HEAD / MARGIN * dice.uniform(0.84, 1.14) * dice.normal(0.03, 2).exp()
        shift = dice.normal(0.035, 2) - 0.02
        head = self.heads.draw(dice, dice.place(zoom * dice.mirror(), dice.normal(0.09), shift))
        sunny = dice.chance(0.65)
        sun = torch.cat(
            [dice.normal(0.65).clamp(-1.5, 1.5), dice.uniform(-1.2, 0.1), dice.chance(1)], 1
        )
        normals = _normals(head.height)
        direct, gloss = _sunlight(dice, head, normals, sun, sunny)

        bend = sun[:, :2] * (head.height - 0.6) * dice.either(0.8, dice.uniform(0.4, 1.2), 0)
        hidden = shade.cast(dice, self.silhouettes, bend, (0.4, 1.35)) * dice.chance(0.86)
        # With no lit skin left there is nothing to tell a shadow from a dim photo by.
        hidden = hidden * (mean_over(hidden, head.skin) < 0.9)
        level = dice.either(0.7, dice.uniform(-3.2, -1.1), dice.uniform(-1.5, -0.4))
        fill = shade.fill_light(dice, level, dice.either(0.15, -0.4, 0.85))
        sky = _skylight(dice, head, normals) * fill
        sunlit = (1 - fill) * direct
        # Sun reaches into eye sockets and creases, and sky light does not.
        hollows = shade.relief(head.light, dice.uniform(3, 10), 20) * dice.rgb(0.85, 1, 1.05)
        hollows = hollows * head.person * dice.chance(0.8)
        sunlit = sunlit * (hollows * sunny * dice.uniform(-0.35, 0.05)).exp()
        lit = head.light * (sky + sunlit) + gloss
        lit_evenly = head.light * (sky + sunlit + (1 - fill) * (0.7 - 0.75 * direct).clamp(0))
        exposure = _exposure(dice, head, lit, sunny)

        reaching = 1 - _scatter(dice, hidden, head.skin)
        blocked = blur(hidden, 14, 28) * dice.uniform(0, 0.45)  # the occluder hides some sky too
        uneven = hollows * dice.uniform(-0.25, 0.4) + dice.field(6, 3) * dice.uniform(0, 0.07)
        dimming = (hidden * dice.chance(0.8) * (uneven - blocked)).exp()
        shadowed = head.light * (sky * dimming + sunlit * reaching) + gloss * reaching
        # A shadow on the background is none of the portrait's business.
        behind = torch.lerp(lit, shadowed, dice.chance(0.35))
        shadowed, lit = (
            torch.lerp(behind, shadowed, head.person),
            torch.lerp(behind, lit, head.person),
        )

        develop = camera.tone_curve(dice, torch.maximum(sunny, dice.chance(0.4)))
        spoiled, clean = develop(shadowed * exposure), develop(lit * exposure)
        softened = develop((lit_evenly + gloss) * exposure)
        soften = ((softened + PEDESTAL) / (clean + PEDESTAL)).log() * head.person * head.inside
        mask = camera.differing(spoiled, clean, 0.006) * head.inside
        photo, clean = camera.capture(dice, spoiled, clean, mask)
        return Batch(photo * head.inside, torch.zeros_like(mask), clean * head.inside, mask, soften)


def _normals(height: Tensor) -> Tensor:
    down, across = torch.gradient(height * height.shape[-1] / 2 * MARGIN / HEAD, dim=(2, 3))
    return F.normalize(torch.cat([-across, -down, torch.ones_like(height)], 1), dim=1)


def _sunlight(
    dice: Dice, head: Head, normals: Tensor, sun: Tensor, sunny: Tensor
) -> tuple[Tensor, Tensor]:
    """Direct light with the face's own shadows, about 1 on the skin, and the gloss it raises."""
    towards = F.normalize(sun, dim=1)
    wrap = dice.uniform(0.05, 0.7)
    lambert = (((normals * towards).sum(1, keepdim=True) + wrap) / (1 + wrap)).clamp(0)
    # March towards the sun over the height map: the nose, brows and chin get in the way.
    blocked = torch.full_like(head.height, -1)
    for rise in (0.012, 0.025, 0.04, 0.06, 0.085, 0.115, 0.15, 0.2, 0.26, 0.33):
        ahead = look(head.height, dice.coordinates() + sun[:, :2] * rise * MARGIN / HEAD, "border")
        blocked = torch.maximum(blocked, ahead - head.height - 0.85 * rise)
    visible = blur((-blocked * 250).sigmoid(), dice.uniform(0.6, 2.5), 6)
    direct = _scatter(dice, lambert * visible, head.skin)
    direct = direct / mean_over(direct, head.skin).clamp(0.35)
    amount = sunny * dice.uniform(0.45, 1.5).clamp(max=1) * head.person
    halfway = F.normalize(towards + dice.rgb(0, 0, 1), dim=1)
    gloss = (normals * halfway).sum(1, keepdim=True).clamp(0) ** dice.uniform(8, 50)
    pores = (2 * shade.relief(head.light, 2, 4)).exp()
    gloss = gloss * pores * visible * amount * blur(head.skin, 3, 6) * dice.uniform(0, 0.3) ** 2
    return 1 + amount * (direct - 1), gloss


def _skylight(dice: Dice, head: Head, normals: Tensor) -> Tensor:
    """How fill light varies over the head: mostly from above, and coloured by what is around."""
    slope = dice.normal(0.35) * normals[:, :1] + (dice.normal(0.35) - 0.2) * normals[:, 1:2]
    bounce = dice.normal(0.12, 3) * normals[:, :1] + dice.normal(0.12, 3) * normals[:, 1:2]
    bounce = bounce + normals[:, 1:2] * dice.uniform(0, 0.4) * dice.rgb(0.5, 0, -0.8)
    open_sky = (head.height - blur(head.height, 9, 18)).clamp(-0.04, 0.04) * dice.uniform(0, 12)
    return ((slope + bounce + open_sky + 0.1 * dice.field(4)) * dice.chance(0.75)).exp()


def _scatter(dice: Dice, light: Tensor, skin: Tensor) -> Tensor:
    """Light travels a few millimetres under the skin, and red furthest."""
    share = dice.either(0.75, dice.uniform(0.1, 0.75), 0) * dice.rgb(1, 0.3, 0.15)
    spread = blur(light, dice.uniform(1.5, 4.5), 10)
    return light + share * blur(skin, 3, 6) * (spread - light)


def _exposure(dice: Dice, head: Head, lit: Tensor, sunny: Tensor) -> Tensor:
    """Keeps the skin about as bright as it was, with a camera's misjudgement."""
    metered = mean_over(grey(head.light), head.skin) / mean_over(grey(lit), head.skin).clamp(1e-3)
    error = dice.normal(0.33) * torch.maximum(sunny, dice.chance(0.5)) + 0.15 * sunny
    low_sun = sunny * dice.either(0.4, dice.uniform(0, 0.3), 0) * dice.rgb(0.6, 0, -1.6)
    return metered.clamp(0.5, 1.5) * (error + low_sun).exp()
