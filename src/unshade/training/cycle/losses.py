"""The generators' objective (Section 1.2) and the discriminators' (Eq. 1 and 2)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.models.perceptual import Vgg
from unshade.training.cycle.cycle import Cycle, handing_over
from unshade.training.cycle.data import Batch
from unshade.training.cycle.masks import soft_mask
from unshade.training.cycle.settings import CycleSettings, Weights

STYLE = 1e4  # brings the Gram matrices' error to the size of the content's
Judge = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def coefficients(weights: Weights) -> dict[str, float]:
    """What each term is multiplied by."""
    return {
        "gan": weights.gamma1,
        "content": weights.gamma2,
        "cycle pixel": weights.gamma3,
        "paired pixel": weights.gamma3 * weights.beta1,
        "cycle colour": weights.gamma4,
        "cycle content": weights.gamma4,
        "cycle style": weights.gamma4 * STYLE,
        "cycle mask": weights.gamma5,
        "paired mask": weights.gamma5 * weights.beta2,
        "detection": weights.gamma5,
        "identity": weights.identity,
    }


class GeneratorLosses(nn.Module):
    """Every term of the generators' objective by name, before its coefficient."""

    def __init__(self, settings: CycleSettings) -> None:
        super().__init__()
        self.settings = settings
        self.vgg = Vgg(settings.vgg_depth)

    def forward(self, batch: Batch, cycle: Cycle, judge: Judge) -> dict[str, Tensor]:
        u, v = batch.clean, batch.shadowed
        hand_over = handing_over(self.settings)
        scores = judge(
            pair(batch.shadowed_partner, cycle.added, cycle.shadowed_again),
            pair(batch.clean_partner, cycle.removed, cycle.clean_again),
        )
        terms = {
            "gan": 2 * (least_squares(scores[0], 1) + least_squares(scores[1], 1)),  # four means
            "cycle pixel": l1(cycle.clean_again, u) + l1(cycle.shadowed_again, v),
            "cycle mask": l1(cycle.removed_mask_again, hand_over(cycle.removed_mask))
            + l1(cycle.added_mask_again, cycle.shown_mask),
            "cycle colour": colour(cycle.clean_again, u) + colour(cycle.shadowed_again, v),
            **self._by_vgg(u, v, cycle),
        }
        if self.settings.paired:
            terms["paired pixel"] = l1(cycle.removed, u) + l1(cycle.added, v)
            terms["paired mask"] = l1(cycle.added_mask, cycle.mask) + l1(
                cycle.removed_mask, cycle.mask
            )
        if cycle.kept is not None:
            terms["identity"] = l1(cycle.kept, u) + 2 * F.relu(v - cycle.removed).mean()
        if cycle.logits is not None:
            terms["detection"] = self._detection(u, cycle, cycle.logits)
        return terms

    def _by_vgg(self, u: Tensor, v: Tensor, cycle: Cycle) -> dict[str, Tensor]:
        """Each name holds both domains, so that doubling a mean sums the two terms."""
        inputs = self._features(u, v)
        forward = self._features(cycle.added, cycle.removed)
        again = self._features(cycle.clean_again, cycle.shadowed_again)
        return {
            "content": 2 * content(forward, inputs),
            "cycle content": 2 * content(again, inputs),
            "cycle style": 2 * content([*map(gram, again)], [*map(gram, inputs)]),
        }

    def _features(self, *batches: Tensor) -> list[Tensor]:
        pictures = torch.cat([batch[: self.settings.vgg_batch] for batch in batches])
        pictures = F.adaptive_avg_pool2d(pictures, self.settings.vgg_size)
        return [features.float() for features in self.vgg(pictures)]

    def _detection(self, u: Tensor, cycle: Cycle, logits: Tensor) -> Tensor:
        """The compact remover gates its gain by a mask, and a shut gate passes no gradient."""
        real, added, *clean = logits.split(len(u))
        known = [(added, soft_mask(u, cycle.shown))]
        if self.settings.paired:
            known.append((real, cycle.mask))
        errors = [F.binary_cross_entropy_with_logits(*each) for each in known]
        errors += [self.settings.weights.identity * F.softplus(each).mean() for each in clean]
        return torch.stack(errors).sum()


def discriminator_loss(scores: Tensor) -> Tensor:
    """Eq. 1 and 2, for scores of as many real pairs as negative ones, in that order."""
    real, negative = scores.chunk(2)
    return (least_squares(real, 1) + least_squares(negative, 0)) / 2


def pair(partner: Tensor, *candidates: Tensor) -> Tensor:
    """What a discriminator sees: each batch of candidates, with the partners as 3 more channels."""
    return torch.cat([torch.cat([candidate, partner], 1) for candidate in candidates])


def least_squares(scores: Tensor, target: float) -> Tensor:
    return (scores.float() - target).square().mean()


def l1(a: Tensor, b: Tensor) -> Tensor:
    """On the paper's scale, where pictures and masks run from -1 to 1."""
    return 2 * F.l1_loss(a, b)


def colour(a: Tensor, b: Tensor) -> Tensor:
    """The mean squared error of blurred pictures, on the same scale."""
    return (2 * F.avg_pool2d(a - b, 8, stride=4)).square().mean()


def content(a: list[Tensor], b: list[Tensor]) -> Tensor:
    return torch.stack([F.mse_loss(*layer) for layer in zip(a, b, strict=True)]).mean()


def gram(features: Tensor) -> Tensor:
    flat = features.flatten(2)
    with torch.autocast(features.device.type, enabled=False):  # the sums overflow 16 bits
        return flat @ flat.mT / flat[0].numel()
