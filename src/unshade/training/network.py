"""The compact correction network that every task shares."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.models.network_file import JUDGEMENTS
from unshade.render.relighting import PEDESTAL
from unshade.training.encoder import CHANNELS, Encoder

OUTPUTS = ("skin", "score", *JUDGEMENTS)  # those that it may have, beside the picture and mask


@dataclass(frozen=True)
class Shape:
    widths: tuple[int, int, int, int] = (32, 48, 80, 128)  # channels at strides 2, 4, 8 and 16
    attention: int = 2  # blocks at stride 32, which compare light across the whole picture
    refine: bool = True  # the second stage, which removes what the first leaves at an edge
    additive: bool = False  # predict an offset (marks) and not a log gain (shadows)
    hints: int = 1  # the user's mask, then one plane for each task after the first
    skin: bool = False  # also find the subject's bare skin
    score: bool = False  # also judge how much the picture needs the correction
    sun: bool = False  # also judge whether the light on that skin is hard
    hat: bool = False  # also judge whether the subject wears a hat
    page: bool = False  # also judge whether the picture is of a page
    glances: bool = False  # with no mask it is run without its second stage


class Prediction(NamedTuple):
    """Pictures are N x 3 x H x W, and maps N x 1 x H x W."""

    clean: Tensor
    change: Tensor  # the log gain, or the offset, that turns the photo into `clean`
    coarse: Tensor  # `clean` by the first stage alone
    mask: Tensor  # logits: is the pixel to be changed?
    skin: Tensor | None  # logits: is it the subject's bare skin?
    score: Tensor | None  # N logits
    sun: Tensor | None  # N logits
    hat: Tensor | None  # N logits
    page: Tensor | None  # N logits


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
        fine = self.read(_channels_last(F.pixel_unshuffle(pictures, 2)))
        middle = self.mix1(self.down1(fine) + at4)
        wide = self.mix2(self.down2(middle) + at8)
        return F.pixel_shuffle(self.write(self.up2(self.up1(wide, middle), fine)), 2)


class _Scorer(nn.Module):
    """Pools evidence from the whole picture, and from where the network would change it."""

    def __init__(self, local: int) -> None:
        super().__init__()
        self.local, self.whole = nn.Conv2d(local + 2, 48, 1), nn.Conv2d(CHANNELS[4], 24, 1)
        self.mix, self.out = nn.Linear(2 * 48 + 2 * 24, 48), nn.Linear(48, 1)

    def forward(self, at8: Tensor, context: Tensor, change: Tensor, mask: Tensor) -> Tensor:
        found = torch.cat([mask, change.abs().mean(1, keepdim=True)], 1).detach()
        found = F.avg_pool2d(found, 8)
        local = F.relu(self.local(torch.cat([at8, 8 * found], 1))) * found[:, :1]
        whole = F.relu(self.whole(context))
        pooled = [local.amax((2, 3)), (20 * local.mean((2, 3))).log1p()]
        pooled += [0.3 * whole.amax((2, 3)), whole.mean((2, 3))]
        return self.out(F.relu(self.mix(torch.cat(pooled, 1)))).float()[:, 0]


class _SunJudge(nn.Module):
    """Pools how the light varies over the skin, and what the whole picture says of the weather."""

    def __init__(self, local: int) -> None:
        super().__init__()
        self.local, self.whole = _conv(local + 1, 32, 2), nn.Conv2d(CHANNELS[4], 24, 1)
        self.mix, self.out = nn.Linear(2 * 32 + 24, 32), nn.Linear(32, 1)

    def forward(self, at4: Tensor, context: Tensor, level: Tensor, skin: Tensor) -> Tensor:
        level, skin = F.avg_pool2d(level.mean(1, keepdim=True), 4), skin.detach()
        usual = (level * skin).mean((2, 3), keepdim=True) / (skin.mean((2, 3), keepdim=True) + 1e-3)
        local = F.relu(self.local(torch.cat([at4, 6 * (level - usual) * skin], 1)))
        skin = F.avg_pool2d(skin, 2)
        mean = (local * skin).mean((2, 3)) / (skin.mean((2, 3)) + 1e-3)
        pooled = [mean, 0.3 * (local * skin).amax((2, 3)), F.relu(self.whole(context)).mean((2, 3))]
        return self.out(F.relu(self.mix(torch.cat(pooled, 1)))).float()[:, 0]


class _ContentJudge(nn.Module):
    """Pools the encoder's own features, which tell a hat from hair, or writing from gravel."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.coarse = nn.Conv2d(CHANNELS[3], 48, 1), nn.Conv2d(CHANNELS[4], 48, 1)
        self.out = nn.Linear(2 * 48, 1)

    def forward(self, at16: Tensor, at32: Tensor) -> Tensor:
        pooled = [F.relu(x).mean((2, 3)) for x in (self.fine(0.3 * at16), self.coarse(0.3 * at32))]
        return 4 * self.out(torch.cat(pooled, 1)).float()[:, 0]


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
        self.head = _head(at4, 4)
        self.refiner = _Refiner(shape.widths) if shape.refine else None
        self.skin = nn.Sequential(_conv(at4, 24), nn.ReLU(), _head(24, 1)) if shape.skin else None
        self.scorer = _Scorer(at8) if shape.score else None
        self.sun_judge = _SunJudge(at4) if shape.sun else None
        self.hat_judge = _ContentJudge() if shape.hat else None
        self.page_judge = _ContentJudge() if shape.page else None

    def forward(self, photo: Tensor, hint: Tensor, *, glance: bool = False) -> Prediction:
        """`photo` is N x 3 x H x W sRGB in 0..1, with H and W multiples of 32."""
        _, at4, at8, at16, at32 = self.encoder(_channels_last(photo))
        level = 4 * photo - 2 if self.shape.additive else 1.5 * torch.log(photo + PEDESTAL) + 1.2
        level = _vivid(level)
        plain4 = F.relu(self.plain4(_channels_last(F.avg_pool2d(torch.cat([level, hint], 1), 4))))
        plain16 = self.plain16(F.avg_pool2d(plain4, 4))
        context = self.context(0.3 * at32 + self.plain32(F.avg_pool2d(plain16, 2)))
        at8 = self.up8(self.up16(context, 0.3 * at16 + plain16), 0.3 * at8)
        at4 = self.up4(at8, torch.cat([0.3 * at4, plain4], 1))
        change, mask = _enlarge(self.head(at4).float().contiguous(), 4).split([3, 1], 1)
        mask = 8 * mask
        first = change * mask.sigmoid()
        if self.refiner is not None and not glance:
            result = level + (4 if self.shape.additive else 1.5) * _vivid(first)
            detail = self.refiner(torch.cat([level, result], 1), at4, at8).float().contiguous()
            change, mask = change + 0.5 * detail[:, :3], mask + 8 * detail[:, 3:]
        chance = mask.sigmoid()
        change = change * chance
        skin = sun = None
        if self.skin is not None:
            skin = 8 * self.skin(at4).float()
            if self.sun_judge is not None:
                sun = self.sun_judge(at4, context, level, skin.sigmoid())
        return Prediction(
            clean=self._apply_to(photo, change),
            change=change,
            coarse=self._apply_to(photo, first),
            mask=mask,
            skin=None if skin is None else _enlarge(skin, 4),
            score=None if self.scorer is None else self.scorer(at8, context, change, chance),
            sun=sun,
            hat=None if self.hat_judge is None else self.hat_judge(at16, at32),
            page=None if self.page_judge is None else self.page_judge(at16, at32),
        )

    def with_outputs_of(self, other: Shape) -> "Corrector":
        """A copy with the outputs of another shape. One that it lacked starts untrained."""
        outputs = {name: getattr(other, name) for name in OUTPUTS}
        shape = replace(self.shape, **outputs, glances=other.glances)
        network = Corrector(shape, pretrained=False)
        network.load_state_dict(self.state_dict(), strict=False)
        return network

    def _apply_to(self, photo: Tensor, change: Tensor) -> Tensor:
        if self.shape.additive:
            return photo + change
        return (photo + PEDESTAL) * change.clamp(-4, 4).exp() - PEDESTAL


def _vivid(x: Tensor) -> Tensor:
    """Triples colour differences, which are small beside brightness and slow to be learnt."""
    return 3 * x - 2 * x.mean(1, keepdim=True)


def _channels_last(x: Tensor) -> Tensor:
    """Convolutions are fastest in this layout, and arithmetic on three channels in the other."""
    return x.contiguous(memory_format=torch.channels_last)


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
