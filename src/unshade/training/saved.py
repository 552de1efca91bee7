"""What a run begins from: a trained model, or the checkpoint in its folder."""

from collections.abc import Iterable
from pathlib import Path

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
    """`name` is a model's file, or "shipped"."""

    def __init__(self, name: str, task: str) -> None:
        self.path = TASKS[task].weights if name == "shipped" else Path(name)
        self.network, card = load_corrector(self.path)
        if task not in card.tasks:
            raise OptionError(f"{name} is a model for {' and '.join(card.tasks)}, not {task}")
        self.size = card.size
        # The shipped weights change with a release, and a run must still resume after it.
        self.identity = name if name == "shipped" else digest(self.path)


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
        inputs = [*inputs, *([start.path] if start else [])]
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
