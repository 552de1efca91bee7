"""Scenes with a shadow on the ground, behind a subject or from a phone, and with none."""

import math

import numpy as np
import torch
from torch import Tensor

from unshade.tasks.scene import GLANCE_SCALE
from unshade.training.pack import Pack, balanced
from unshade.training.synthesis import camera, shade
from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.batches import Batch, mixed, photographed
from unshade.training.synthesis.brushes import brushed
from unshade.training.synthesis.camera import grey, to_light
from unshade.training.synthesis.designs import Designer
from unshade.training.synthesis.filters import blur, look, mean_over, step, wide_blur
from unshade.training.synthesis.occluders import silhouettes
from unshade.training.synthesis.pages import Pages
from unshade.training.synthesis.stages import Grounds, Photos, Stage, Subjects

GLANCE = 32 * math.ceil(256 * GLANCE_SCALE / 32)  # the side of a square photo at a glance
# A real photo holds natural shadows. At full weight it would teach that real shadows stay.
_UNSURE = 0.35


class Scenes:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self.silhouettes = torch.from_numpy(silhouettes(variety, generator)).to(device)
        designer = Designer([pack.files[name] for name in pack.names("fonts")], generator)
        prints = torch.from_numpy(designer.watermarks(variety // 10 + 1)).to(device)
        self.grounds, self.photos = Grounds(pack, self.silhouettes, prints), Photos(pack, device)
        self.subjects = Subjects(pack, self.photos, device)
        self.pages = Pages(pack, designer, self.photos, variety // 30 + 1)
        free = pack.names("pairs", ".free.webp", required=False)
        shadowed = [name.replace(".free.", ".shadow.") for name in free]
        self.pairs = torch.cat([pack.pictures(x, 352, 352) for x in (shadowed, free)], 1).to(device)
        self.pair_weights = balanced(free).to(device)

    def __call__(self, random: BatchRandom) -> Batch:
        # A scene is first judged at a glance, and then corrected at full size under a mask.
        glance = random.size <= GLANCE
        shares = [
            (self._real_pair, (0.08 if glance else 0.22) * bool(len(self.pairs))),
            (self._moved_shadow, (0.07 if glance else 0.16) * bool(len(self.pairs))),
            (self._on_ground, 0.04 if glance else 0.13),
            (self._staged, 0.27 if glance else 0.28),
            (self._behind_real_subject, 0.1 * bool(self.photos.before_wall.any())),
            (self._over_photo, 0.07),
            (self._over_page, 0.09 if glance else 0.02),
            (self._bare_backdrop, 0.05 * glance),
            (self._untouched, 0.31 if glance else 0.1),
            (self._real_shadow, 0.03 * glance * bool(self.photos.shadowed.any())),
        ]
        return brushed(random, mixed(random, shares), 0 if glance else 0.9)

    def _real_shadow(self, random: BatchRandom) -> Batch:
        """It has no truth, so it teaches only the score. A crop may miss the shadow."""
        batch = _as_it_is(random, self.photos.draw(random, self.photos.shadowed, closest=0.85), 0)
        return batch._replace(need=batch.need + 0.8, page=batch.page * math.nan)

    def _untouched(self, random: BatchRandom) -> Batch:
        stage = self.photos.draw(random, self.photos.any)
        return _as_it_is(random, stage, _trust(stage))

    def _bare_backdrop(self, random: BatchRandom) -> Batch:
        """Bricks, tiles and blinds are neither shadows nor lines of print."""
        return _as_it_is(random, _flat(self.grounds.surface(random, painted=0)), _UNSURE)

    def _pair(self, random: BatchRandom) -> tuple[Tensor, Tensor]:
        """A real pair in linear light, which differs only in its shadow."""
        angle = random.either(0.5, 0, random.uniform(0, 4).floor() * math.pi / 2)
        zoom = (random.uniform(0.6, 1.1) * random.normal(0.15, 2).exp()).clamp(max=1)
        shift = random.uniform(-1, 1, 2) * (1 - zoom)
        where = random.place(zoom * random.mirror(), angle + random.normal(0.12), shift)
        both = look(random.pick(self.pairs, self.pair_weights), where, "reflection")
        shadowed, clean = to_light(both).split(3, 1)
        gain = blur(((grey(clean) + 0.01) / (grey(shadowed) + 0.01)).log(), 2, 5)
        mask = (blur((gain > 0.12).float(), 3, 7) * 4).clamp(max=1)
        return shadowed, torch.lerp(shadowed, clean, mask)

    def _real_pair(self, random: BatchRandom) -> Batch:
        shadowed, clean = self._pair(random)
        # Deeper or fainter, by a power of the shadow's own ratio.
        power = 1 + random.normal(0.2).clamp(-0.5, 0.3) * random.chance(0.6)
        shadowed = (clean + 0.004) * ((shadowed + 0.004) / (clean + 0.004)) ** power - 0.004
        # Pairs are few. With a band of other paint on the ground, they cannot be learnt by heart.
        across = random.place(1, random.uniform(0, math.pi), random.normal(0.5, 2))[:, :1]
        band = step(random.log_uniform(0.1, 1.5) - across.abs(), 0.015)
        paint = band * (random.normal(0.4) + random.normal(0.45, 3)) * random.chance(0.4)
        colour = (paint + random.normal(0.25) + random.normal(0.2, 3) * random.chance(0.5)).exp()
        develop = camera.tone_curve(random, random.chance(0.4))
        return photographed(random, develop(shadowed * colour), develop(clean * colour))

    def _moved_shadow(self, random: BatchRandom) -> Batch:
        """A real shadow's depth, colour and edge, on another ground with a thing standing there."""
        shadowed, clean = blur(torch.cat(self._pair(random), 1) + 0.002, 1.3, 3).split(3, 1)
        ground = random.either(
            0.5, self._pair(random)[1], self.grounds.draw(random, painted=0.1)[0]
        )
        stage = self.subjects.set_on(random, ground)
        standing = random.chance(0.5)
        raised = random.coordinates() + stage.subject * standing * random.normal(0.08, 2)
        passing = look((shadowed / clean).clamp(max=1), raised, "border") ** (
            1 - stage.people * standing
        )
        return _exposed(random, torch.lerp(ground, stage.light, standing), passing, 1)

    def _on_ground(self, random: BatchRandom) -> Batch:
        """A shadow in the open, bent by the ground's relief."""
        light, raised = self.grounds.draw(random, painted=0.15)
        texture = shade.relief(light, random.uniform(1.5, 5), 10)
        bend = blur(texture, 1, 2) * random.normal(0.035, 2) + raised * random.normal(0.06, 2)
        bend = bend + random.field(40, 2) * random.uniform(0, 0.08) ** 2
        outline = shade.silhouette(
            random, self.silhouettes, bend, (0.5, 1.6), torch.ones_like(raised)
        )
        hidden = shade.in_sun(random, outline) * random.chance(0.92)

        level = random.either(0.6, random.uniform(-2.7, -0.9), random.uniform(-1.2, -0.25))
        fill = shade.fill_light(random, level, random.either(0.1, -0.6, 1))
        glass = random.uniform(-1.3, -0.3) + random.normal(0.55, 3) + random.rgb(0, 0.2, -0.15)
        fill = random.either(0.08, (glass + random.field(14) * random.uniform(0, 0.3)).exp(), fill)
        # Fill light is uneven, weaker deep under the occluder, and shows relief differently.
        blocked = wide_blur(hidden, random.uniform(8, 20)) * random.uniform(0, 0.5)
        uneven = random.field(3) * random.uniform(0, 0.25) + texture * random.uniform(-0.45, 0.2)
        fill = (fill * (uneven - blocked).exp()).clamp(max=0.97)
        # Demosaicing and the sky's own gradient widen the edge in some channels.
        fringe = random.uniform(0, 0.3, 3) * random.chance(0.4)
        hidden = torch.lerp(hidden, blur(hidden, 2, 5), fringe)
        return _exposed(random, light, 1 + hidden * (fill - 1), 1)

    def _staged(self, random: BatchRandom) -> Batch:
        """A subject set before a wall or on a table, with its own shadow, a phone's, or both."""
        ground = self.grounds.draw(random, painted=0.62)[0]
        # Some stand on a plate, or before a poster or another person, which takes their shadow.
        ground = random.either(0.3, self.subjects.set_on(random, ground).light, ground)
        stage = self.subjects.set_on(random, ground)
        own, phone = random.chance(0.78), random.chance(0.15)
        phone = torch.maximum(phone, (1 - own) * random.chance(0.75))
        passing = _beside_subject(random, stage) ** own
        passing = passing * _indoors(random, stage, phone * self._phones_shadow(random, stage), 2.4)
        if random.size > GLANCE:
            # A small mask is seen close up, where its shadow may fill much of the picture.
            zoom = random.either(0.35, random.uniform(0.45, 0.8), 1)
            centre = random.point(grey(1 - passing).square()).clamp(zoom - 1, 1 - zoom)
            close = look(
                torch.cat([stage.light, passing], 1), random.coordinates() * zoom + centre, "border"
            )
            return _exposed(random, close[:, :3], close[:, 3:], 1)
        return _exposed(random, stage.light, passing, 1)

    def _behind_real_subject(self, random: BatchRandom) -> Batch:
        stage = self.photos.draw(random, self.photos.before_wall)
        passing = _beside_subject(random, stage)
        return _exposed(random, stage.light, passing, _trust(stage))

    def _over_photo(self, random: BatchRandom) -> Batch:
        stage = self.photos.draw(random, self.photos.smooth, closest=0.45)
        passing = _indoors(random, stage, self._phones_shadow(random, stage), 2.4)
        return _exposed(random, stage.light, passing, _trust(stage))

    def _over_page(self, random: BatchRandom) -> Batch:
        light = self.pages.lay_on(random, self.grounds.draw(random, painted=0.5)[0])
        stage = _flat(light)
        hidden = self._phones_shadow(random, stage) * random.chance(0.85)
        batch = _exposed(random, light, _indoors(random, stage, hidden), 1)
        return batch._replace(page=batch.page + 1)

    def _phones_shadow(self, random: BatchRandom, stage: Stage) -> Tensor:
        """The shadow of a phone or a passer-by, over everything but people."""
        raised, area = stage.subject * random.normal(0.08, 2), 1 - stage.people
        outline = shade.silhouette(random, self.silhouettes, raised, (0.45, 1.2), area)
        return _penumbra(random, outline, 0.8, 22) * area


def _flat(light: Tensor) -> Stage:
    """With nothing standing on it."""
    nothing = torch.zeros_like(light[:, :1])
    return Stage(light, nothing, nothing)


def _beside_subject(random: BatchRandom, stage: Stage) -> Tensor:
    """The share of the light that the subject lets pass. Its own colour bounces into its shadow."""
    hidden = _subjects_shadow(random, stage.subject)
    colour = mean_over(stage.light, stage.subject) + 0.02
    bounced = (colour / colour.amax(1, keepdim=True)).log() * random.either(0.4, 0.5, 0)
    return _indoors(random, stage, hidden) * (hidden * bounced * random.uniform(0, 1)).exp()


def _subjects_shadow(random: BatchRandom, subject: Tensor) -> Tensor:
    """The subject's outline, moved aside as by a flash or a lamp, and darkest where they meet."""
    heading, distance = random.uniform(-0.6, math.pi + 0.6), random.log_uniform(0.03, 0.55)
    offset = distance * torch.cat([heading.cos(), heading.sin()], 1)
    x, y = (random.coordinates() - offset).split(1, 1)
    lean = random.normal(0.5) * distance * (y - random.uniform(-1, 1))
    where = torch.cat([x + lean, y], 1) * (1 - distance * random.uniform(-0.3, 0.5, 2))
    hidden = look(subject, where, "border")
    # A subject that touches the surface shades all the way to it.
    between = look(subject, (where + random.coordinates()) / 2, "border")
    hidden = torch.maximum(hidden, between * random.chance(0.5))
    hidden = _penumbra(random, hidden, 0.5, 3 + 35 * distance)
    contact = wide_blur(subject, random.uniform(4, 16)) * random.either(0.55, 1.2, 0)
    hidden = hidden * (1 + contact * random.uniform(0, 0.9)) + contact * random.uniform(0, 0.3)
    return hidden * (1 - subject)


def _penumbra(random: BatchRandom, hidden: Tensor, least: float, most: Number) -> Tensor:
    """Blurred by `least` to `most` pixels, unevenly, and doubled where there are two lamps."""
    apart = random.coordinates() + random.normal(0.08, 2)
    second = random.either(0.2, random.uniform(0.2, 0.5), 0)
    hidden = torch.lerp(hidden, look(hidden, apart, "border"), second)
    sigma = least * (most / least) ** random.uniform(0, 1)
    far = wide_blur(hidden, (sigma * random.uniform(1, 2)).clamp(2, 25))
    share = (sigma / 4 - 0.6 + 0.35 * random.field(3)).clamp(0, 1)
    return torch.lerp(blur(hidden, sigma.clamp(max=4), 9), far, share)


def _indoors(random: BatchRandom, stage: Stage, hidden: Tensor, deepest: float = 3.4) -> Tensor:
    """The share of the light that is left. Light that has bounced round a room is warm."""
    level = -random.log_uniform(0.4, deepest)
    fill = shade.fill_light(random, level, random.either(0.65, random.uniform(-1, 0.1), 0.7))
    surround = wide_blur(stage.light, 20) + 0.02
    bounced = (surround / grey(surround)).clamp(0.3, 2) ** (random.uniform(0, 0.3) * -level)
    fill = (fill * bounced * (random.field(3) * 0.15 * level).exp()).clamp(0.02, 0.95)
    # Past 1, `hidden` takes some of the fill light too.
    return (1 + hidden.clamp(max=1) * (fill - 1)) * fill ** (hidden - 1).clamp(0, 0.7)


def _as_it_is(random: BatchRandom, stage: Stage, weight: Number) -> Batch:
    picture = camera.tone_curve(random, random.chance(0.5))(stage.light * random.normal(0.25).exp())
    return photographed(random, picture, picture, weight=weight)


def _exposed(random: BatchRandom, light: Tensor, passing: Tensor, weight: Number) -> Batch:
    metered = random.log_uniform(0.1, 0.7) / light.mean((1, 2, 3), True).clamp(0.01)
    lamp = (random.either(0.15, random.uniform(0, 0.9), 0) * random.rgb(0.4, -0.2, -1.3)).exp()
    light = light * metered.clamp(max=6) ** random.uniform(0, 0.8) * lamp
    light = light * random.either(0.12, random.uniform(1.3, 2.5), 1)  # a backdrop burnt to white
    develop = camera.tone_curve(random, random.chance(0.7))
    batch = photographed(random, develop(light * passing), develop(light), weight=weight)
    return batch._replace(weight=torch.maximum(batch.weight, batch.mask))


def _trust(stage: Stage) -> Tensor:
    """How far a real photo can be taken to hold no cast shadow: wholly, on its subject."""
    return _UNSURE + (1 - _UNSURE) * stage.subject
