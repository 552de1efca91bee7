"""Clean heads from a pack, randomly framed, turned and set before other backgrounds."""

from typing import NamedTuple

import torch
from torch import Tensor

from unshade.training.pack import MAPS, Pack
from unshade.training.synthesis.camera import to_light
from unshade.training.synthesis.dice import Dice, balanced, blur, look


class Head(NamedTuple):
    light: Tensor  # N x 3 x H x W, linear
    person: Tensor
    skin: Tensor
    height: Tensor  # nearness to the camera, where 1 is half the packed picture's side
    inside: Tensor  # 0 past the photo's frame


class Heads:
    def __init__(self, pack: Pack, size: int, device: torch.device) -> None:
        names = pack.names("faces", ".picture.webp")
        self.pictures = pack.pictures(names, size, size).to(device)
        maps = pack.pictures(
            [n.replace(".picture.", ".maps.") for n in names], 160 * len(MAPS), 160
        )
        self.maps = maps[:, 0].unflatten(1, (len(MAPS), -1)).contiguous().to(device)
        self.weights = balanced(names).to(device)
        self.backdrops = pack.pictures(pack.names("backdrops"), 256, 256).to(device)

    def draw(self, dice: Dice, where: Tensor) -> Head:
        chosen = dice.indices(len(self.pictures), self.weights)
        maps = self.maps[chosen] / 255
        height, rounded = blur(maps[:, 2:3], 1, 3), blur(maps[:, 2:3], 5, 12)
        # The mesh is smoother than any real nose or brow.
        maps[:, 2:3] = height + dice.uniform(0, 1) * (height - rounded).clamp(-0.03, 0.05)
        # Sliding near parts further than far ones turns the head.
        turn = dice.normal(0.17, 2) * dice.chance(0.5)
        where = where + turn * (look(rounded, where, "border") - 0.55)
        person, skin, height, inside = look(maps, where, "border").split(1, 1)
        picture = look(self.pictures[chosen] / 255, where, "reflection", "bicubic").clamp(0, 1)
        behind = dice.place(dice.uniform(0.4, 1.3), dice.normal(0.5), dice.normal(0.3, 2))
        backdrop = look(dice.pick(self.backdrops), behind, "reflection")
        person = (2 * person - 0.6).clamp(0, 1)
        inside, elsewhere = (inside > 0.97).float(), dice.chance(0.6)
        picture = torch.lerp(picture, backdrop, (1 - person * inside) * elsewhere)
        person, inside = person * inside, torch.maximum(inside, elsewhere * dice.chance(0.6))
        # Melanin absorbs blue most.
        darker = dice.either(0.22, dice.uniform(0.3, 1.5), 0) * dice.rgb(0.9, 1.05, 1.12)
        lightness = (picture * skin).mean((1, 2, 3), True) / (skin.mean((1, 2, 3), True) + 1e-3)
        light = to_light(picture) * (-darker * person * (lightness > 0.45)).exp()
        return Head(light, person, skin, height, inside * _frame(dice))


def _frame(dice: Dice) -> Tensor:
    """The photo's own frame, which often cuts through the crop."""
    places = dice.place(1, dice.normal(0.15))
    low, high = (
        dice.either(0.2, dice.uniform(0.3, 1), dice.uniform(0.7, 1.1, 2)) for _ in range(2)
    )
    within = ((places > -low) & (places < high)).all(1, keepdim=True).float()
    return dice.either(0.3, within, 1)
