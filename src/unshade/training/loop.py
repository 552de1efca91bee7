"""The one training loop: its schedule, moving average, checkpoints, resuming and curves."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from unshade.errors import UnshadeError
from unshade.training import checkpoint
from unshade.training.length import Length, check_unchanged
from unshade.training.network import Corrector
from unshade.training.report import save_curves
from unshade.training.saved import SavedRun


class Processes(NamedTuple):
    """This process's place among those that share a run. The default is a run of one."""

    rank: int = 0
    size: int = 1
    mean: Callable[[float], float] = float  # of a number, over all of them


class Objective(Protocol):
    """What is learnt and from what: synthetic pairs, or a cycle of real pictures."""

    kind: str  # names the training in its checkpoint
    identity: dict[str, Any]  # the settings, which a resumed run cannot change
    network: nn.Module  # the one that is averaged, validated and exported
    processes: Processes
    seed: int
    warm_up: int  # steps
    average: float  # the moving average's decay

    def step(self, number: int, rate: float) -> Mapping[str, Tensor]:
        """Learn from one batch, at this share of the highest rate; gives the loss terms."""

    def validate(self, network: nn.Module, folder: Path) -> Mapping[str, float]:
        """Measure the averaged network, and leave pictures of its work in the folder."""

    def export(self, network: nn.Module, folder: Path) -> None: ...

    def state(self) -> dict[str, Any]:
        """What resuming needs. Every process calls this."""

    def restore(self, state: dict[str, Any]) -> None: ...


class Progress(NamedTuple):
    step: int
    done: float  # 0..1
    report: dict[str, float] | None  # the newest row of the curves, just after a checkpoint


class Run:
    """Trains an objective, going on from the saved checkpoint if there is one."""

    def __init__(self, saved: SavedRun, objective: Objective) -> None:
        self.folder, self.objective, self.start = saved.folder, objective, saved.start
        self.averaged = AveragedModel(objective.network, multi_avg_fn=self._update_average)
        self.averaged.requires_grad_(False).eval()
        self.step, self.seconds = 0, 0.0
        self.history: list[dict[str, float]] = []
        if stored := saved.stored:
            check_unchanged(self.folder.path, stored["settings"], objective.identity)
            objective.restore(stored)
            self.step, self.seconds = stored["step"], stored["seconds"]
            self.history, self.start = stored["history"], stored.get("start", saved.start)
            self.averaged.module.load_state_dict(stored["averaged"])
            self.averaged.n_averaged.fill_(self.step)

    def train(self, length: Length) -> Iterator[Progress]:
        """Yields after each step. Stopping early loses only the steps since the last report."""
        objective, (rank, size, mean) = self.objective, self.objective.processes
        began, reported, recent = time.monotonic() - self.seconds, self.seconds, []
        if rank == 0 and not self.history:
            with self.folder.writing() as scratch:
                self.history.append({"step": 0, **self._validate(scratch)})
        while (done := length.done(self.step, self.seconds)) < 1:
            # Seeding each step makes a resumed run the same as an unbroken one.
            number = self.step * size + rank
            torch.manual_seed(int(np.random.default_rng([objective.seed, number]).integers(2**32)))
            # The rate rises, stays level to half way, then falls straight to nothing.
            rate = min((self.step + 1) / objective.warm_up, 1, 2 * (1 - done))
            recent.append(objective.step(number, rate))
            self.averaged.update_parameters(objective.network)
            self.step += 1
            # All processes must agree on the time, or one would stop while the rest wait for it.
            self.seconds = mean(time.monotonic() - began)
            done, report = length.done(self.step, self.seconds), None
            if done == 1 or self.seconds - reported >= length.report_every:
                report = self._report(recent, length)
                reported, recent = self.seconds, []
            yield Progress(self.step, done, report)
        if rank == 0:
            with self.folder.writing() as scratch:
                objective.export(self.averaged.module, scratch)

    def _update_average(
        self, means: Sequence[Tensor], weights: Sequence[Tensor], count: Tensor | int
    ) -> None:
        """An exponential average that forgets the first, untrained steps quickly."""
        decay = min(self.objective.average, int(count) / (int(count) + 9))
        for mean, weight in zip(means, weights, strict=True):
            mean.lerp_(weight, 1 - decay)

    @torch.no_grad()
    def _validate(self, folder: Path) -> Mapping[str, float]:
        return self.objective.validate(self.averaged.module, folder)

    def _report(self, recent: list[Mapping[str, Tensor]], length: Length) -> dict[str, float]:
        objective, row = self.objective, {"step": float(self.step)}
        losses = {key: torch.stack([t[key] for t in recent]).nanmean().item() for key in recent[0]}
        weights = objective.network.parameters()
        if not np.isfinite(sum(losses.values())) or not all(w.isfinite().all() for w in weights):
            raise UnshadeError(
                f"Training diverged by step {self.step}. Lower the learning rate or loss weights."
            )
        state = objective.state()
        if objective.processes.rank == 0:
            with self.folder.writing() as scratch:
                row |= {**self._validate(scratch), **losses}
                self.history.append(row)
                checkpoint.save(scratch, objective.kind, state | self._state(length))
                save_curves(scratch, self.history)
        return row

    def _state(self, length: Length) -> dict[str, Any]:
        network = self.averaged.module
        return {
            "settings": self.objective.identity,
            "start": self.start,
            "length": asdict(length),
            "shape": asdict(network.shape) if isinstance(network, Corrector) else None,
            "averaged": network.state_dict(),
            "step": self.step,
            "seconds": self.seconds,
            "history": self.history,
        }
