"""What the optimiser asks of a face generator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LATENT = 512  # the length of z and of w
SLOPE = 0.2  # of every leaky ReLU


def frozen(value: Tensor) -> nn.Parameter:
    return nn.Parameter(value.float(), requires_grad=False)


def activate(x: Tensor) -> Tensor:
    """StyleGAN2's activation, scaled to keep the variance."""
    return F.leaky_relu(x, SLOPE) * 2**0.5


class Mapping(nn.Module):
    """StyleGAN2's network from z to w."""

    def __init__(self, weights: list[Tensor], biases: list[Tensor]) -> None:
        super().__init__()
        self.weights, self.biases = frozen(torch.stack(weights)), frozen(torch.stack(biases))

    def forward(self, z: Tensor) -> Tensor:
        w = F.rms_norm(z, z.shape[1:], eps=1e-8)
        for weight, bias in zip(self.weights, self.biases, strict=True):
            w = activate(F.linear(w, weight, bias))
        return w


class Prior(nn.Module, ABC):
    """A frozen generator of FFHQ-aligned faces that passes gradients to its latents and noise."""

    styles: int  # L, the number of latents in W+
    mapping: Mapping

    def map(self, z: Tensor) -> Tensor:
        """Latents w (Nx512) for standard normal z (Nx512)."""
        return self.mapping(z)

    @abstractmethod
    def noise(self) -> list[Tensor]:
        """The stored noise maps, each 1x1xHxW with unit variance."""

    @abstractmethod
    def synthesise(self, w: Tensor, size: int, noise: Sequence[Tensor]) -> Tensor:
        """Faces in about -1..1 for w (NxLx512), at whatever size is cheapest to bring to `size`."""

    def forget(self, seed: int) -> None:
        """Replace each tensor of weights by Gaussian noise of the same mean and deviation."""
        random = torch.Generator().manual_seed(seed)
        for weight in self.parameters():
            weight.normal_(float(weight.mean()), float(weight.std(correction=0)), generator=random)

    def draw(self, w: Tensor, size: int, noise: Sequence[Tensor] | None = None) -> Tensor:
        """sRGB faces (Nx3xSIZExSIZE, 0..1) for latents in W (Nx512) or W+ (NxLx512)."""
        if w.ndim == 2:
            w = w[:, None].expand(-1, self.styles, -1)
        faces = resize(self.synthesise(w, size, noise or self.noise()), size) / 2 + 0.5
        # The gradient ignores the clamp, so that a clipped pixel can still be pulled back.
        return faces.detach().clamp(0, 1) + (faces - faces.detach())


def resize(pictures: Tensor, size: int) -> Tensor:
    """Square pictures at another size, without aliasing."""
    if pictures.shape[-1] % size == 0:
        return F.avg_pool2d(pictures, pictures.shape[-1] // size)
    return F.interpolate(pictures, size, mode="bilinear", antialias=True)
