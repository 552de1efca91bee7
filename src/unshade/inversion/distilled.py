"""MobileStyleGAN at 128 px for a tenth of the work: its first blocks, then a small head of ours.

`python -m unshade.inversion.sketch` fits the head to the full generator and stores it.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.inversion.mobile_stylegan import MobileStyleGan, inverse_haar
from unshade.inversion.prior import LATENT, SLOPE, Prior

WEIGHTS = Path(__file__).with_name("sketch.safetensors")
SIZE = 128
BLOCKS = 3  # of the generator's seven


class Head(nn.Module):
    """From the generator's activations (Nx128x64x64) and w (Nx512) to faces in about -1..1."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            [
                nn.Conv2d(128, 96, 1),
                nn.Conv2d(96, 32, 3, padding=1),
                nn.Conv2d(32, 32, 3, padding=1),
            ]
        )
        self.styles = nn.ModuleList(nn.Linear(LATENT, 2 * width) for width in (96, 32, 32))
        self.last = nn.Conv2d(32, 12, 3, padding=1)
        for weight in self.styles.parameters():
            nn.init.zeros_(weight)

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        for layer, style in zip(self.layers, self.styles, strict=True):
            # Dividing w makes these layers learn slowly, so the head cannot memorise its faces.
            scale, shift = style(w / 16)[:, :, None, None].chunk(2, dim=1)
            x = F.leaky_relu(torch.addcmul(shift, layer(x), 1 + scale), SLOPE)
        return F.pixel_shuffle(self.last(x), 2)


class DistilledPrior(Prior):
    """`full`, but drawing nearly the same faces much sooner at sizes up to 128 px."""

    styles = MobileStyleGan.styles

    def __init__(self, full: MobileStyleGan, head: Head | None = None) -> None:
        super().__init__()
        if head is None:
            head = Head().requires_grad_(False)
            head.load_state_dict(load_file(WEIGHTS))
        self.full, self.mapping, self.head = full, full.mapping, head

    def noise(self) -> list[Tensor]:
        return self.full.noise()

    def features(self, w: Tensor, noise: Sequence[Tensor]) -> Tensor:
        """The head's input for one face: the generator up to its next block's first pointwise."""
        block = self.full.block(BLOCKS)
        x = inverse_haar(self.full.features(w, noise, BLOCKS), block.up(w[3 * BLOCKS + 1]))
        return F.rms_norm(x := block.first.spread(x, w[3 * BLOCKS + 2]), x.shape[1:])

    def synthesise(self, w: Tensor, size: int, noise: Sequence[Tensor]) -> Tensor:
        if size > SIZE:
            return self.full.synthesise(w, size, noise)
        features = torch.cat([self.features(latents, noise) for latents in w])
        return self.head(features, w[:, -1]).contiguous()
