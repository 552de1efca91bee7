"""The training pictures in memory, and the augmented batches drawn from them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.errors import UnshadeError
from unshade.photo import read, read_mask
from unshade.render.view import affine, view
from unshade.training.cycle.layouts import DataError, Split, pairs, pictures
from unshade.training.cycle.settings import CycleSettings

_Read = TypeVar("_Read")


class Batch(NamedTuple):
    """Pictures are Nx3xHxW, sRGB in 0..1. Each discriminator judges a picture beside a partner."""

    shadowed: Tensor  # v
    clean: Tensor  # u
    shadowed_partner: Tensor
    clean_partner: Tensor
    mask: Tensor | None = None  # m, Nx1xHxW, if the data set has masks


class Data:
    """Reads and checks every picture at once, so that nothing can fail in mid-run."""

    def __init__(self, split: Split, settings: CycleSettings) -> None:
        self.settings = settings
        side = round(settings.size * (settings.zoom if settings.augment else 1))
        if settings.paired:
            groups = [pairs(split)]
        else:
            groups = [[(path,) for path in pictures(f)] for f in (split.shadowed, split.clean)]
        self.stacks = [load(self._share(group), side) for group in groups]

    def batch(self, number: int, device: torch.device) -> Batch:
        """Batch `number` of the run. Its augmentation comes from torch's random state."""
        drawn = [self._draw(domain, number).to(device) for domain in range(len(self.stacks))]
        if self.settings.paired:
            shadowed, clean, mask = drawn[0].tensor_split([3, 6], dim=1)
            return Batch(shadowed, clean, clean, shadowed, mask if mask.numel() else None)
        # With no truth to hold beside a picture, its partner is another of the same domain.
        shadowed, clean = drawn
        partners = [self._draw(domain, number, order=1).to(device) for domain in (0, 1)]
        return Batch(shadowed, clean, partners[0], partners[1])

    def _share(self, scenes: Sequence[tuple[Path, ...]]) -> list[tuple[Path, ...]]:
        order = np.random.default_rng(self.settings.seed).permutation(len(scenes))
        return [scenes[i] for i in order[: max(1, round(len(scenes) * self.settings.data_share))]]

    def _draw(self, domain: int, number: int, order: int = 0) -> Tensor:
        """Without replacement: each pass over a domain has its own seeded order."""
        settings, stack = self.settings, self.stacks[domain]
        chosen = []
        for position in range(number * settings.batch, (number + 1) * settings.batch):
            epoch, index = divmod(position, len(stack))
            shuffle = np.random.default_rng([settings.seed, domain, order, epoch])
            chosen.append(stack[shuffle.permutation(len(stack))[index]] / 255)
        if not settings.augment:
            return torch.stack([_crop(scene, settings, zoom=1) for scene in chosen])
        return torch.stack([_augment(scene, settings) for scene in chosen * (1 + settings.copies)])


def load(scenes: Sequence[tuple[Path, ...]], side: int) -> Tensor:
    """N x C x side x side, uint8: each scene's files stacked as channels, a mask being the last."""

    def attempt(files: tuple[Path, ...]) -> np.ndarray | str:
        try:
            return _scene(files, side)
        except DataError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(attempt, scenes))
    if problems := sorted(each for each in loaded if isinstance(each, str)):
        raise DataError.listing("These pictures cannot be used:", problems)
    return torch.from_numpy(np.stack(loaded)).permute(0, 3, 1, 2).contiguous()


def turn(pictures: Tensor, quarters: int) -> Tensor:
    return pictures.rot90(quarters, (-2, -1))


def _scene(files: tuple[Path, ...], side: int) -> np.ndarray:
    photos = [_named(read, path) for path in files[:2]]
    extent = photos[0].pixels.shape[1::-1]
    if (other := photos[-1].pixels.shape[1::-1]) != extent:
        raise DataError(
            f"{files[0]} is {extent[0]}x{extent[1]}, but {files[1]} is {other[0]}x{other[1]}"
        )
    views = [view(photo, affine(np.array(extent) / side), (side, side)) for photo in photos]
    masks = [_named(partial(read_mask, photo=photos[0]), path) for path in files[2:]]
    planes = [seen.pixels for seen in views] + [views[0].sample(mask) for mask in masks]
    return np.rint(np.dstack(planes).clip(0, 1) * 255).astype(np.uint8)


def _named(reader: Callable[[Path], _Read], path: Path) -> _Read:
    try:
        return reader(path)
    except UnshadeError as error:
        raise DataError(f"{path}: {error}") from error


def _augment(scene: Tensor, settings: CycleSettings) -> Tensor:
    """One random crop, quarter turn, flip and exposure, for all of a scene's pictures alike."""
    scene = _crop(scene, settings, zoom=settings.zoom ** float(torch.rand(())))
    scene = turn(scene, int(torch.randint(4, ())))
    scene = scene.flip(-1) if torch.rand(()) < 0.5 else scene
    gain = torch.exp(settings.jitter * (torch.randn(()) + torch.randn(3, 1, 1) / 2))
    photos = scene[:6] * gain.repeat(len(scene) // 3, 1, 1)
    return torch.cat([photos / photos.max().clamp(min=1), scene[6:]])


def _crop(scene: Tensor, settings: CycleSettings, *, zoom: float) -> Tensor:
    side = scene.shape[-1]
    window = round(side * settings.crop / settings.size / zoom)
    top, left = torch.randint(side - window + 1, (2,)).tolist()
    part = scene[None, :, top : top + window, left : left + window]
    return F.interpolate(part, settings.crop, mode="bilinear", antialias=True)[0]
