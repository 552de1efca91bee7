"""What the optimiser asks of a face generator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

LATENT = 512  # the length of z and of w


class Prior(nn.Module, ABC):
    """A frozen generator of FFHQ-aligned faces that passes gradients to its latents and noise."""

    styles: int  # L, the number of latents in W+

    @abstractmethod
    def map(self, z: Tensor) -> Tensor:
        """Latents w (Nx512) for standard normal z (Nx512)."""

    @abstractmethod
    def noise(self) -> list[Tensor]:
        """The stored noise maps, each 1x1xHxW with unit variance."""

    @abstractmethod
    def synthesise(self, w: Tensor, size: int, noise: Sequence[Tensor]) -> Tensor:
        """Faces in about -1..1 for w (NxLx512), at whatever size is cheapest to bring to `size`."""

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
