"""Scenes with and without a cast shadow: synthetic ones, and real pairs where the pack has them."""

import math

import numpy as np
import torch
from torch import Tensor

from unshade.training.pack import Pack
from unshade.training.synthesis import camera, shade
from unshade.training.synthesis.camera import Batch, grey, to_light
from unshade.training.synthesis.designs import Designer
from unshade.training.synthesis.dice import Dice, balanced, blur, look
from unshade.training.synthesis.occluders import silhouettes

_REAL = 0.13  # the share of real pairs in a batch


class Scenes:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        free = pack.names("pairs", ".free.webp", required=False)
        names = pack.names("backdrops") + free
        self.backdrops = pack.pictures(names, 384, 384).to(device)
        self.weights = balanced(names).to(device)
        shadowed = pack.pictures([name.replace(".free.", ".shadow.") for name in free], 384, 384)
        self.pairs = torch.cat([shadowed, pack.pictures(free, 384, 384)], 1).to(device)
        self.pair_weights = balanced(free).to(device)
        self.silhouettes = torch.from_numpy(silhouettes(variety, random)).to(device)
        designer = Designer([pack.files[name] for name in pack.names("fonts")], random)
        self.prints = torch.from_numpy(designer.watermarks(variety // 10 + 1)).to(device)

    def __call__(self, dice: Dice) -> Batch:
        real = int(_REAL * dice.count) if len(self.pairs) else 0
        parts = [self._synthetic(Dice(dice.count - real, dice.size, dice.device))]
        if real:
            parts.append(self._real(Dice(real, dice.size, dice.device)))
        spoiled, clean, mask = (torch.cat(each) for each in zip(*parts, strict=True))
        photo, clean = camera.capture(dice, spoiled, clean, mask)
        return Batch(photo, camera.rough_outline(dice, mask), clean, mask)

    def _real(self, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
        angle = dice.uniform(0, 4).floor() * math.pi / 2 + dice.normal(0.1)
        zoom = dice.uniform(0.55, 1) * dice.normal(0.15, 2).exp().clamp(max=1)
        where = dice.place(zoom * dice.mirror(), angle, dice.uniform(-1, 1, 2) * (1 - zoom))
        shadowed, clean = to_light(
            look(dice.pick(self.pairs, self.pair_weights), where, "reflection")
        ).split(3, 1)
        lift = blur(((grey(clean) + 0.01) / (grey(shadowed) + 0.01)).log(), 2, 5)
        mask = (blur((lift > 0.12).float(), 3, 7) * 4).clamp(max=1)
        clean = torch.lerp(shadowed, clean, mask)  # the two shots differ by noise even in the sun
        # Deeper or fainter, by a power of the shadow's own ratio.
        ratio = ((shadowed + 0.004) / (clean + 0.004)) ** (
            1 + mask * dice.normal(0.2).clamp(-0.4, 0.4)
        )
        shadowed = (clean + 0.004) * ratio - 0.004
        colour = (dice.normal(0.3) + dice.normal(0.15, 3) * dice.chance(0.6)).exp()
        develop = camera.tone_curve(dice, dice.chance(0.6))
        return develop(shadowed * colour), develop(clean * colour), (mask > 0.1).float()

    def _synthetic(self, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
        light, step = self._ground(dice)
        texture = shade.relief(light, dice.uniform(1.5, 5), 10)
        rough = (
            blur(texture, 1, 2) * dice.normal(0.035, 2)
            + dice.field(40, 2) * dice.uniform(0, 0.08) ** 2
        )
        bend = rough + step * dice.normal(0.06, 2) + dice.field(5, 2) * dice.uniform(0, 0.04)
        hidden = shade.cast(dice, self.silhouettes, bend, (0.5, 1.6)) * dice.chance(0.85)
        hidden = hidden * (hidden.mean((1, 2, 3), True) < 0.8)

        level = dice.either(0.6, dice.uniform(-2.7, -0.9), dice.uniform(-1.2, -0.25))
        fill = shade.fill_light(dice, level, dice.either(0.1, -0.6, 1))
        glass = (
            dice.uniform(-1.3, -0.3) + dice.normal(0.55, 3) + dice.field(14) * dice.uniform(0, 0.3)
        )
        fill = dice.either(0.1, (glass + dice.rgb(0, 0.2, -0.15)).exp().clamp(max=0.95), fill)
        # Fill light is uneven, weaker deep under the occluder, and shows relief differently.
        blocked = blur(hidden, dice.uniform(8, 20), 36) * dice.uniform(0, 0.5)
        uneven = dice.field(3) * dice.uniform(0, 0.25) + 0.03 * dice.field(4, 3)
        fill = (fill * (uneven - blocked + texture * dice.uniform(-0.45, 0.2)).exp()).clamp(
            max=0.97
        )
        # Colour fringes: demosaicing and the sky's own gradient widen some channels' edges.
        hidden = torch.lerp(hidden, blur(hidden, 2, 5), dice.uniform(0, 0.3, 3) * dice.chance(0.4))
        shadowed = light * (1 + hidden * (fill - 1))

        metered = (dice.log_uniform(0.06, 0.55) / light.mean((1, 2, 3), True).clamp(0.01)).clamp(
            max=6
        )
        exposure = metered ** dice.uniform(0, 1)
        cast = (dice.either(0.15, dice.uniform(0, 0.9), 0) * dice.rgb(0.4, -0.2, -1.3)).exp()
        develop = camera.tone_curve(dice, dice.chance(0.75))
        spoiled, clean = develop(shadowed * exposure * cast), develop(light * exposure * cast)
        return spoiled, clean, camera.differing(spoiled, clean, 0.006)

    def _ground(self, dice: Dice) -> tuple[Tensor, Tensor]:
        """Linear light without shadows, and where a second material stands above the first.

        Dark materials, objects and print are laid on it, since those must stay dark.
        """
        light, other = self._surface(dice), self._surface(dice) * dice.log_uniform(0.15, 1.5)
        turn = dice.uniform(0, 2 * math.pi)
        outline = look(
            dice.pick(self.silhouettes),
            dice.place(dice.log_uniform(0.7, 2.5), turn, dice.normal(0.4, 2)),
        )
        across = dice.place(1, dice.uniform(0, 2 * math.pi), dice.normal(0.5, 2))[:, :1]
        band = ((dice.log_uniform(0.03, 1.5) - across.abs()) * dice.size / 3).clamp(0, 1)
        step = dice.either(0.45, outline, band) * dice.chance(0.4)
        light = torch.lerp(light, other, step)
        angle = dice.either(0.6, dice.normal(0.2), turn)
        page = dice.place(dice.log_uniform(0.7, 5), angle, dice.normal(0.4, 2))
        page = dice.either(0.35, (page + 1) % 2 - 1, page)
        printed = look(blur(dice.pick(self.prints), 1, 2), page)
        ink = dice.either(0.5, dice.uniform(0.01, 0.06), dice.uniform(0, 0.95, 3) ** 2)
        ink = ink * (shade.relief(light, 3, 6) * dice.uniform(0, 1)).exp()
        light = torch.lerp(light, ink, printed * dice.uniform(0.85, 1) * dice.chance(0.22))
        vignette = dice.coordinates().square().sum(1, keepdim=True) * dice.uniform(0, 0.2)
        return light * (dice.field(2) * dice.uniform(0, 0.2) - vignette).exp(), step

    def _surface(self, dice: Dice) -> Tensor:
        angle = dice.either(0.5, dice.normal(0.1), dice.uniform(0, 2 * math.pi))
        zoom = dice.log_uniform(0.4, 1.15) * dice.normal(0.12, 2).exp()
        slant = 1 + dice.coordinates()[:, 1:] * dice.either(0.4, dice.uniform(0, 0.45), 0)
        where = dice.place(zoom * dice.mirror(), angle) / slant + dice.uniform(-1, 1, 2) * (
            1 - zoom
        ).clamp(0)
        level = (
            to_light(look(dice.pick(self.backdrops, self.weights), where, "reflection"))
            .add(0.003)
            .log()
        )
        mean = level.mean((2, 3), keepdim=True)
        # From painted walls to gravel in raking sun.
        contrast = dice.either(
            0.12, dice.uniform(0.05, 0.5), dice.either(0.25, dice.uniform(1, 1.6), 1)
        )
        colour = dice.normal(0.25, 3) * dice.chance(0.3)
        return ((mean + colour + contrast * (level - mean)).exp() - 0.003).clamp(0, 1.5)
