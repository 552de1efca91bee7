"""One photo's way from its file to its result."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from unshade.api import estimating, provenance
from unshade.errors import ModelError, UnshadeError
from unshade.photo import read
from unshade.photo.writing import encode_for
from unshade.tasks.fast import Progress
from unshade.tasks.options import Options

Status = Literal["done", "unchanged", "kept", "failed"]

# Photos above this many pixels take turns, which bounds memory on machines with many cores.
_LARGE = 60_000_000
_large_turn = threading.Lock()


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    format: str | None = None  # None follows the target's suffix
    layers: Path | None = None  # the layers' folder, then the start of their names
    problem: str | None = None  # why it cannot be done, if planning found that


@dataclass
class BatchSettings:
    """What all the jobs of a batch share."""

    options: Options
    mask: np.ndarray | None = None  # HxW uint8, 255 where to fix
    overwrite: bool = False
    mask_file: Path | None = None
    networks: str = field(init=False)
    recipe: str = field(init=False)

    def __post_init__(self) -> None:
        self.networks = provenance.networks(self.options)
        self.recipe = provenance.recipe(self.options, self.mask)


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Status  # "unchanged" has a result too; "kept" had this very result already
    error: str | None = None
    notes: tuple[str, ...] = ()
    faces: int | None = None  # how many were found
    seconds: float = 0.0


@dataclass(frozen=True)
class Corrected:
    """A job's files, not yet written."""

    outcome: Outcome
    result: bytes = b""
    layers: dict[str, bytes] = field(default_factory=dict)  # by the end of each one's name


Worker = Callable[[Job, BatchSettings, Progress], Corrected]


def correct(
    job: Job,
    settings: BatchSettings,
    progress: Progress | None = None,
    data: bytes | None = None,
) -> Corrected:
    """Do the job without writing. `data` stands in for its file, on a machine that lacks it."""
    photo = read(job.source) if data is None else read(data, name=job.source.name)
    height, width = photo.pixels.shape[:2]
    with _large_turn if height * width > _LARGE else nullcontext():
        found = estimating.estimate(photo, settings.options, mask=settings.mask, progress=progress)
        check_networks(settings)
        result = found.apply()
        layers = found.layer_files(result) if job.layers else {}
        status: Status = "unchanged" if result is photo else "done"
        faces = len(found.faces) if settings.options.row.finds_faces else None
        del photo, found  # frees the original pixels for the encoder
        encoded = encode_for(result, job.target, job.format)
    return Corrected(Outcome(job, status, notes=encoded.notes, faces=faces), encoded.data, layers)


def check_networks(settings: BatchSettings) -> None:
    """A result is recorded under the batch's recipe, so it must come from the same networks."""
    if provenance.networks(settings.options) != settings.networks:
        raise ModelError("the model's file is not the one that the command started with")


def describe(error: Exception) -> str:
    """An error as one line for the user."""
    if isinstance(error, UnshadeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"
