"""`python -m unshade.inversion.sketch` fits the head of `DistilledPrior` and stores it.

The head draws a 128 px sketch of what the full generator would draw.
"""

import torch
from rich.progress import track
from safetensors.torch import save_file
from torch.nn import functional as F

from unshade.inversion.distilled import SIZE, WEIGHTS, DistilledPrior, Head
from unshade.inversion.mobile_stylegan import MobileStyleGan
from unshade.inversion.prior import LATENT
from unshade.storage.files import atomic


def fit(full: MobileStyleGan, *, faces: int = 1000, steps: int = 4000) -> Head:
    """Teach a new head to draw what the full generator draws."""
    torch.manual_seed(0)
    prior = DistilledPrior(full, Head())
    w = full.map(torch.randn(faces, LATENT))
    w = torch.lerp(w.mean(0), w, 0.6 + 0.5 * torch.rand(faces, 1))
    examples = [
        (
            prior.features(one.expand(prior.styles, -1), prior.noise()).half(),
            full.draw(one[None], SIZE) * 2 - 1,
        )
        for one in track(w, "Drawing faces")
    ]
    optimiser = torch.optim.AdamW(prior.head.parameters(), betas=(0.9, 0.99), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    for batch in track(torch.randint(faces, (steps, 4)), "Fitting"):
        features, truth = map(torch.cat, zip(*(examples[i] for i in batch), strict=True))
        optimiser.zero_grad()
        F.l1_loss(prior.head(features.float(), w[batch]), truth).backward()
        optimiser.step()
        schedule.step()
    return prior.head


if __name__ == "__main__":
    state = fit(MobileStyleGan.load()).state_dict()
    with atomic(WEIGHTS) as partial:
        save_file({name: value.half().contiguous() for name, value in state.items()}, partial)
