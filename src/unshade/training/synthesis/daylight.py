"""Sun and sky on a head, and the pictures with and without a shadow that follow from them."""

import torch
from torch import Tensor

from unshade.faces.face import HEAD
from unshade.training.pack import MARGIN
from unshade.training.synthesis import shade
from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.camera import grey
from unshade.training.synthesis.filters import blur, look, mean_over, unit_length, wide_blur
from unshade.training.synthesis.heads import Head


class Daylight:
    """`sunny` is 1 for hard sun and 0 for the picture's own light; `fill` is the sky's share."""

    def __init__(self, random: BatchRandom, head: Head, sunny: Tensor, fill: Tensor) -> None:
        self.random, self.head, self.sunny = random, head, sunny
        across = random.either(0.2, random.normal(1.4), random.normal(0.65)).clamp(-2.2, 2.2)
        down = random.uniform(-1.2, 0.1)
        self.sun = torch.cat([across, down, random.chance(1)], 1)
        self.skin = wide_blur(head.skin, 3)
        normals = _normals(head.height)
        direct, self.gloss = self._sunlight(normals, sunny)
        self.sky = self._skylight(normals) * fill
        # Eye sockets and creases are dark under the sky, and the sun fills them in.
        hollows = shade.relief(head.light, random.uniform(3, 12), 20) * random.rgb(0.85, 1, 1.05)
        self.hollows = hollows * head.person * random.chance(0.9)
        filled = (self.hollows * sunny * random.uniform(-0.35, 0.03)).exp()
        self.direct = (1 - fill) * direct * filled
        self.lit = head.light * (self.sky + self.direct) + self.gloss
        self.exposure = self._exposure(sunny)

    def hardness(self) -> Tensor:
        """How much of the skin lies in the face's own deep shadow, as a score: N."""
        level = grey(self.sky + self.direct).log()
        deep = (mean_over(level, self.head.skin) - level - 0.35).clamp(0, 1)
        return (mean_over(deep, self.head.skin).flatten() / 0.08 - 0.4).clamp(0, 1)

    def shadowed(self, hidden: Tensor, sky_lost: Tensor) -> Tensor:
        """The head with this share of the sun hidden, and the sky dimmed by this log."""
        random = self.random
        reaching = 1 - self._scattered(hidden)
        uneven = self.hollows * random.uniform(-0.15, 0.2 + 0.2 * self.sunny)
        uneven = uneven + random.field(6, 3) * random.uniform(0, 0.07)
        sky = self.sky * (hidden * uneven - sky_lost).exp()
        return self.head.light * (sky + self.direct * reaching) + self.gloss * reaching

    def _sunlight(self, normals: Tensor, sunny: Tensor) -> tuple[Tensor, Tensor]:
        """Direct light with the face's own shadows, about 1 on the skin, and its gloss."""
        random, head, towards = self.random, self.head, unit_length(self.sun)
        wrap = random.uniform(0.05, 0.7)
        lambert = (((normals * towards).sum(1, keepdim=True) + wrap) / (1 + wrap)).clamp(0)
        # March towards the sun over the height map: the nose, brows and chin get in the way.
        blocked = torch.full_like(head.height, -1)
        for rise in (0.015, 0.035, 0.06, 0.09, 0.13, 0.18, 0.24, 0.32):
            ahead = random.coordinates() + self.sun[:, :2] * rise * MARGIN / HEAD
            above = look(head.height, ahead, "border") - head.height
            blocked = torch.maximum(blocked, above - 0.85 * rise)
        visible = blur((-blocked * 250).clamp(-20, 20).sigmoid(), random.uniform(0.6, 2.5), 6)
        direct = self._scattered(lambert * visible)
        direct = direct / mean_over(direct, head.skin).clamp(0.35)
        amount = sunny * random.uniform(0.45, 1.5).clamp(max=1) * head.person
        halfway = unit_length(towards + random.rgb(0, 0, 1))
        gloss = (normals * halfway).sum(1, keepdim=True).clamp(0.3) ** random.uniform(8, 50)
        pores = (2 * shade.relief(head.light, 2, 4)).exp()
        gloss = gloss * pores * visible * amount * self.skin * random.uniform(0, 0.3) ** 2
        return 1 + amount * (direct - 1), gloss

    def _skylight(self, normals: Tensor) -> Tensor:
        """How fill light varies over the head: mostly from above, and coloured by its surround."""
        random, height = self.random, self.head.height
        across, down = normals[:, :1], normals[:, 1:2]
        slope = random.normal(0.35) * across + (random.normal(0.3) - 0.2 - 0.15 * self.sunny) * down
        ground = random.normal(0.12, 3) + random.uniform(0, 0.4) * random.rgb(0.5, 0, -0.8)
        bounce = random.normal(0.12, 3) * across + ground * down
        open_sky = (height - wide_blur(height, 9)).clamp(-0.04, 0.04) * random.uniform(0, 12)
        uneven = random.either(0.5, 1, self.sunny)
        return ((slope + bounce + open_sky + 0.1 * random.field(4)) * uneven).exp()

    def _scattered(self, light: Tensor) -> Tensor:
        """Light travels a few millimetres under the skin, and red furthest."""
        random = self.random
        share = random.either(0.75, random.uniform(0.1, 0.75), 0) * random.rgb(1, 0.3, 0.15)
        return light + share * self.skin * (blur(light, random.uniform(1.5, 4.5), 10) - light)

    def _exposure(self, sunny: Tensor) -> Tensor:
        """Keeps the skin about as bright as it was, with a camera's misjudgement."""
        random, head = self.random, self.head
        before, after = (mean_over(grey(x), head.skin) for x in (head.light, self.lit))
        error = random.normal(0.33) * torch.maximum(sunny, random.chance(0.5)) + 0.15 * sunny
        error = error + sunny * 0.4 * (0.15 / (before + 0.01)).log().clamp(0, 2)  # sun is bright
        low_sun = sunny * random.either(0.4, random.uniform(0, 0.3), 0) * random.rgb(0.6, 0, -1.6)
        return (before / after.clamp(1e-3)).clamp(0.5, 1.5) * (error + low_sun).exp()


def _normals(height: Tensor) -> Tensor:
    down, across = torch.gradient(height * height.shape[-1] / 2 * MARGIN / HEAD, dim=(2, 3))
    return unit_length(torch.cat([-across, -down, torch.ones_like(height)], 1))
