"""Tattoos and watermarks. The hint's second plane says which of the two must go."""

import numpy as np
import torch
from torch import Tensor

from unshade.faces.face import HEAD
from unshade.training.pack import MARGIN, Pack
from unshade.training.synthesis import camera, headwear, ink
from unshade.training.synthesis.batch_random import BatchRandom, Number
from unshade.training.synthesis.batches import Batch, mixed, photographed
from unshade.training.synthesis.brushes import brushed
from unshade.training.synthesis.designs import Designer
from unshade.training.synthesis.filters import blur, grow, look, mean_over, step, wide_blur
from unshade.training.synthesis.heads import Head, Heads
from unshade.training.synthesis.stages import Photos

SCALE = 512  # pixels across a head's crop; training sees a part of it


class Marks:
    def __init__(self, pack: Pack, device: torch.device, variety: int, seed: int) -> None:
        self.heads, self.photos = Heads(pack, 560, device), Photos(pack, device)
        self.everyone = self.heads.even + self.heads.shaded * self.heads.even.mean()
        fonts = [pack.files[name] for name in pack.names("fonts")]
        designer = Designer(fonts, np.random.default_rng(seed))
        self.tattoos = torch.from_numpy(designer.tattoos(variety // 2)).to(device)
        self.watermarks = torch.from_numpy(designer.watermarks(variety // 3)).to(device)

    def __call__(self, random: BatchRandom) -> Batch:
        shares = [
            (self._tattooed_head, 0.36),
            (self._tattooed_limb, 0.08),
            (self._watermarked_head, 0.24),
            (self._watermarked_photo, 0.05),
            (self._untouched, 0.27),
        ]
        return mixed(random, shares)

    def _untouched(self, random: BatchRandom) -> Batch:
        head, picture, _ = self._head(random, spread=1.1)
        watermarking = random.chance(0.5)
        picture = self._printed_on(random, head, picture, 0.3 * (1 - watermarking))
        return _marked(random, picture, picture, watermarking, head.inside, masked=0.08)

    def _tattooed_head(self, random: BatchRandom) -> Batch:
        head, clean, enlarged = self._head(random, spread=0.6)
        clean = self._printed_on(random, head, clean, 0.35)
        # Ink goes on the eyelids and brows of only a few.
        skin = random.either(0.75, head.skin, head.bare) * head.inside
        bend = random.normal(0.2, 2) * (head.height - 0.6)
        spoiled = self._inked(random, clean, skin, enlarged, bend)
        return _marked(random, spoiled, clean, 0, head.inside, masked=0.25)

    def _tattooed_limb(self, random: BatchRandom) -> Batch:
        """A rounded band of someone's skin across a photo. Only a mask leads the network there."""
        head, _, _ = self._head(random, spread=0.3)
        x = random.place(1, random.uniform(0, 6.3), random.normal(0.25, 2))[:, :1]
        x = (x + 0.1 * random.field(3)) / random.uniform(0.5, 1.8)
        shading = (
            x * random.normal(0.35) - x.square() * random.uniform(0, 0.8) + 0.1 * random.field(5)
        )
        grain = random.field(random.size // 2) * random.uniform(0, 0.05)
        skin = step(1 - x.abs(), 0.015)
        light = (
            mean_over(head.light, head.skin).clamp(0.01) ** 0.8
            * (shading.clamp(-2, 0.5) + grain).exp()
        )
        behind = self.photos.draw(random, self.photos.any).light
        clean = camera.to_srgb(torch.lerp(behind, light * _moles(random, skin), skin))
        spoiled = self._inked(random, clean, skin, 1.4, 0)
        return _marked(random, spoiled, clean, 0, 1, masked=1)

    def _watermarked_head(self, random: BatchRandom) -> Batch:
        head, clean, _ = self._head(random, spread=0.9)
        cover, paint = ink.watermark(random, self.watermarks)
        return _marked(random, torch.lerp(clean, paint, cover), clean, 1, head.inside, masked=0.2)

    def _watermarked_photo(self, random: BatchRandom) -> Batch:
        clean = camera.to_srgb(self.photos.draw(random, self.photos.any).light)
        cover, paint = ink.watermark(random, self.watermarks)
        return _marked(random, torch.lerp(clean, paint, cover), clean, 1, 1, masked=1)

    def _head(self, random: BatchRandom, spread: float) -> tuple[Head, Tensor, Tensor]:
        """A part of a head, up to `spread` from its middle; its picture; and its scale."""
        enlarged = random.either(0.5, random.uniform(0.8, 1.2), random.uniform(0.5, 1.3))
        zoom = HEAD / MARGIN * random.size / SCALE / enlarged
        shift = random.uniform(-1, 1, 2) * spread + 0.15 * random.down()
        where = random.place(
            zoom * random.mirror(), random.normal(0.2), shift * (1 - zoom).clamp(0)
        )
        head = self.heads.draw(random, where, self.everyone, moved=0.2)
        head = headwear.with_beard(random, head, 0.04)
        # Coloured lamps, and wood or cloth in the colour of skin, are no sign of ink.
        lamps = 0.12 * random.field(3) + random.field(4, 3) * random.either(0.12, 0.45, 0)
        lamps = lamps + (head.height - wide_blur(head.height, 12)) * random.normal(
            9, 3
        ) * random.chance(0.1)
        tone = mean_over(head.light, head.skin) / (mean_over(head.light, 1 - head.bare) + 0.01)
        lamps = lamps + (1 - head.bare) * tone.clamp(0.2, 5).log() * random.chance(0.15)
        light = head.light * _moles(random, head.skin) * lamps.exp()
        return head, camera.tone_curve(random, random.chance(0.5))(light), enlarged

    def _inked(
        self, random: BatchRandom, picture: Tensor, skin: Tensor, enlarged: Number, bend: Number
    ) -> Tensor:
        cover = ink.scattered(random, self.tattoos, skin, enlarged, bend)
        where = random.place(random.uniform(0.5, 1.3), random.uniform(0, 6.3))
        source = look(random.pick(self.photos.pictures)[:, :3], where, "reflection")
        drawing = ink.shaded_drawing(random, source) * random.chance(0.35)
        return ink.tattooed(random, picture, torch.maximum(cover, drawing), skin)

    def _printed_on(
        self, random: BatchRandom, head: Head, picture: Tensor, share: Number
    ) -> Tensor:
        """The same designs on clothes, hats and the background, where they must stay."""
        elsewhere = 1 - grow(grow((2 * head.bare).clamp(max=1)))
        cover = ink.scattered(random, self.tattoos, elsewhere, 0.8) * elsewhere
        dye = random.either(0.5, random.uniform(0, 0.3), random.uniform(0, 1, 3))
        dye = random.either(0.5, dye, picture * random.uniform(0.1, 0.6))
        return torch.lerp(picture, dye, cover * (random.uniform(0, 1) < share))


def _marked(
    random: BatchRandom,
    spoiled: Tensor,
    clean: Tensor,
    watermarking: Number,
    inside: Number,
    *,
    masked: float,
) -> Batch:
    batch = photographed(random, spoiled, clean, inside=inside, softest=1.6, faintest=0.015)
    # A crop shows only part of a head, and the smallest tattoo is as much wanted gone as any.
    found = (batch.photo - batch.clean).abs().amax(1).sub(0.04).clamp(0).sum((1, 2))
    hint = torch.cat([batch.hint, batch.hint + watermarking], 1)
    batch = brushed(random, batch._replace(hint=hint, need=found / (found + 2)), masked)
    # What only a mask leads to must not be learnt as something to remove without one.
    return batch._replace(weight=batch.weight * batch.hint[:, :1]) if masked == 1 else batch


def _moles(random: BatchRandom, skin: Tensor) -> Tensor:
    """Moles and freckles, as a factor on the light: they must stay."""
    sigma = random.uniform(0.9, 3)
    seeds = (torch.rand_like(skin) < random.log_uniform(2e-5, 2e-4)) * torch.rand_like(skin)
    moles = (blur(seeds, sigma, 8) * 18 * sigma**2).clamp(max=1)
    moles = moles * random.uniform(0.5, 2) * random.chance(0.35)
    freckles = (random.field(random.size // 3) - 0.6).clamp(0) * random.field(5).clamp(0, 1)
    freckles = freckles * random.uniform(0.1, 0.6) * random.chance(0.15)
    return (-(moles + freckles) * skin * random.rgb(0.75, 1, 1.15)).exp()
