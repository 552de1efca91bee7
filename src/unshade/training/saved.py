"""What a run begins from: a trained model, or the checkpoint in its folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from unshade.errors import OptionError
from unshade.storage.files import digest
from unshade.storage.run_folder import RunFolder
from unshade.tasks.table import TASKS
from unshade.training import checkpoint
from unshade.training.export import load_corrector
from unshade.training.length import Length, check_unchanged
from unshade.training.network import Corrector, Shape
from unshade.training.report import CURVES


class StartingModel:
    """Each name is a model's file, or "shipped". Several are averaged."""

    def __init__(self, names: Sequence[str], task: str) -> None:
        self.paths = [TASKS[task].weights if name == "shipped" else Path(name) for name in names]
        networks, cards = zip(*map(load_corrector, self.paths), strict=True)
        for name, card in zip(names, cards, strict=True):
            if task not in card.tasks:
                raise OptionError(f"{name} is a model for {' and '.join(card.tasks)}, not {task}")
        self.network, self.size = _averaged(networks), cards[0].size
        # The shipped weights change with a release, and a run must still resume after it.
        self.identity = "+".join(
            name if name == "shipped" else digest(Path(name)) for name in names
        )


def _averaged(networks: Sequence[Corrector]) -> Corrector:
    """The first, with each weight the mean over those that have it (Wortsman et al. 2022).

    A network and its own fine-tuned copy average to one with some of the merits of both.
    """
    first, states = networks[0], [network.state_dict() for network in networks]
    for name, weight in first.state_dict().items():
        alike = [state[name] for state in states if name in state]
        if any(each.shape != weight.shape for each in alike):
            raise OptionError("the starting networks differ in shape, so they cannot be averaged")
        if weight.is_floating_point():
            weight.copy_(torch.stack(alike).mean(0))
    return first


class SavedRun:
    """A run's folder and its checkpoint, if it has one. Open it before any work is done.

    `files` are those that the objective writes, and `inputs` all that the run reads.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        files: Iterable[str],
        inputs: Iterable[Path],
        start: StartingModel | None = None,
    ) -> None:
        inputs = [*inputs, *(start.paths if start else [])]
        self.folder = RunFolder(path, checkpoint.NAME, [*files, *CURVES], inputs)
        self.stored = checkpoint.load(path, kind)
        self.start = start.identity if start else ""
        if self.stored and start:
            check_unchanged(path, self.stored, {"start": self.start})

    def stored_network(self) -> Corrector | None:
        """A compact network of the stored shape, for the stored weights to go into."""
        if not self.stored or not self.stored["shape"]:
            return None
        return Corrector(Shape(**self.stored["shape"]), pretrained=False)

    def length(self, default: Length) -> Length:
        return Length(**self.stored["length"]) if self.stored else default
