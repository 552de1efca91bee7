"""What a scene's shadow falls on: surfaces, real photos, and subjects before a wall or table."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.pack import Pack, balanced
from unshade.training.synthesis import shade
from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.batches import mixed
from unshade.training.synthesis.camera import grey, to_light
from unshade.training.synthesis.filters import blur, look, mean_over, step

_SIZE = 352
_SPREAD = 0.22  # of a subject's centre about the picture's, whose edge is at 1


class Stage(NamedTuple):
    light: Tensor  # N x 3 x H x W, linear
    subject: Tensor  # 1 on what stands out from the ground
    people: Tensor  # 1 on the people among that


class Photos:
    """Everyday photos. `any` and the attributes after it are weights over them, for `draw`."""

    def __init__(self, pack: Pack, device: torch.device) -> None:
        things = pack.names("photos", ".picture.webp", required=False) or pack.names("backdrops")
        names = things + pack.names("people", ".picture.webp", required=False)
        names += pack.names("shadowed", ".picture.webp", required=False)
        self.of_people, shadowed = (
            torch.tensor([name.startswith(kind) for name in names], device=device).float()
            for kind in ("people/", "shadowed/")
        )
        mattes = [name.removesuffix(".picture.webp") + ".subject.webp" for name in names]
        both = pack.pictures(names, _SIZE, _SIZE), pack.pictures(mattes, _SIZE, _SIZE, "L")
        self.pictures, self.aspects = torch.cat(both, 1).to(device), pack.aspects(names).to(device)
        small = F.avg_pool2d(self.pictures[..., ::4, ::4] / 255, 2)
        level, subject = grey(small[:, :3]), small[:, 3:]
        detail = (level - F.avg_pool2d(level, 3, 1, 1, count_include_pad=False)).abs()
        # A shadow shows on a surface that is plain and light.
        plain = mean_over((detail < 0.012) * level.clamp(0.1, 0.6), 1 - subject).flatten()
        area = subject.mean((1, 2, 3))
        self.any = balanced(names).to(device) * (1 - 0.65 * self.of_people) * (1 - shadowed)
        self.smooth = self.any * (plain + 0.02) * (1 - self.of_people)
        self.with_subject = self.any * ((area > 0.05) & (area < 0.7))
        self.shadowed = balanced(names).to(device) * shadowed
        self.before_wall = self.with_subject * plain.clamp(0.01, 0.25)

    def draw(self, random: BatchRandom, weights: Tensor, *, closest: float = 0.7) -> Stage:
        index = random.indices(len(self.pictures), weights)
        aspect = self.aspects[index] ** random.uniform(0.4, 1)
        zoom = torch.cat([1 / aspect, aspect], 1).clamp(max=1) * random.uniform(closest, 1.05)
        shift = random.uniform(-1, 1, 2) * (1 - zoom).clamp(0)
        where = random.place(zoom * random.mirror(), random.normal(0.03), shift)
        picture, subject = look(self.pictures[index] / 255, where, "reflection").split(3, 1)
        subject = step(subject - 0.5, 0.6)
        return Stage(to_light(picture), subject, subject * self.of_people[index].view(-1, 1, 1, 1))


class Grounds:
    """Surfaces without shadows. Dark materials and print are laid on them, and must stay dark."""

    def __init__(self, pack: Pack, silhouettes: Tensor, prints: Tensor) -> None:
        names = pack.names("backdrops") + pack.names("pairs", ".free.webp", required=False)
        self.backdrops = pack.pictures(names, _SIZE, _SIZE).to(prints.device)
        self.weights = balanced(names).to(prints.device)
        self.silhouettes, self.prints = silhouettes, prints

    def draw(self, random: BatchRandom, painted: float) -> tuple[Tensor, Tensor]:
        """Linear light, and where a second material stands above the first.

        `painted` is the share of walls and tables, whose texture is faint.
        """
        light = self.surface(random, painted)
        other = self.surface(random, painted) * random.log_uniform(0.15, 1.5)
        turn = random.uniform(0, 2 * math.pi)
        place = random.place(random.log_uniform(0.7, 2.5), turn, random.normal(0.4, 2))
        outline = look(random.pick(self.silhouettes), place)
        square = random.uniform(0, 4).floor() * math.pi / 2 + random.normal(0.06)
        across = random.place(1, random.either(0.5, square, turn), random.normal(0.6, 2))[:, :1]
        band = ((random.log_uniform(0.03, 1.5) - across.abs()) * random.size / 3).clamp(0, 1)
        second = random.either(0.35, outline, band) * random.chance(0.4)
        light = self._printed(random, torch.lerp(light, other, second))
        vignette = random.coordinates().square().sum(1, keepdim=True) * random.uniform(0, 0.25)
        return light * (random.field(2) * random.uniform(0, 0.25) - vignette).exp(), second

    def _printed(self, random: BatchRandom, light: Tensor) -> Tensor:
        angle = random.either(0.6, random.normal(0.2), random.uniform(0, 2 * math.pi))
        page = random.place(random.log_uniform(0.7, 5), angle, random.normal(0.4, 2))
        page = random.either(0.35, (page + 1) % 2 - 1, page)
        printed = look(blur(random.pick(self.prints), 1, 2), page)
        ink = random.either(0.5, random.uniform(0.01, 0.06), random.uniform(0, 0.95, 3) ** 2)
        ink = ink * (shade.relief(light, 3, 6) * random.uniform(0, 1)).exp()
        return torch.lerp(light, ink, printed * random.uniform(0.85, 1) * random.chance(0.22))

    def surface(self, random: BatchRandom, painted: float) -> Tensor:
        angle = random.either(0.5, random.normal(0.1), random.uniform(0, 2 * math.pi))
        zoom = random.log_uniform(0.4, 1.15) * random.normal(0.12, 2).exp()
        slant = 1 + random.coordinates()[:, 1:] * random.either(0.4, random.uniform(0, 0.45), 0)
        shift = random.uniform(-1, 1, 2) * (1 - zoom).clamp(0)
        where = random.place(zoom * random.mirror(), angle) / slant + shift
        picture = look(random.pick(self.backdrops, self.weights), where, "reflection")
        level = to_light(picture).add(0.003).log()
        mean = level.mean((2, 3), keepdim=True)
        is_painted = random.chance(painted)
        rough = random.either(0.25, random.uniform(1, 1.6), 1)
        contrast = torch.lerp(rough, random.log_uniform(0.01, 0.4), is_painted)
        warmth = random.uniform(-0.1, 0.5) * random.rgb(0.4, 0, -0.9) * random.chance(0.6)
        paint = random.uniform(-1.4, 0) + warmth
        colour = torch.lerp(mean, paint, is_painted) + random.normal(0.35, 3) * random.chance(0.25)
        return ((colour + contrast * (level - mean)).exp() - 0.003).clamp(0, 1.5)


class Subjects:
    """People and things to set on a ground."""

    def __init__(self, pack: Pack, photos: Photos, device: torch.device) -> None:
        names = pack.names("cutouts", required=False) + pack.names("hats", required=False)
        self.cutouts = pack.pictures(names, 224, 224, "RGBA").to(device)
        self.aspects, self.photos = pack.aspects(names).to(device), photos

    def set_on(self, random: BatchRandom, ground: Tensor) -> Stage:
        shares = [
            (self._dish, 0.25),
            (self._small_things, 0.12 * bool(len(self.cutouts))),
            (self._cutout, 0.3 * bool(len(self.cutouts))),
            (self._from_photo, 0.45 * bool(self.photos.with_subject.any())),
        ]
        light, cover, people = mixed(random, shares)
        # The same lamp lights both.
        level = ground.mean((2, 3), keepdim=True) + 0.02
        light = light * (level / 0.4) ** random.uniform(0, 0.4) * random.normal(0.3).exp()
        # A black dog, or a dark bag out of focus, is no shadow.
        light = light * random.either(0.15, random.log_uniform(0.05, 0.4), 1)
        both = blur(torch.cat([light * cover, cover], 1), random.either(0.12, 2.5, 0.3), 5)
        light, cover = both.split(3, 1)
        return Stage(ground * (1 - cover) + light, cover, people)

    def _small_things(self, random: BatchRandom) -> Stage:
        """Three things that lie apart, as on a table."""
        stage = self._cutout(random, (0.15, 0.4), 0.45)
        for _ in range(2):
            light, cover, _people = self._cutout(random, (0.15, 0.4), 0.45)
            light = torch.lerp(stage.light, light, cover)
            stage = stage._replace(light=light, subject=torch.maximum(stage.subject, cover))
        return stage

    def _cutout(
        self, random: BatchRandom, size: tuple[float, float] = (0.4, 0.9), spread: float = _SPREAD
    ) -> Stage:
        index = random.indices(len(self.cutouts))
        aspect = self.aspects[index].clamp(0.3, 3).sqrt()
        scale = torch.cat([1 / aspect, aspect], 1) / random.uniform(*size)
        centre = random.normal(spread, 2)
        where = random.place(scale * random.mirror(), random.normal(0.1), origin=centre)
        picture, cover = look(self.cutouts[index] / 255, where).split(3, 1)
        return Stage(to_light(picture), step(cover - 0.6, 0.6), torch.zeros_like(cover))

    def _from_photo(self, random: BatchRandom) -> Stage:
        stage = self.photos.draw(random, self.photos.with_subject)
        scale, foot = random.uniform(1, 1.35), random.down()
        where = (random.coordinates() - foot) * scale + foot + random.normal(0.2) * (1 - foot)
        return Stage(*look(torch.cat(stage, 1), where).split([3, 1, 1], 1))

    def _dish(self, random: BatchRandom) -> Stage:
        """A plate or a bowl, with a piece of a photo in it."""
        squash = torch.cat([random.chance(1), random.either(0.5, 1, random.uniform(1, 1.7))], 1)
        scale = squash / random.uniform(0.3, 0.85)
        x, y = random.place(scale, random.normal(0.2), origin=random.normal(_SPREAD, 2)).split(1, 1)
        power = random.either(0.8, 2, 5)
        radius = (x.abs() ** power + y.abs() ** power) ** (1 / power)
        slope = radius * (x * random.normal(0.25) + y * random.normal(0.25))
        glaze = random.either(0.75, random.uniform(0.4, 0.9), random.uniform(0.1, 0.8, 3) ** 2)
        ring = step(0.03 - (radius - random.uniform(0.7, 1)).abs(), 0.02)
        china = glaze * (slope.clamp(-1, 1) - ring * random.uniform(0, 2, 3)).exp()
        food = self.photos.draw(random, self.photos.any * (1 - self.photos.of_people)).light
        filled = step(random.uniform(0.4, 1.1) - radius + 0.08 * random.field(14), 0.02)
        return Stage(torch.lerp(china, food, filled), step(1 - radius, 0.015), torch.zeros_like(x))
