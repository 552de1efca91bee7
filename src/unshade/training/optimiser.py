"""Muon for the dense layers that start from scratch, and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from unshade.training.network import Corrector


class Optimiser:
    """The network must be in channels-last layout, so that a kernel is a view of a matrix."""

    def __init__(self, network: Corrector) -> None:
        self.network = network
        named = dict(network.named_parameters())
        encoder = [named.pop(name) for name in list(named) if name.startswith("encoder.")]
        self.dense = [weight for weight in named.values() if weight.ndim > 1 and len(weight) > 16]
        rest = [weight for weight in named.values() if weight.ndim == 1 or len(weight) <= 16]
        self.matrices = [_matrix(weight.detach()) for weight in self.dense]
        self.parts = (
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest + encoder, betas=(0.9, 0.98), weight_decay=0.01),
        )

    def step(self, loss: Tensor, rate: float) -> None:
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 0.5)
        for matrix, weight in zip(self.matrices, self.dense, strict=True):
            matrix.grad = None if weight.grad is None else _matrix(weight.grad)
        for part, share in zip(self.parts, (1, 0.4), strict=True):
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).view(len(weight), -1)
