"""Vasluianu et al.'s objective, for the training loop."""

import dataclasses
import zlib
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from unshade.training.cycle.cast import ADDER
from unshade.training.cycle.cycle import Cycle
from unshade.training.cycle.data import Batch, Data
from unshade.training.cycle.layouts import Split
from unshade.training.cycle.scheme import Scheme
from unshade.training.cycle.settings import CycleSettings, Precision
from unshade.training.cycle.validation import Validation, save_cycle
from unshade.training.export import export
from unshade.training.loop import Processes
from unshade.training.network import Corrector, Shape


def join(*, cpu: bool = False, precision: Precision | None = None) -> Accelerator:
    """Joins the other processes, if torchrun or `accelerate launch` started several."""
    cpu = cpu or not torch.accelerator.is_available()
    return Accelerator(cpu=cpu, mixed_precision=precision)


class CycleObjective:
    kind, files, warm_up = "cycle", ("remover.onnx", "adder.onnx", "cycle.jpg"), 20

    def __init__(
        self,
        settings: CycleSettings,
        split: Split,
        accelerator: Accelerator,
        *,
        validation: Split | None = None,
        start: Corrector | None = None,
    ) -> None:
        self.settings, self.accelerator = settings, accelerator
        self.seed, self.average = settings.seed, settings.average
        self.processes = Processes(accelerator.process_index, accelerator.num_processes, self._mean)
        self.data = Data(split, settings)
        self.validation = validation and Validation(validation, settings.size, accelerator.device)
        # The cycle teaches no score, and one learnt before would no longer fit the features.
        self.scheme = Scheme(settings, accelerator, start and start.with_outputs_of(Shape()))
        self.network = self.scheme.generators.remover
        pictures = [zlib.crc32(stack.numpy().tobytes()) for stack in self.data.stacks]
        self.identity = dataclasses.asdict(settings) | {"pictures": pictures}
        self._latest: tuple[Batch, Cycle] | None = None

    def step(self, number: int, rate: float) -> dict[str, Tensor]:
        batch = self.data.batch(number, self.accelerator.device)
        terms, cycle = self.scheme.step(batch, rate)
        self._latest = batch, cycle
        return terms

    def validate(self, network: nn.Module, folder: Path) -> dict[str, float]:
        if self._latest:
            save_cycle(folder / "cycle.jpg", *self._latest)
        return self.validation(network) if self.validation else {}

    def export(self, network: nn.Module, folder: Path) -> None:
        """The remover is for `unshade scene --model`, and the adder for `Adder`."""
        size = self.settings.size
        export(network, folder / "remover.onnx", tasks=["scene"], size=size)
        export(self.scheme.generators.adder, folder / "adder.onnx", tasks=[ADDER], size=size)

    def state(self) -> dict[str, Any]:
        return {"scheme": self.scheme.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.scheme.restore(state["scheme"])

    def _mean(self, value: float) -> float:
        own = torch.tensor(value, device=self.accelerator.device)
        return float(self.accelerator.reduce(own, "mean"))
