"""A run of cycle training: its loop, its checkpoints and the files that it leaves."""

import dataclasses
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from unshade.errors import OptionError, UnshadeError
from unshade.run_folder import RunFolder
from unshade.training import checkpoint
from unshade.training.cycle.cast import ADDER
from unshade.training.cycle.data import Data
from unshade.training.cycle.layouts import Split
from unshade.training.cycle.scheme import Scheme
from unshade.training.cycle.settings import Length, Precision, Settings
from unshade.training.cycle.validation import Validation, save_cycle
from unshade.training.export import export
from unshade.training.network import Corrector
from unshade.training.report import save_curves

KIND = "cycle"


class Progress(NamedTuple):
    step: int
    done: float  # 0..1
    report: dict[str, float] | None  # the newest row of the curves, just after a checkpoint


def join(*, cpu: bool = False, precision: Precision | None = None) -> Accelerator:
    """Joins the other processes, if torchrun or `accelerate launch` started several."""
    cpu = cpu or not torch.accelerator.is_available()
    return Accelerator(cpu=cpu, mixed_precision=precision)


class Run:
    """Training in `folder`, which goes on from the checkpoint there if there is one.

    `start_file` is where the `start` network was read from, which the run must not replace.
    """

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        split: Split,
        accelerator: Accelerator,
        *,
        validation: Split | None = None,
        start: Corrector | None = None,
        start_file: Path | None = None,
    ) -> None:
        self.folder, self.settings, self.accelerator = folder, settings, accelerator
        self.checkpoint = folder / "checkpoint.pt"
        self.remover, self.adder = folder / "remover.onnx", folder / "adder.onnx"
        names = [self.remover.name, self.adder.name, "history.json", "curves.png", "cycle.jpg"]
        inputs = [*split.files(), *(validation.files() if validation else [])]
        inputs += filter(None, [start_file])
        self._files = RunFolder(folder, self.checkpoint.name, names, inputs)
        self.data = Data(split, settings)
        self.validate = validation and Validation(validation, settings.size, accelerator.device)
        self.identity = dataclasses.asdict(settings) | {
            "pictures": _fingerprint(self.data.stacks),
            "start": start and _fingerprint(start.parameters()),
        }
        self.scheme = Scheme(settings, accelerator, start)
        self.step, self.seconds = 0, 0.0
        self.history: list[dict[str, float]] = []
        if self.checkpoint.exists():
            self._resume(checkpoint.load(self.checkpoint, KIND))

    def train(self, length: Length) -> Iterator[Progress]:
        """Yields after each step. Stopping early loses only the steps since the last report."""
        accelerator, main = self.accelerator, self.accelerator.is_main_process
        began, reported, recent = time.monotonic() - self.seconds, self.seconds, []
        if main and self.validate and not self.history:
            self.history.append({"step": 0, **self.validate(self.scheme.averaged)})
        while (done := length.done(self.step, self.seconds)) < 1:
            # Seeding each step makes a resumed run the same as an unbroken one.
            number = self.step * accelerator.num_processes + accelerator.process_index
            torch.manual_seed(
                int(np.random.default_rng([self.settings.seed, number]).integers(2**32))
            )
            batch = self.data.batch(number, accelerator.device)
            terms, cycle = self.scheme.step(batch, self.step, done)
            recent.append(terms)
            self.step += 1
            # All processes must agree on the time, or one would stop while the rest wait for it.
            clock = torch.tensor(time.monotonic() - began, device=accelerator.device)
            self.seconds = float(accelerator.reduce(clock, "mean"))
            done, report = length.done(self.step, self.seconds), None
            if done == 1 or self.seconds - reported >= length.report_every:
                report = self._report(recent)
                reported, recent = self.seconds, []
                if main:
                    with self._files.writing() as scratch:
                        save_cycle(scratch / "cycle.jpg", batch, cycle)
            yield Progress(self.step, done, report)

    def export(self) -> None:
        """Write the remover for `unshade scene --model`, and the adder for `Adder`."""
        if self.accelerator.is_main_process:
            size, adder = self.settings.size, self.scheme.generators.adder
            with self._files.writing() as scratch:
                export(
                    self.scheme.averaged, scratch / self.remover.name, tasks=["scene"], size=size
                )
                export(adder, scratch / self.adder.name, tasks=[ADDER], size=size)

    def _report(self, recent: list[dict[str, Tensor]]) -> dict[str, float]:
        if not all(weight.isfinite().all() for weight in self.scheme.generators.parameters()):
            raise UnshadeError(
                f"Training diverged by step {self.step}. Lower the learning rate or loss weights."
            )
        row = {"step": float(self.step)}
        state = self.scheme.state()
        if self.accelerator.is_main_process:
            row |= self.validate(self.scheme.averaged) if self.validate else {}
            row |= {name: float(sum(t[name] for t in recent)) / len(recent) for name in recent[0]}
            self.history.append(row)
            place = {"step": self.step, "seconds": self.seconds, "history": self.history}
            stored = place | {"identity": self.identity, "scheme": state}
            with self._files.writing() as scratch:
                checkpoint.save(scratch / self.checkpoint.name, KIND, stored)
                save_curves(scratch, self.history)
        return row

    def _resume(self, state: dict[str, Any]) -> None:
        if changed := [
            key for key, now in self.identity.items() if state["identity"].get(key) != now
        ]:
            raise OptionError(
                f"{self.folder} holds a run that differs in: {', '.join(changed)}. "
                "Repeat its options to go on with it, or choose another folder."
            )
        self.scheme.restore(state["scheme"])
        self.step, self.seconds, self.history = state["step"], state["seconds"], state["history"]


def _fingerprint(tensors: Iterable[Tensor]) -> list[int]:
    return [zlib.crc32(tensor.detach().numpy().tobytes()) for tensor in tensors]
