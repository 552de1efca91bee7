"""The compact correction network that every task shares."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.relighting import PEDESTAL
from unshade.training.encoder import CHANNELS, Encoder


@dataclass(frozen=True)
class Shape:
    widths: tuple[int, int, int, int] = (32, 48, 80, 128)  # channels at strides 2, 4, 8 and 16
    attention: int = 2  # blocks at stride 32, which compare light across the whole picture
    refine: bool = True  # the second stage, which removes what the first leaves at an edge
    additive: bool = False  # predict an offset (marks) and not a log gain (shadows)
    hints: int = 1  # the user's mask, then one plane for each task after the first


class Prediction(NamedTuple):
    """All N x 3 x H x W, except `mask`, which has one channel."""

    clean: Tensor
    change: Tensor  # the log gain, or the offset, that turns the photo into `clean`
    coarse: Tensor  # `clean` by the first stage alone
    mask: Tensor  # logits: is the pixel to be changed?
    soften: Tensor  # a further log gain that lifts the subject's own shading


class _Residual(nn.Module):
    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation)
        self.second = _conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.relu(self.first(x)))


class _Attention(nn.Module):
    def __init__(self, channels: int, heads: int = 5) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.qkv, self.out = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.up, self.down = nn.Linear(channels, 2 * channels), nn.Linear(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.flatten(2).transpose(1, 2)
        q, k, v = (
            self.qkv(self.norm1(tokens)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        seen = (q @ k.mT * q.shape[-1] ** -0.5).softmax(-1) @ v
        tokens = tokens + self.out(seen.transpose(1, 2).flatten(2))
        tokens = tokens + self.down(F.relu(self.up(self.norm2(tokens))))
        return tokens.transpose(1, 2).reshape(x.shape)


class _Up(nn.Module):
    """Doubles the resolution and merges the features that were kept at it."""

    def __init__(self, below: int, beside: int, channels: int) -> None:
        super().__init__()
        self.below, self.beside = nn.Conv2d(below, channels, 1), nn.Conv2d(beside, channels, 1)
        self.mix = _Residual(channels)

    def forward(self, below: Tensor, beside: Tensor) -> Tensor:
        return self.mix(_enlarge(self.below(below), 2) + self.beside(beside))


class _Refiner(nn.Module):
    """Sees the first stage's result beside the photo, so a left-over outline is plain to it."""

    def __init__(self, widths: tuple[int, int, int, int]) -> None:
        super().__init__()
        fine, middle, wide = widths[:3]
        self.read = nn.Sequential(_conv(24, fine), nn.ReLU(), _conv(fine, fine))
        self.down1, self.mix1 = _conv(fine, middle, 2), _Residual(middle)
        self.down2, self.mix2 = _conv(middle, wide, 2), _Residual(wide, 2)
        self.up1, self.up2 = _Up(wide, middle, middle), _Up(middle, fine, fine)
        self.write = _head(fine, 16)

    def forward(self, pictures: Tensor, at4: Tensor, at8: Tensor) -> Tensor:
        fine = self.read(F.pixel_unshuffle(pictures, 2))
        middle = self.mix1(self.down1(fine) + at4)
        wide = self.mix2(self.down2(middle) + at8)
        return F.pixel_shuffle(self.write(self.up2(self.up1(wide, middle), fine)), 2)


class Corrector(nn.Module):
    def __init__(self, shape: Shape, *, pretrained: bool = True) -> None:
        super().__init__()
        self.shape = shape
        _, at4, at8, at16 = shape.widths
        self.encoder = Encoder(pretrained=pretrained)
        # ImageNet features ignore brightness and colour cast, which are the very subject here.
        self.plain4, self.plain16 = _conv(3 + shape.hints, at4), _conv(at4, CHANNELS[3])
        self.plain32 = nn.Conv2d(CHANNELS[3], CHANNELS[4], 1)
        self.context = nn.Sequential(*(_Attention(CHANNELS[4]) for _ in range(shape.attention)))
        self.up16 = _Up(CHANNELS[4], CHANNELS[3], at16)
        self.up8, self.up4 = _Up(at16, CHANNELS[2], at8), _Up(at8, CHANNELS[1] + at4, at4)
        self.head = _head(at4, 7)
        self.refiner = _Refiner(shape.widths) if shape.refine else None

    def forward(self, photo: Tensor, hint: Tensor) -> Prediction:
        """`photo` is N x 3 x H x W sRGB in 0..1, with H and W multiples of 32."""
        _, at4, at8, at16, at32 = self.encoder(photo)
        level = 4 * photo - 2 if self.shape.additive else 1.5 * torch.log(photo + PEDESTAL) + 1.2
        level = _vivid(level)
        plain4 = F.relu(self.plain4(F.avg_pool2d(torch.cat([level, hint], 1), 4)))
        plain16 = self.plain16(F.avg_pool2d(plain4, 4))
        context = self.context(0.3 * at32 + self.plain32(F.avg_pool2d(plain16, 2)))
        at8 = self.up8(self.up16(context, 0.3 * at16 + plain16), 0.3 * at8)
        at4 = self.up4(at8, torch.cat([0.3 * at4, plain4], 1))
        change, mask, soften = _enlarge(self.head(at4).float(), 4).split([3, 1, 3], 1)
        mask = 8 * mask
        first = change * mask.sigmoid()
        if self.refiner is not None:
            result = level + (4 if self.shape.additive else 1.5) * _vivid(first)
            detail = self.refiner(torch.cat([level, result], 1), at4, at8).float()
            change, mask = change + 0.5 * detail[:, :3], mask + 8 * detail[:, 3:]
        change = change * mask.sigmoid()
        return Prediction(
            self._apply_to(photo, change), change, self._apply_to(photo, first), mask, soften
        )

    def _apply_to(self, photo: Tensor, change: Tensor) -> Tensor:
        if self.shape.additive:
            return photo + change
        return (photo + PEDESTAL) * change.clamp(-4, 4).exp() - PEDESTAL


def _vivid(x: Tensor) -> Tensor:
    """Triples colour differences, which are small beside brightness and slow to be learnt."""
    return 3 * x - 2 * x.mean(1, keepdim=True)


def _conv(source: int, out: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(source, out, 3, stride, 1)


def _head(source: int, out: int) -> nn.Conv2d:
    """An output layer that starts by changing almost nothing."""
    head = _conv(source, out)
    nn.init.normal_(head.weight, std=1e-3)
    nn.init.zeros_(head.get_parameter("bias"))
    return head


def _enlarge(x: Tensor, times: int) -> Tensor:
    return F.interpolate(x, scale_factor=times, mode="bilinear")
