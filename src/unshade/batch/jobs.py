"""One photo's way from its file to its result."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from unshade import api
from unshade.options import Options
from unshade.photo import read, write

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


@dataclass(frozen=True)
class Settings:
    """What all the jobs of a batch share."""

    options: Options
    mask: np.ndarray | None = None  # HxW uint8, 255 where to fix
    overwrite: bool = False


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Status  # "unchanged" has a result too; "kept" had one already
    error: str | None = None
    notes: tuple[str, ...] = ()
    faces: int | None = None  # how many were found
    seconds: float = 0.0


def correct(job: Job, settings: Settings, progress: api.Progress | None = None) -> Outcome:
    """Write the job's result last, so that a rerun that finds it misses no layers."""
    photo = read(job.source)
    height, width = photo.pixels.shape[:2]
    with _large_turn if height * width > _LARGE else nullcontext():
        found = api.estimate(photo, settings.options, mask=settings.mask, progress=progress)
        if job.layers:
            found.save_layers(job.layers.parent, job.layers.name)
        result = found.apply()
        status: Status = "unchanged" if result is photo else "done"
        faces = None if settings.options.task == "scene" else len(found.faces)
        del photo, found  # frees the original pixels for the encoder
        notes = write(result, job.target, format=job.format).notes
    return Outcome(job, status, notes=notes, faces=faces)
