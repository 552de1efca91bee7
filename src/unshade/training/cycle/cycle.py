"""Both cycles of Figure 2: the forward step and the reconstruction step."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from unshade.training.cycle.masks import median_mask, soft_mask
from unshade.training.cycle.networks import Shader, UNet
from unshade.training.cycle.settings import CycleSettings
from unshade.training.cycle.variation import varied
from unshade.training.network import Corrector, Shape

LIGHT = Shape(widths=(16, 24, 32, 48), attention=1)


class Cycle(NamedTuple):
    """What the generators make of a clean picture u, a shadowed picture v and a mask m."""

    mask: Tensor  # m
    added: Tensor  # v^ = Gs(u, m)
    added_mask: Tensor  # m^s = Bin(u - v^)
    shown: Tensor  # v^ as the remover gets it
    shown_mask: Tensor  # m^s, likewise
    clean_again: Tensor  # ur = Gf(v^)
    added_mask_again: Tensor  # mrs = Bin(ur - v^)
    removed: Tensor  # u^ = Gf(v)
    removed_mask: Tensor  # m^f = Bin(u^ - v)
    shadowed_again: Tensor  # vr = Gs(u^, m^f)
    removed_mask_again: Tensor  # mrf = Bin(u^ - vr)
    kept: Tensor | None  # Gf(u), for the identity term
    logits: Tensor | None  # the compact remover's own masks of v, v^ and maybe u, in one batch


class Generators(nn.Module):
    """The remover Gf and the adder Gs. As one module, they need one gradient exchange a step."""

    def __init__(self, settings: CycleSettings, start: Corrector | None = None) -> None:
        super().__init__()
        self.settings = settings
        self.mask_of = (
            median_mask if settings.mask == "median" else partial(soft_mask, faint=settings.faint)
        )
        self.remover: nn.Module
        self.adder: nn.Module
        if settings.preset == "paper":
            self.remover, self.adder = UNet(masked=False), UNet(masked=True)
        else:
            remover = start or Corrector(LIGHT)
            # Left as it is, the encoder costs half as much and cannot learn a few scenes by heart.
            remover.encoder.requires_grad_(False).eval()
            self.remover, self.adder = remover, Shader(settings.faint)

    def forward(self, shadowed: Tensor, clean: Tensor, mask: Tensor) -> Cycle:
        hand_over = handing_over(self.settings)
        added = self.adder(clean, mask).float()
        shown = added if self.settings.preset == "paper" else varied(clean, added)
        inputs = [shadowed, shown, *([clean] if self.settings.weights.identity else [])]
        results, logits = remove(self.remover, torch.cat(inputs))
        removed, clean_again, *kept = results.split(len(clean))
        removed_mask = self.mask_of(removed, shadowed)
        shadowed_again = self.adder(hand_over(removed), hand_over(removed_mask)).float()
        return Cycle(
            mask=mask,
            added=added,
            added_mask=self.mask_of(clean, added),
            shown=shown,
            shown_mask=self.mask_of(clean, shown),
            clean_again=clean_again,
            added_mask_again=self.mask_of(clean_again, shown),
            removed=removed,
            removed_mask=removed_mask,
            shadowed_again=shadowed_again,
            removed_mask_again=self.mask_of(hand_over(removed), shadowed_again),
            kept=kept[0] if kept else None,
            logits=logits,
        )


def handing_over(settings: CycleSettings) -> Callable[[Tensor], Tensor]:
    """How the forward step's results enter the reconstruction step.

    Doing nothing satisfies both cycles. So, outside the paper's preset, a reconstruction trains
    only the generator that makes it, and cannot talk the other out of its work.
    """
    return Tensor.clone if settings.preset == "paper" else Tensor.detach


def remove(remover: nn.Module, pictures: Tensor) -> tuple[Tensor, Tensor | None]:
    """Either preset's remover with no user's mask: its result, and its mask's logits if any."""
    pictures = pictures.contiguous(memory_format=torch.channels_last)
    result = remover(pictures, torch.zeros_like(pictures[:, :1]))
    if isinstance(result, Tensor):
        return result.float(), None
    return result.clean.clamp(0, 1.5), result.mask
