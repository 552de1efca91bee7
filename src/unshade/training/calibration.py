"""Platt scaling of a network's score, on photos that it was not trained on."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def calibrate(layer: nn.Linear, logits: Tensor, needs: Tensor, prior: float) -> None:
    """Rescale the layer that gave these logits, so that a score is the need to be expected.

    Whatever training's mixture, the pictures are weighted as if `prior` of them had a need.
    """
    known = needs.isfinite()
    logits, needs = logits[known].cpu(), needs[known].cpu()
    if not 1 < needs.sum() < len(needs) - 1:
        return
    wanted, unwanted = (
        needs * prior / needs.mean(),
        (1 - needs) * (1 - prior) / (1 - needs.mean()),
    )
    weights, targets = wanted + unwanted, wanted / (wanted + unwanted)
    line = torch.zeros(2, requires_grad=True)  # the log of the scale, and the shift
    optimiser = torch.optim.LBFGS([line], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        scaled = line[0].exp() * logits + line[1]
        error = F.binary_cross_entropy_with_logits(scaled, targets, weights, reduction="sum")
        error = error + line.square().sum()  # a few pictures cannot move it far
        error.backward()
        return error

    optimiser.step(loss)
    with torch.no_grad():
        layer.weight.mul_(line[0].exp().item())
        layer.bias.mul_(line[0].exp().item()).add_(line[1].item())
