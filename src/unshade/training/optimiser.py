"""Muon for the dense layers, and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from unshade.training.network import Corrector


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal (Jordan et al. 2024), scaled to the size of AdamW's steps.

    torch's own always works in bfloat16, which most processors emulate at a tenth of the speed.
    """

    def __init__(self, weights: list[Tensor], precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": 0.95, "weight_decay": 0.05})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            matrix, gradient = _matrix(weight), _matrix(weight.grad)
            mean = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(matrix))
            mean.lerp_(gradient, 1 - group["momentum"])
            direction = _orthogonal(gradient.lerp(mean, group["momentum"]).to(self.precision))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(direction, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


class Optimiser:
    """The network must be in channels-last layout, so that a kernel is a view of a matrix."""

    def __init__(self, network: Corrector, precision: torch.dtype) -> None:
        self.network = network
        named: dict[str, Tensor] = dict(network.named_parameters())
        encoder = [named.pop(name) for name in list(named) if name.startswith("encoder.")]
        judges = [named.pop(name) for name in list(named) if "_judge." in name]
        dense = [weight for weight in named.values() if weight.ndim > 1 and len(weight) > 16]
        rest = [weight for weight in named.values() if weight.ndim == 1 or len(weight) <= 16]
        self.parts: list[torch.optim.Optimizer] = [
            Muon(dense, precision),
            torch.optim.AdamW(rest + encoder, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]
        if judges:
            self.parts.append(torch.optim.AdamW(judges, weight_decay=0.01, fused=True))

    def step(self, loss: Tensor, rate: float) -> None:
        self.network.zero_grad()
        loss.backward()
        # One freak picture among a million random ones must not end the run.
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 0.5).isfinite():
            return
        # The judges are small and may be new, and at a rate for fine-tuning would never learn.
        rates = rate, 0.4 * rate, min(12 * rate, 4e-3)
        for part, own in zip(self.parts, rates, strict=False):
            part.param_groups[0]["lr"] = own
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).reshape(len(weight), -1)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which take every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / matrix.norm().clamp(1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
