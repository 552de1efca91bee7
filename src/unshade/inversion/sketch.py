"""MobileStyleGAN at 128 px for a tenth of the work: its first blocks, then a small head of ours.

`python -m unshade.inversion.sketch` fits the head to the full generator and stores it here.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.inversion.mobile_stylegan import MobileStyleGan, inverse_haar
from unshade.inversion.prior import LATENT, SLOPE, Prior
from unshade.storage.files import atomic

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
            # Small styles learn slowly, which keeps the head from memorising its few faces.
            scale, shift = style(w / 16)[:, :, None, None].chunk(2, dim=1)
            x = F.leaky_relu(torch.addcmul(shift, layer(x), 1 + scale), SLOPE)
        return F.pixel_shuffle(self.last(x), 2)


class Sketch(Prior):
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


def fit(full: MobileStyleGan, *, faces: int = 1000, steps: int = 4000) -> Head:
    """Teach a new head to draw what the full generator draws."""
    torch.manual_seed(0)
    sketch = Sketch(full, Head())
    w = full.map(torch.randn(faces, LATENT))
    w = torch.lerp(w.mean(0), w, 0.6 + 0.5 * torch.rand(faces, 1))
    examples = [
        (
            sketch.features(one.expand(sketch.styles, -1), sketch.noise()).half(),
            full.draw(one[None], SIZE) * 2 - 1,
        )
        for one in track(w, "Drawing faces")
    ]
    optimiser = torch.optim.AdamW(sketch.head.parameters(), betas=(0.9, 0.99), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    for batch in track(torch.randint(faces, (steps, 4)), "Fitting"):
        features, truth = map(torch.cat, zip(*(examples[i] for i in batch), strict=True))
        optimiser.zero_grad()
        F.l1_loss(sketch.head(features.float(), w[batch]), truth).backward()
        optimiser.step()
        schedule.step()
    return sketch.head


if __name__ == "__main__":
    state = fit(MobileStyleGan.load()).state_dict()
    with atomic(WEIGHTS) as partial:
        save_file({name: value.half().contiguous() for name, value in state.items()}, partial)
