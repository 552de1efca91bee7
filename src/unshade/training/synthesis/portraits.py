"""Portraits under a cast shadow, under a hat, and with nothing to remove."""

import numpy as np
import torch
from torch import Tensor

from unshade.faces.face import HEAD
from unshade.training.pack import MARGIN, Pack
from unshade.training.synthesis import camera, headwear, shade
from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.batches import Batch, mixed, photographed
from unshade.training.synthesis.daylight import Daylight
from unshade.training.synthesis.filters import blur, mean_over, step, wide_blur
from unshade.training.synthesis.heads import EYES, Head, Heads
from unshade.training.synthesis.occluders import silhouettes

# Every face has shading of its own, beside which a faint shadow is not noticed.
_SALIENCE = 0.55


class Portraits:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        self.heads = Heads(pack, 400, device)
        self.hats = headwear.Hats(pack, self.heads, device)
        shapes = silhouettes(variety, np.random.default_rng(seed))
        self.silhouettes = torch.from_numpy(shapes).to(device)

    def __call__(self, random: BatchRandom) -> Batch:
        shares = [
            (self._cast_shadow, 0.52),
            (self._new_hat, 0.15),
            (self._own_hat, 0.1 * bool(self.heads.in_hats.any())),
            (self._untouched, 0.17),
            (self._hard_sun, 0.06 * bool(self.heads.sunlit.any())),
        ]
        return mixed(random, shares)

    def _head(self, random: BatchRandom, weights: Tensor, moved: float) -> Head:
        zoom = HEAD / MARGIN * random.uniform(0.84, 1.14) * random.normal(0.03, 2).exp()
        shift = random.normal(0.035, 2) - 0.02
        where = random.place(zoom * random.mirror(), random.normal(0.09), shift)
        head = self.heads.draw(random, where, weights, moved=moved)
        return headwear.with_beard(random, head, 0.07)

    def _untouched(self, random: BatchRandom) -> Batch:
        head = self._head(random, self.heads.even, 0.1)
        return _as_it_is(random, self.heads.with_neighbour(random, head, 0.3), sun=0)

    def _hard_sun(self, random: BatchRandom) -> Batch:
        """A face's own shadows stay, but the brow may lie under a hat that has no outline."""
        head = self._head(random, self.heads.sunlit, 0.45)
        batch = _as_it_is(random, head, sun=1)
        unsure = head.bare * 0.8 * step(EYES - head.where[:, 1:], 0.1)
        return batch._replace(weight=batch.weight * (1 - unsure))

    def _cast_shadow(self, random: BatchRandom) -> Batch:
        head = headwear.with_sunglasses(random, self._head(random, self.heads.even, 0.45), 0.04)
        sunny = random.chance(0.62)
        level = random.either(0.7, random.uniform(-3.2, -1.1), random.uniform(-1.5, -0.4))
        fill = shade.fill_light(random, level, random.either(0.2, -0.4, 0.85))
        day = Daylight(random, head, sunny, fill)
        relief = (head.height - 0.6) * random.either(0.8, random.uniform(0.4, 1.2), 0)
        bend = day.sun[:, :2] * relief
        outline = shade.silhouette(
            random, self.silhouettes, bend, (0.4, 1.5), head.skin * head.inside
        )
        hidden = shade.in_sun(random, outline) * random.chance(0.92)
        shadowed = day.shadowed(hidden, hidden * wide_blur(hidden, 14) * random.uniform(0, 0.4))
        # A shadow on the background or on a hat is not the portrait's to remove.
        behind = torch.lerp(day.lit, shadowed, random.chance(0.35))
        subject = head.person * (1 - head.hat)
        spoiled, clean = (torch.lerp(behind, x, subject) for x in (shadowed, day.lit))
        spoiled, clean = spoiled * day.exposure, clean * day.exposure
        batch = _photographed(random, head, spoiled, clean, sunny, _SALIENCE)
        return batch._replace(sun=day.hardness())

    def _new_hat(self, random: BatchRandom) -> Batch:
        head = headwear.with_sunglasses(
            random, self._head(random, self.heads.bare_browed, 0.25), 0.17
        )
        return _under_hat(random, self.hats.put_on(random, head), 0, 0.9)

    def _own_hat(self, random: BatchRandom) -> Batch:
        """The real shade under a brim is to go too, or the network learns that real shade stays."""
        head = self._head(random, self.heads.in_hats, 0.15)
        real = headwear.upper_shade(head) * self.heads.shaded[head.number].view(-1, 1, 1, 1)
        real = real * blur(head.bare, 1, 2)
        head = head._replace(light=head.light * real.exp())
        return _under_hat(random, head, real * random.uniform(0.9, 1.4), 0.68)


def _under_hat(random: BatchRandom, head: Head, real: Number, share: float) -> Batch:
    """This share of the hats cast a shadow, on top of their `real` shade, which is a log."""
    cast = random.chance(share)
    sunny = random.chance(0.8) * cast
    level = torch.lerp(random.uniform(-2.6, -0.5), random.uniform(-3.8, -1.2), sunny)
    # Little sky reaches under a brim, and the light that does has bounced off skin.
    fill = shade.fill_light(random, level, random.either(0.6, -0.8, 0.5))
    day = Daylight(random, head, sunny * random.chance(0.75), fill)
    hidden, close = headwear.shade_under_hat(random, head, sunny)
    cast = cast * (mean_over(hidden, head.skin) < 0.85)
    sky_lost = close * random.uniform(0, 2) * random.rgb(0.9, 1.02, 1.08)
    shadowed = day.shadowed(hidden * cast, sky_lost * cast) * torch.as_tensor(-real).exp()
    # Skin comes up towards the cheeks' level. Hair and sunglasses under the brim stay as they are.
    spoiled = torch.lerp(day.lit, shadowed, head.person * (1 - head.hat))
    hollows = headwear.upper_shade(head._replace(light=day.lit)) * hidden * cast
    clean = torch.lerp(spoiled, day.lit * (0.3 * hollows).exp(), blur(head.bare, 0.8, 2))
    # Hats are mostly met in whole-length photos, where the face is small and contrasty.
    contrast = random.either(0.5, random.uniform(0, 0.3), 0)
    middle = mean_over(camera.grey(day.lit), head.skin).clamp(0.01)
    spoiled, clean = (
        x * (camera.grey(x) / middle).clamp(1e-3) ** contrast for x in (spoiled, clean)
    )
    # Soft shade under a brim on a dull day looks natural, and few would want it changed.
    salience = _SALIENCE * (0.42 + 0.7 * sunny)
    batch = _photographed(
        random, head, spoiled * day.exposure, clean * day.exposure, sunny, salience
    )
    return batch._replace(weight=batch.weight * (1 + 0.7 * batch.mask * batch.skin))


def _as_it_is(random: BatchRandom, head: Head, *, sun: float) -> Batch:
    light = head.light * (random.normal(0.35) + 0.15 * random.field(3)).exp()
    batch = _photographed(random, head, light, light, random.chance(0.15), _SALIENCE)
    return batch._replace(sun=torch.full_like(batch.sun, sun))


def _photographed(
    random: BatchRandom, head: Head, spoiled: Tensor, clean: Tensor, sunny: Tensor, salience: Number
) -> Batch:
    """From linear light. A synthetic sun always gets a camera's own tone curve."""
    develop = camera.tone_curve(random, torch.maximum(sunny, random.chance(0.4)))
    spoiled, clean = develop(spoiled), develop(clean)
    # The same error is a larger part of a dark face's brightness.
    darkness = (0.5 / (mean_over(camera.grey(clean), head.skin) + 0.01)).clamp(0.75, 1.9)
    batch = photographed(
        random,
        spoiled,
        clean,
        inside=head.inside,
        weight=darkness,
        skin=head.bare,
        softest=2.2,
        salience=salience * darkness.sqrt(),
    )
    return batch._replace(hat=((head.hat * head.inside).mean((1, 2, 3)) > 0.01).float())
