"""StyleGAN2 (Karras et al. 2020) in plain torch, for checkpoints in rosinality's layout."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.errors import ModelError
from unshade.inversion.prior import LATENT, Mapping, Prior, activate, frozen

MAPPING_RATE = 0.01  # the mapping network's tensors are stored divided by this


def _per_channel(kernel: Tensor, x: Tensor) -> Tensor:
    return kernel.expand(x.shape[1], 1, -1, -1)


class _Modulated(nn.Module):
    """A convolution whose inputs are scaled by a style."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        weight = weights[f"{name}.conv.weight"][0]
        self.weight = frozen(weight * weight[0].numel() ** -0.5)
        self.style_weight = frozen(weights[f"{name}.conv.modulation.weight"] * LATENT**-0.5)
        self.style_bias = frozen(weights[f"{name}.conv.modulation.bias"])

    def style(self, w: Tensor) -> Tensor:
        return F.linear(w, self.style_weight, self.style_bias)[:, :, None, None]


class _Layer(_Modulated):
    """Modulate, convolve (doubling the size if it has a blur), demodulate, add noise, activate."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__(weights, name)
        blur = weights.get(f"{name}.conv.blur.kernel")
        self.blur = None if blur is None else frozen(blur.flip(0, 1))
        self.energy = frozen(self.weight.square().sum((2, 3), keepdim=True))
        self.strength = frozen(weights[f"{name}.noise.weight"])
        self.bias = frozen(weights[f"{name}.activate.bias"].view(-1, 1, 1))

    def forward(self, x: Tensor, w: Tensor, noise: Tensor) -> Tensor:
        style = self.style(w)
        if self.blur is None:
            x = F.conv2d(x * style, self.weight, padding=1)
        else:
            x = F.conv_transpose2d(x * style, self.weight.transpose(0, 1), stride=2)
            x = F.conv2d(x, _per_channel(self.blur, x), padding=1, groups=x.shape[1])
        x = x * (F.conv2d(style.square(), self.energy) + 1e-8).rsqrt()
        return activate(x + self.strength * noise + self.bias)


class _ToRgb(_Modulated):
    """Add this size's detail to the picture so far."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__(weights, name)
        self.bias = frozen(weights[f"{name}.bias"].flatten())
        kernel = weights.get(f"{name}.upsample.kernel")
        self.kernel = None if kernel is None else frozen(kernel)

    def forward(self, x: Tensor, w: Tensor, smaller: Tensor | None) -> Tensor:
        detail = F.conv2d(x * self.style(w), self.weight, self.bias)
        if smaller is None or self.kernel is None:
            return detail
        kernel = _per_channel(self.kernel, smaller)
        return detail + F.conv_transpose2d(smaller, kernel, stride=2, padding=1, groups=3)


class StyleGan2(Prior):
    """The paper's own prior, at whatever size and width the weights have."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()

        def numbered(prefix: str) -> list[str]:
            numbers = {int(key.split(".")[1]) for key in weights if key.startswith(f"{prefix}.")}
            return [f"{prefix}.{number}" for number in sorted(numbers)]

        self.mapping = Mapping(
            [weights[f"{name}.weight"] * MAPPING_RATE * LATENT**-0.5 for name in numbered("style")],
            [weights[f"{name}.bias"] * MAPPING_RATE for name in numbered("style")],
        )
        self.constant = frozen(weights["input.input"])
        self.layers = nn.ModuleList(_Layer(weights, n) for n in ["conv1", *numbered("convs")])
        self.to_rgb = nn.ModuleList(_ToRgb(weights, n) for n in ["to_rgb1", *numbered("to_rgbs")])
        self.styles = len(self.layers) + 1
        random = torch.Generator().manual_seed(0)  # for checkpoints that store no noise
        self.maps = nn.ParameterList()
        for index in range(len(self.layers)):
            side = 4 << (index + 1) // 2
            fresh = torch.randn(1, 1, side, side, generator=random)
            self.maps.append(frozen(weights.get(f"noises.noise_{index}", fresh)))

    @classmethod
    def load(cls, path: Path) -> Self:
        """The averaged generator (`g_ema`) of a checkpoint. No code in the file is run."""
        try:
            # Training checkpoints hold their command line too, as plain attributes.
            with torch.serialization.safe_globals([argparse.Namespace]):
                checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            prior = cls(checkpoint.get("g_ema", checkpoint))
            face = prior.draw(
                prior.map(torch.ones(1, LATENT)), 4
            )  # shapes that don't fit fail here
        except OSError as error:
            raise ModelError(f"Cannot read the prior {path}: {error.strerror or error}") from error
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise ModelError(
                f"{path} is not a StyleGAN2 checkpoint in rosinality's format "
                "(plain tensors under 'g_ema'), or it is damaged."
            ) from error
        if not face.isfinite().all():
            raise ModelError(f"The weights in {path} are damaged: they draw no picture.")
        return prior

    def noise(self) -> list[Tensor]:
        return list(self.maps)

    def synthesise(self, w: Tensor, size: int, noise: Sequence[Tensor]) -> Tensor:
        x, faces = self.constant, None
        for index, layer in enumerate(self.layers):
            x = layer(x, w[:, index], noise[index])
            if index % 2 == 0:
                faces = self.to_rgb[index // 2](x, w[:, index + 1], faces)
        return cast(Tensor, faces)
