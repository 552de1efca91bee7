"""MobileStyleGAN (Belousov 2021) in torch, read from its author's OpenVINO files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self, cast
from xml.etree import ElementTree

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.inversion.prior import SLOPE, Mapping, Prior, frozen
from unshade.models import downloads

BLOCKS = 7  # each doubles the size, from 4 to 512; the last wavelet step gives 1024


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Both networks' tensors, under names that say what they are."""
    weights = {}
    mapping = [value for _, value in _constants(folder / "MappingNetwork") if value.numel() > 1]
    for index, value in enumerate(mapping):
        weights[f"mapping.{index // 2}.{('weight', 'bias')[index % 2]}"] = value
    # The export left each layer's weight and noise unnamed; they come just before its bias.
    synthesis = _constants(folder / "SynthesisNetwork")
    for index, (name, value) in enumerate(synthesis):
        if name.startswith("m."):
            weights[name.removeprefix("m.").replace(".conv.", ".")] = value
        if name.endswith(("conv1.bias", "conv2.bias")):
            layer = name.removeprefix("m.").removesuffix(".bias")
            weights[f"{layer}.weight"] = synthesis[index - 2][1]
            weights[f"{layer}.noise"] = synthesis[index - 1][1]
    return weights


def _constants(stem: Path) -> list[tuple[str, Tensor]]:
    """The float constants of an OpenVINO network, in the order of its graph."""
    numbers = stem.with_suffix(".bin").read_bytes()
    constants = []
    for layer in ElementTree.parse(stem.with_suffix(".xml")).iterfind(".//layer[@type='Const']"):
        data = next(layer.iter("data")).attrib
        if data["element_type"] == "f32":
            shape = [int(side) for side in data["shape"].split(",") if side]
            values = np.frombuffer(numbers, "<f4", int(data["size"]) // 4, int(data["offset"]))
            constants.append((layer.attrib["name"], torch.tensor(values).reshape(shape)))
    return constants


class _Style(nn.Module):
    """One scale per channel, from a latent."""

    def __init__(self, weights: dict[str, Tensor], name: str, taps: int = 0) -> None:
        super().__init__()
        weight, bias = weights[f"{name}.modulation.weight"], weights[f"{name}.modulation.bias"]
        scale = (len(weight) * taps) ** -0.5 if taps else 1.0  # one over the root of the fan-in
        self.weight, self.bias = frozen(weight.float() * scale), frozen(bias[0].float() * scale)

    def forward(self, w: Tensor) -> Tensor:
        return F.linear(w, self.weight, self.bias)


class _Layer(nn.Module):
    """A styled convolution with noise, on one picture. Demodulation is already in the weights."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        self.style = _Style(weights, name, taps=9)
        depthwise = weights.get(f"{name}.weight_dw")
        self.depthwise = None if depthwise is None else frozen(depthwise[:, 0])
        self.weight = frozen(weights[f"{name}.weight"].to(memory_format=torch.channels_last))
        self.bias = frozen(weights[f"{name}.bias"].flatten())
        noise = weights[f"{name}.noise"].float()
        self.strength = float(noise.std())
        self.noise = frozen(noise / self.strength)

    def spread(self, x: Tensor, w: Tensor) -> Tensor:
        """The style and the depthwise convolution: all that comes before channels mix."""
        style = self.style(w)[:, None, None]
        if self.depthwise is None:
            return x * style
        if not style.requires_grad:  # saves a pass over x, but a kernel's gradient is slow
            return F.conv2d(x, self.depthwise * style[:, None], padding=1, groups=len(style))
        return F.conv2d(x * style, self.depthwise, padding=1, groups=len(style))

    def forward(self, x: Tensor, w: Tensor, noise: Tensor) -> Tensor:
        x = F.conv2d(self.spread(x, w), self.weight, self.bias, padding=self.weight.shape[-1] // 2)
        return F.leaky_relu_(x.add_(noise, alpha=self.strength), SLOPE)


def inverse_haar(x: Tensor, scale: Tensor) -> Tensor:
    """1x4CxHxW wavelet bands, times `scale` (4C), as 1xCx2Hx2W in channels-last order."""
    _, channels, height, width = x.shape
    quarter = channels // 4
    low, high = x[0].permute(1, 2, 0).mul(scale / 2).split([quarter, 3 * quarter], dim=2)
    down, across, diagonal = high.unflatten(2, (quarter, 3)).unbind(3)
    rows = [(low + down, across + diagonal), (low - down, across - diagonal)]
    x = torch.stack([torch.stack([mean + step, mean - step], dim=2) for mean, step in rows], dim=1)
    return x.reshape(1, 2 * height, 2 * width, quarter).permute(0, 3, 1, 2)


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        self.up = _Style(weights, f"{name}.up")
        self.first = _Layer(weights, f"{name}.conv1")
        self.second = _Layer(weights, f"{name}.conv2")

    def forward(self, x: Tensor, w: Tensor, noise: Sequence[Tensor]) -> Tensor:
        x = inverse_haar(x, self.up(w[0]))
        return self.second(self.first(x, w[1], noise[0]), w[2], noise[1])


class MobileStyleGan(Prior):
    """The built-in face prior, a distillation of StyleGAN2-FFHQ."""

    styles = 3 * BLOCKS + 2

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.mapping = Mapping(
            [weights[f"mapping.{index}.weight"] for index in range(8)],
            [weights[f"mapping.{index}.bias"] for index in range(8)],
        )
        self.constant = frozen(weights["input.input"])
        self.stem = _Layer(weights, "conv1")
        self.blocks = nn.ModuleList(_Block(weights, f"layers.{index}") for index in range(BLOCKS))
        last = f"layers.{BLOCKS - 1}.to_img"
        self.last_style = _Style(weights, last, taps=1)
        self.last_weight = frozen(weights[f"{last}.weight"])
        self.last_bias = frozen(weights[f"{last}.bias"].flatten())

    @classmethod
    def load(cls) -> Self:
        """The pretrained generator, from the model store."""
        return cls(read_weights(downloads.fetch("prior")))

    def noise(self) -> list[Tensor]:
        return [layer.noise for layer in self.modules() if isinstance(layer, _Layer)]

    def block(self, index: int) -> _Block:
        return cast(_Block, self.blocks[index])

    def features(self, w: Tensor, noise: Sequence[Tensor], blocks: int) -> Tensor:
        """The activations of one face (w: Lx512) after the first `blocks` blocks."""
        x = self.stem(self.constant, w[0], noise[0])
        for index in range(blocks):
            x = self.blocks[index](x, w[3 * index + 1 :], noise[2 * index + 1 :])
        return x

    def synthesise(self, w: Tensor, size: int, noise: Sequence[Tensor]) -> Tensor:
        faces = []
        for latents in w:  # one face's activations are 64 MB; a batch would only miss the cache
            weight = self.last_weight * self.last_style(latents[-1])[:, None, None]
            bands = F.conv2d(self.features(latents, noise, BLOCKS), weight, self.last_bias)
            half = size <= bands.shape[-1]  # the low band is the picture at half size
            faces.append(bands[:, :3] / 2 if half else inverse_haar(bands, bands.new_ones(12)))
        return torch.cat(faces).contiguous()
