"""MobileNetV3-Large (Howard et al. 2019) up to its first block at stride 32.

The names follow timm's checkpoint, which is read directly because timm needs torchvision.
"""

from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.models import downloads

# For each stage, each block's expanded channels, output channels, kernel, stride and squeeze.
_STAGES = (
    ((64, 24, 3, 2, 0), (72, 24, 3, 1, 0)),
    ((72, 40, 5, 2, 24), (120, 40, 5, 1, 32), (120, 40, 5, 1, 32)),
    ((240, 80, 3, 2, 0), (200, 80, 3, 1, 0), (184, 80, 3, 1, 0), (184, 80, 3, 1, 0)),
    ((480, 112, 3, 1, 120), (672, 112, 3, 1, 168)),
    ((672, 160, 5, 2, 168),),
)
CHANNELS = (16, 24, 40, 112, 160)  # at strides 2 to 32


class _Squeeze(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        pooled = x.mean((2, 3), keepdim=True)
        return x * F.hardsigmoid(self.conv_expand(F.relu(self.conv_reduce(pooled))))


class _Depthwise(nn.Conv2d):
    def __init__(self, channels: int, kernel: int, stride: int) -> None:
        super().__init__(
            channels, channels, kernel, stride, kernel // 2, groups=channels, bias=False
        )

    def forward(self, x: Tensor) -> Tensor:
        if self.stride[0] == 1 or x.dtype == torch.float32 or not x.requires_grad:
            return super().forward(x)
        # With a stride, the gradient has no fast CPU kernel in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class _First(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(16, 16, 3, padding=1, groups=16, bias=False)
        self.conv_pw = nn.Conv2d(16, 16, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(16), nn.BatchNorm2d(16)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bn2(self.conv_pw(F.relu(self.bn1(self.conv_dw(x)))))


class _Inverted(nn.Module):
    def __init__(self, source: int, layout: tuple[int, ...], activation: nn.Module) -> None:
        super().__init__()
        wide, out, kernel, stride, squeezed = layout
        self.conv_pw = nn.Conv2d(source, wide, 1, bias=False)
        self.conv_dw = _Depthwise(wide, kernel, stride)
        self.conv_pwl = nn.Conv2d(wide, out, 1, bias=False)
        self.bn1, self.bn2, self.bn3 = (nn.BatchNorm2d(count) for count in (wide, wide, out))
        self.se = _Squeeze(wide, squeezed) if squeezed else nn.Identity()
        self.act = activation
        self.skip = source == out and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = self.act(self.bn1(self.conv_pw(x)))
        y = self.bn3(self.conv_pwl(self.se(self.act(self.bn2(self.conv_dw(y))))))
        return x + y if self.skip else y


class Encoder(nn.Module):
    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, 16, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList([nn.Sequential(_First())])
        for index, (before, stage) in enumerate(pairwise((((0, 16),), *_STAGES))):
            sources = [before[-1][1], *(layout[1] for layout in stage[:-1])]
            activation = nn.ReLU() if index < 2 else nn.Hardswish()
            blocks = (_Inverted(*each, activation) for each in zip(sources, stage, strict=True))
            self.blocks.append(nn.Sequential(*blocks))
        if pretrained:
            weights = load_file(downloads.fetch("encoder") / "model.safetensors")
            self.load_state_dict({key: weights[key] for key in self.state_dict()})

    def freeze_filters(self) -> None:
        """Leave only the later pointwise layers to learn, which halves a step's time on a CPU."""
        for name, weight in self.named_parameters():
            early = name.startswith(("conv_stem", "bn1", "blocks.0", "blocks.1"))
            weight.requires_grad_(not (early or ".conv_dw" in name or ".bn" in name))

    def forward(self, photo: Tensor) -> list[Tensor]:
        """Features at strides 2 to 32, of N x 3 x H x W in 0..1."""
        x = F.hardswish(self.bn1(self.conv_stem((photo - 0.45) / 0.226)))
        features = []
        for stage in self.blocks:
            x = stage(x)
            features.append(x)
        del features[3]  # the next stage has the same stride
        return features
