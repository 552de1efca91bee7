"""Heads from a pack, randomly framed and turned, and some set before other backgrounds."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.pack import MAPS, Pack, balanced
from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.camera import grey, to_light
from unshade.training.synthesis.filters import blur, look, mean_over

# Heights in a packed face's picture, which runs from -1 at the top to 1.
BROWS, EYES, MOUTH = -0.23, -0.14, 0.21
_MAP, _OUTLINE = 160, 256  # pixels


class Head(NamedTuple):
    light: Tensor  # N x 3 x H x W, linear
    person: Tensor
    bare: Tensor  # the face, ears and neck, where no hair, hat or sunglasses cover them
    skin: Tensor  # the same, less the eyes, brows and lips
    hat: Tensor
    height: Tensor  # nearness to the camera, where 1 is half the packed picture's side
    inside: Tensor  # 0 past the photo's frame
    where: Tensor  # N x 2 x H x W: each pixel's place in the packed picture
    number: Tensor  # N: which of the pack's faces


class Heads:
    """`even`, `bare_browed`, `in_hats` and `sunlit` are weights over the faces, for `draw`."""

    def __init__(self, pack: Pack, size: int, device: torch.device) -> None:
        even = pack.names("faces", ".picture.webp")
        names = even + pack.names("shaded-faces", ".picture.webp", required=False)

        def part(name: str, height: int, width: int) -> Tensor:
            entries = [each.replace(".picture.", f".{name}.") for each in names]
            return pack.pictures(entries, height, width, "L").to(device)

        self.pictures = pack.pictures(names, size, size).to(device)
        self.maps = part("maps", _MAP * len(MAPS), _MAP).view(-1, len(MAPS), _MAP, _MAP)
        self.outlines = torch.cat([part(x, _OUTLINE, _OUTLINE) for x in ("bare", "hat")], 1)
        self.backdrops = pack.pictures(pack.names("backdrops"), 256, 256).to(device)

        skin = F.avg_pool2d(self.maps[:, 1:2] / 255, 4)
        small = self.pictures[..., :: size // 80 or 1, :: size // 80 or 1] / 255
        weights = balanced(names).to(device) * _rarity(F.adaptive_avg_pool2d(small, 40), skin)
        self.shaded = (torch.arange(len(names), device=device) >= len(even)).float()
        hatted = (self.outlines[:, 1].amax((1, 2)) > 128).float()
        self.even = weights * (1 - self.shaded)
        forehead = self.outlines[:, 0, 76:92, 108:148].float().mean((1, 2)) / 255
        self.bare_browed = self.even * (0.15 + forehead)
        self.in_hats = hatted * (1 + 1.5 * self.shaded)
        self.sunlit = self.shaded * (1 - hatted)
        self.middle, self.half_width = _extent(skin)

    def draw(
        self, random: BatchRandom, where: Tensor, weights: Tensor, *, moved: float = 0.35
    ) -> Head:
        """`moved` is the share of heads that get another background."""
        index = random.indices(len(self.pictures), weights)
        maps = self.maps[index] / 255
        height, rounded = blur(maps[:, 2:3], 1, 3), blur(maps[:, 2:3], 5, 12)
        # The mesh is smoother than any real nose or brow.
        maps[:, 2:3] = height + random.uniform(0, 1) * (height - rounded).clamp(-0.03, 0.05)
        # Sliding near parts further than far ones turns the head.
        turn = random.normal(0.17, 2) * random.chance(0.35)
        where = where + turn * (look(rounded, where, "border") - 0.55)
        person, skin, height, inside = look(maps, where, "border").split(1, 1)
        bare, hat = look(self.outlines[index] / 255, where).split(1, 1)
        bare = torch.maximum(bare, skin)  # a pack of format 1 has only the skin

        picture = look(self.pictures[index] / 255, where, "reflection")
        behind = random.place(random.uniform(0.4, 1.3), random.normal(0.5), random.normal(0.3, 2))
        backdrop = look(random.pick(self.backdrops), behind, "reflection")
        person = (2 * person - 0.6).clamp(0, 1)
        inside, elsewhere = (inside > 0.97).float(), random.chance(moved)
        picture = torch.lerp(picture, backdrop, (1 - person * inside) * elsewhere)
        person, inside = person * inside, torch.maximum(inside, elsewhere * random.chance(0.6))

        # Melanin absorbs blue most.
        darker = random.either(0.28, random.uniform(0.3, 1.7), 0) * random.rgb(0.9, 1.05, 1.12)
        darker = darker * (mean_over(grey(picture), skin) > 0.45)
        light = to_light(picture) * (-darker * person).exp()
        inside = inside * _frame(random)
        return Head(light, person, bare, skin, hat, height, inside, where, index)

    def with_neighbour(self, random: BatchRandom, head: Head, share: float) -> Head:
        """Another person beside or below this one, whose skin is no measure of this one's."""
        heading = random.uniform(-0.5, 3.6)
        origin = random.uniform(0.75, 1.15) * torch.cat([heading.cos(), heading.sin()], 1)
        where = random.place(
            random.uniform(0.6, 1) * random.mirror(), random.normal(0.2), 0, origin
        )
        number = random.indices(len(self.pictures), self.even)
        cover = (2 * look(self.maps[number, :1] / 255, where) - 0.8).clamp(0, 1)
        cover = cover * random.chance(share) * (1 - head.person * random.chance(0.5))
        light = to_light(look(self.pictures[number] / 255, where)) * random.uniform(0.8, 1.6)
        return head._replace(
            light=torch.lerp(head.light, light, cover),
            **{name: getattr(head, name) * (1 - cover) for name in ("person", "bare", "skin")},
        )


def _rarity(pictures: Tensor, skin: Tensor) -> Tensor:
    """Weights that favour faces of an uncommon colour or contrast, such as the darkest."""
    level = (pictures + 0.05).log()
    colour = mean_over(level, skin)
    contrast = mean_over(grey(level - colour).square(), skin).sqrt()
    traits = torch.cat([grey(colour), colour[:, :1] - colour[:, 2:], contrast], 1).flatten(1)
    traits = traits / (traits.std(0, correction=0) + 1e-3)
    crowding = (-torch.cdist(traits, traits).square()).exp().mean(1)
    return (crowding.median() / crowding).sqrt().clamp(0.5, 2.5)


def _extent(skin: Tensor) -> tuple[Tensor, Tensor]:
    """The middle and the half width of each face between brows and mouth, N x 1 x 1 x 1."""
    x = torch.linspace(-1, 1, skin.shape[-1], device=skin.device)
    band = skin * ((x[:, None] > BROWS) & (x[:, None] < MOUTH - 0.1))
    middle = mean_over(x, band)
    return middle, (3 * mean_over((x - middle).square(), band)).sqrt().clamp(0.28, 0.45)


def _frame(random: BatchRandom) -> Tensor:
    """The photo's own frame, which often cuts through the crop."""
    places = random.place(1, random.normal(0.15))
    low, high = (
        random.either(0.12, random.uniform(0.3, 1), random.uniform(0.7, 1.1, 2)) for _ in range(2)
    )
    within = ((places > -low) & (places < high)).float().amin(1, keepdim=True)
    return random.either(0.3, within, 1)
