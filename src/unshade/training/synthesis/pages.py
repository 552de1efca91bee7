"""Pages as a phone sees them: scans and drawn notes, close up or lying on a desk."""

import math

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn import functional as F

from unshade.training.pack import PAGE, Pack
from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.camera import to_light
from unshade.training.synthesis.designs import CHINESE, Designer
from unshade.training.synthesis.filters import blur, look, step
from unshade.training.synthesis.stages import Photos

_BOXES = (0.4, "blank"), (0.35, "photo"), (0.25, "photo"), (0.15, "photo"), (0.2, "tint")


class Pages:
    def __init__(self, pack: Pack, designer: Designer, photos: Photos, variety: int) -> None:
        scans = pack.pictures(pack.names("pages", required=False), PAGE, PAGE, "L")
        notes = torch.from_numpy(np.stack([_note(designer) for _ in range(variety)]))[:, None]
        device, self.photos = photos.pictures.device, photos
        self.sheets = torch.cat([scans, notes]).to(device)
        shares = [torch.ones(len(kind)) / max(1, len(kind)) for kind in (scans, notes)]
        self.weights = torch.cat(shares).to(device)

    def lay_on(self, random: BatchRandom, desk: Tensor) -> Tensor:
        """Linear light, N x 3 x H x W."""
        zoom = random.either(0.35, random.log_uniform(0.25, 0.8), random.uniform(0.8, 1.3))
        # A narrow sheet is a receipt.
        shape = random.either(0.12, random.uniform(1.5, 2.2), random.uniform(0.9, 1.35))
        quarter = random.either(0.3, random.uniform(0, 4).floor() * math.pi / 2, 0)
        angle = quarter + random.normal(random.either(0.3, 0.3, 0.04))
        slant = 1 + (random.coordinates() * random.normal(0.08, 2)).sum(1, keepdim=True)
        shift = random.uniform(-1, 1, 2) * ((1 - zoom).clamp(0) + 0.08)
        where = random.place(zoom * torch.cat([shape, random.chance(1)], 1), angle) / slant + shift
        where = where + random.field(4, 2) * zoom * random.uniform(0, 0.02)  # the paper's curl

        sheet = random.either(
            0.4, self._small_print(random), random.pick(self.sheets, self.weights)
        )
        # Sampling a larger picture skips pixels, so small print is blurred first.
        sheet = blur(sheet, (random.uniform(0.35, 0.6) * zoom * PAGE / random.size).clamp(0.3), 3)
        ink = random.either(0.65, random.uniform(0, 0.25), random.uniform(0, 0.7, 3))
        ink = random.either(0.15, random.uniform(0.4, 0.75), ink)  # pencil
        paper = random.normal(0.06, 3) + random.normal(0.3, 3) * random.chance(0.12)
        page = to_light(torch.lerp(ink, random.chance(1), look(sheet, where, "border")))
        page = (
            self._illustrated(random, page, (where - shift) / zoom.clamp(max=1))
            * paper.exp()
            * random.uniform(0.5, 0.9)
        )
        page = page * (random.field(3) * random.uniform(0, 0.3)).exp()
        desk = desk * random.either(0.3, random.log_uniform(0.03, 0.5), 1)
        return torch.lerp(desk, page, step(1 - where.abs().amax(1, keepdim=True), 0.01))

    def _small_print(self, random: BatchRandom) -> Tensor:
        """The middles of four sheets on one, within a margin, as in a journal."""
        middle = slice(PAGE // 8, -PAGE // 8)
        parts = [random.pick(self.sheets, self.weights)[..., middle, middle] for _ in range(4)]
        columns = torch.cat([torch.cat(parts[:2], 2), torch.cat(parts[2:], 2)], 3)
        return F.pad(F.avg_pool2d(columns, 2), [PAGE // 8] * 4, value=1)

    def _illustrated(self, random: BatchRandom, page: Tensor, where: Tensor) -> Tensor:
        """With blank stretches, and boxes that hold a photo or a tint, in the part that shows."""
        photo = F.adaptive_avg_pool2d(self.photos.draw(random, self.photos.any).light, 96)
        for share, kind in _BOXES:
            within = (where - random.uniform(-0.6, 0.6, 2)) / random.uniform(0.1, 0.55, 2)
            box = step(1 - within.abs().amax(1, keepdim=True), 0.03) * random.chance(share)
            if kind == "photo":
                content = look(photo, within * random.mirror(), "border")
            else:
                content = page * random.uniform(0.3, 1, 3) if kind == "tint" else random.chance(1)
            page = torch.lerp(page, content, box)
        return page


def _note(designer: Designer) -> np.ndarray:
    """Ragged lines of writing, some on ruled paper: PAGE x PAGE uint8, white where bare."""
    random, sheet = designer.random, Image.new("L", (PAGE, PAGE), 255)
    pen, font = ImageDraw.Draw(sheet), random.choice(designer.text_fonts)
    chinese = [index for index, *span in designer.symbols if tuple(span) == CHINESE]
    if in_chinese := bool(chinese) and random.random() < 0.25:
        font = random.choice(chinese)
    size = int(np.exp(random.uniform(np.log(9), np.log(36))))
    ruling = int(random.integers(120, 220)) if random.random() < 0.3 else 255
    left, bottom = random.uniform(0.03, 0.2) * PAGE, min(1, random.uniform(0.4, 1.5)) * PAGE
    for y in np.arange(random.uniform(0.04, 0.15) * PAGE, PAGE, size * random.uniform(1.2, 2.2)):
        pen.line([(0, y), (PAGE, y)], ruling)
        letters = int(min(1, random.uniform(0.25, 1.6)) * (PAGE - 2 * left) / size)
        if in_chinese:
            text = "".join(map(chr, random.integers(*CHINESE, letters)))
        else:
            text = " ".join(designer.words() for _ in range(letters))[: 2 * letters]
        if y < bottom and random.random() < 0.88:
            pen.text((left + random.uniform(0, size), y), text, 0, designer.font(font, size), "ls")
    return np.asarray(sheet)
