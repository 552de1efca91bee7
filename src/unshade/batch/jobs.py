"""One photo's way from its file to its result."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from unshade.api import estimating, provenance
from unshade.api.result import Estimate
from unshade.api.verdicts import verdict_on
from unshade.errors import ModelError, UnshadeError
from unshade.photo import Photo, encode, read
from unshade.photo.writing import encode_for
from unshade.storage.pipes import PIPE
from unshade.storage.record import Verdict
from unshade.tasks.fast import Progress
from unshade.tasks.options import Options

Status = Literal["done", "unchanged", "kept", "failed"]

# Photos above this many pixels take turns, which bounds memory on machines with many cores.
_LARGE = 60_000_000
_large_turn = threading.Lock()


@dataclass(frozen=True)
class Job:
    source: Path  # PIPE for standard input
    target: Path | None = None  # PIPE for standard output; None if no result is made
    format: str | None = None  # None follows the target's suffix
    layers: Path | None = None  # the layers' folder, then the start of their names
    problem: str | None = None  # why it cannot be done, if planning found that
    data: bytes | None = field(default=None, repr=False, compare=False)  # from standard input

    @property
    def file(self) -> Path | None:
        """The target, if that is a file."""
        return None if self.target == PIPE else self.target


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
    verdict: Verdict | None = None
    unsaved: bytes = field(default=b"", repr=False)  # the result, if its target is no file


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
    photo = read_photo(job, job.data if data is None else data)
    with turn_for(photo):
        found = estimating.estimate(photo, settings.options, mask=settings.mask, progress=progress)
        check_networks(settings)
        result = found.apply()
        layers = found.layer_files(result) if job.layers else {}
        outcome = outcome_of(job, found, settings.options)
        del photo, found  # frees the original pixels for the encoder
        file, format = job.file, job.format
        encoded = encode_for(result, file, format) if file else encode(result, format)
    return Corrected(replace(outcome, notes=encoded.notes), encoded.data, layers)


def failed_early(job: Job) -> Outcome | None:
    """The outcome of a job whose photo is not there to be read."""
    if job.problem:
        return Outcome(job, "failed", job.problem)
    if job.data is not None:
        return None if job.data else Outcome(job, "failed", "it is empty")
    try:
        job.source.stat()
    except FileNotFoundError:
        return Outcome(job, "failed", "no such file or folder")
    except OSError as error:
        return Outcome(job, "failed", describe(error))
    return None


def read_photo(job: Job, data: bytes | None) -> Photo:
    return read(job.source) if data is None else read(data, name=job.source.name)


def turn_for(photo: Photo) -> AbstractContextManager:
    height, width = photo.pixels.shape[:2]
    return _large_turn if height * width > _LARGE else nullcontext()


def outcome_of(job: Job, found: Estimate, options: Options) -> Outcome:
    verdict = verdict_on(found)
    faces = len(found.faces) if options.row.finds_faces else None
    return Outcome(job, "done" if verdict.tasks else "unchanged", faces=faces, verdict=verdict)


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
