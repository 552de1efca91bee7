"""A training run's folder, under the rule of `outputs`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from unshade.options import as_path
from unshade.storage.files import sweep
from unshade.storage.outputs import Output, check_not_inputs, private_folder
from unshade.storage.record import record_of


class RunFolder:
    """Make it before any work: it refuses a folder where the run would replace another's file.

    `names` are the files that the run writes beside its `checkpoint`, and `inputs` every file that
    it reads. A checkpoint proves itself, so the caller loads one that is there before it writes.
    """

    def __init__(
        self, path: Path, checkpoint: str, names: Iterable[str], inputs: Iterable[Path]
    ) -> None:
        self.path, inputs = as_path(path, "the run's folder"), list(inputs)
        file = partial(
            Output, inputs=inputs, remedy="move it or choose another folder", kind="training"
        )
        self._checkpoint = file(path / checkpoint, replaces="any file")
        self._others = [file(path / name) for name in names]
        self._checkpoint.check()
        check_not_inputs((output.path for output in self._others), inputs)
        # Runs of version 0.1.0 have no record. Their checkpoint vouches for the files beside it.
        unrecorded = self._checkpoint.path.exists() and not record_of(path).entries(checkpoint)
        self._vouched = [output for output in self._others if unrecorded and output.path.is_file()]
        for output in self._others:
            if output not in self._vouched:
                output.check()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a private folder. The files written there become the run's when the block ends."""
        with private_folder(self.path) as scratch:
            yield scratch
            while self._vouched:
                self._vouched.pop().adopt()
            outputs = {output.path.name: output for output in (self._checkpoint, *self._others)}
            # The checkpoint goes first, since a refusal of any other file must not lose it.
            for file in sorted(scratch.iterdir(), key=lambda file: list(outputs).index(file.name)):
                outputs[file.name].move_in(file)
        sweep(self.path)
