"""The terms of the objective. Pictures are 1x3xHxW sRGB in 0..1, regions and masks 1x1xHxW."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.models.perceptual import Lpips

FLOOR = 0.12  # added before a logarithm, so that noise in the blacks counts for little
SMALLEST = 32  # pixels; VGG halves a crop four times


class RegionLpips:
    """LPIPS to one photo within a region (Eq. 4), or within the region's box alone (Eq. 9)."""

    def __init__(self, lpips: Lpips, photo: Tensor, region: Tensor, *, crop: bool = False) -> None:
        self.lpips, self.region = lpips, region
        self.rows = _span(region[0, 0].amax(1)) if crop else slice(None)
        self.columns = _span(region[0, 0].amax(0)) if crop else slice(None)
        self.target = self._embed(photo)

    def _embed(self, picture: Tensor) -> list[Tensor]:
        return self.lpips.embed((picture * self.region)[..., self.rows, self.columns])

    def __call__(self, picture: Tensor) -> Tensor:
        return self.lpips.distance(self._embed(picture), self.target)[0]


def _span(profile: Tensor) -> slice:
    first, last = profile.nonzero()[[0, -1], 0].tolist()
    length = max(last + 1 - first, SMALLEST)
    start = max(min((first + last + 1 - length) // 2, len(profile) - length), 0)
    return slice(start, start + length)


def noise_correlation(maps: Sequence[Tensor]) -> Tensor:
    """How far noise maps (each 1x1xRxR) hold a picture, at each scale down to 8 px (Eq. 5-6)."""
    terms: list[Tensor] = []
    pyramid: list[Tensor] = []
    side = max(noise.shape[-1] for noise in maps)
    while level := pyramid + [noise for noise in maps if noise.shape[-1] == side]:
        stack = torch.cat(level)
        terms += [(stack * stack.roll(1, axis)).mean((1, 2, 3)) for axis in (2, 3)]
        pyramid = [F.avg_pool2d(stack, 2)] if side > 8 else []
        side //= 2
    return torch.cat(terms).square().sum()


def squared_error(picture: Tensor, photo: Tensor, region: Tensor) -> Tensor:
    """Eq. 8."""
    return ((picture - photo) * region).square().mean()


def indecision(lit: Tensor) -> Tensor:
    """The mask's distance from binary (Eq. 12)."""
    return torch.minimum(lit, 1 - lit).mean()


def light_error(picture: Tensor, photo: Tensor, region: Tensor, brighter: float = 1) -> Tensor:
    """A robust error in log light. Being brighter than the photo counts `brighter` times."""
    excess = ((picture + FLOOR) / (photo + FLOOR)).log()
    weight = region * torch.where(excess.mean(1, keepdim=True) > 0, brighter, 1.0)
    return (weight * (excess.square() + 0.03**2).sqrt()).mean() / region.mean()


def darkness(face: Tensor, photo: Tensor, part: Tensor, skin: Tensor) -> Tensor:
    """How far a part of a face is much darker than the photo's lit skin, as under drawn hair."""
    light, seen = ((each.mean(1, keepdim=True) + FLOOR).log() for each in (face, photo))
    lit = seen.where(skin > 0, torch.nan).nanquantile(0.7).nan_to_num()
    return (F.relu(lit - 0.4 - light) * part).sum() / (skin.sum() + 1)


def extent(lit: Tensor, region: Tensor) -> Tensor:
    """The share of a region that the mask covers."""
    return ((1 - lit) * region).mean() / region.mean()


def roughness(mask: Tensor) -> Tensor:
    """Total variation, in lengths of the picture's side, so that it is the same at every size."""
    return (mask.diff(dim=2).abs().mean() + mask.diff(dim=3).abs().mean()) * mask.shape[2] / 2
