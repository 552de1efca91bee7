"""The validation curves of Figures 5 and 6, and the cycle's picture sheet of Figure 3."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from unshade.evaluation import metrics
from unshade.models.perceptual import Lpips
from unshade.training.cycle.cycle import Cycle, remove
from unshade.training.cycle.data import Batch, load
from unshade.training.cycle.layouts import Split, pairs
from unshade.training.report import save_sheet

PAIRS = 32  # at most, spread evenly over the split


class Validation:
    """Scores a remover on whole frames at the working size. It never steers the training."""

    def __init__(self, split: Split, size: int, device: torch.device) -> None:
        scenes = pairs(Split(split.shadowed, split.clean))
        scenes = scenes[:: -(-len(scenes) // PAIRS)]
        self.shadowed, self.clean = (load(scenes, size).to(device) / 255).split(3, dim=1)
        self.lpips = Lpips().to(device)

    @torch.no_grad()
    def __call__(self, remover: nn.Module | None) -> dict[str, float]:
        """The means over the pairs. With no remover, those of the input."""
        rows = []
        for shadowed, clean in zip(self.shadowed.split(1), self.clean.split(1), strict=True):
            result = remove(remover, shadowed)[0].clamp(0, 1) if remover else shadowed
            arrays = _to_array(result), _to_array(clean)
            distance = float(self.lpips(result, clean))
            rows.append((metrics.lab_error(*arrays), distance, metrics.psnr(*arrays)))
        return dict(zip(("Lab error", "LPIPS", "PSNR"), np.mean(rows, 0).tolist(), strict=True))


def save_cycle(path: Path, batch: Batch, cycle: Cycle) -> None:
    columns = {
        "clean": batch.clean,
        "mask": cycle.mask,
        "added": cycle.added,
        "as shown": cycle.shown,
        "its mask": cycle.shown_mask,
        "clean again": cycle.clean_again,
        "mask again": cycle.added_mask_again,
        "shadowed": batch.shadowed,
        "removed": cycle.removed,
        "found mask": cycle.removed_mask,
        "shadowed again": cycle.shadowed_again,
        "found again": cycle.removed_mask_again,
    }
    save_sheet(path, {name: pictures[:8] for name, pictures in columns.items()})


def _to_array(picture: Tensor) -> np.ndarray:
    return (255 * picture[0]).round().byte().permute(1, 2, 0).cpu().numpy()
