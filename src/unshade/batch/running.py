"""Running jobs on several threads, so that reading, inference and writing overlap."""

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import get_args

from unshade import api
from unshade.batch.jobs import Job, Outcome, Settings, Status, correct
from unshade.errors import UnshadeError
from unshade.options import Options

FORMAT = 1  # of the JSON report
_MOST_THREADS = 8  # each holds one photo
_ABANDONED_SECONDS = 10

Worker = Callable[[Job, Settings, api.Progress], Outcome]


def run(
    jobs: Sequence[Job],
    settings: Settings,
    *,
    ray: str | None = None,
    progress: Callable[[Job, str, float], None] = lambda job, stage, done: None,
) -> Generator[Outcome]:
    """Each job's outcome as it ends: first those that need no work, then the rest in any order.

    A bad photo fails alone; a bad set-up raises. Closing the iterator stops the work and leaves
    no partial file. `ray` is the address of a Ray cluster to do the work.
    """
    waiting = []
    for job in jobs:
        if outcome := _settled(job, settings.overwrite):
            yield outcome
        else:
            waiting.append(job)
    if not waiting:
        return

    stopping = threading.Event()

    def attempt(job: Job) -> Outcome:
        def step(stage: str, done: float) -> None:
            if stopping.is_set():
                raise UnshadeError("stopped")
            progress(job, stage, done)

        start = time.perf_counter()
        try:
            outcome = worker(job, settings, step)
        except Exception as error:  # whatever one photo does, the rest go on
            outcome = Outcome(job, "failed", describe(error))
        return replace(outcome, seconds=time.perf_counter() - start)

    with ExitStack() as stack:
        worker: Worker = correct
        if ray:
            from unshade.batch.cluster import connect

            worker, threads = stack.enter_context(connect(ray, settings.options))
        else:
            api.load(settings.options)
            threads = _threads(settings.options)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(stopping.set)
        queue = iter(waiting)
        running: set[Future[Outcome]] = set()
        while running := running | {
            pool.submit(attempt, job) for job in islice(queue, threads - len(running))
        }:
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in ended)
    _sweep({job.target.parent for job in waiting})


def describe(error: Exception) -> str:
    """An error as one line for the user."""
    if isinstance(error, UnshadeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"


def to_json(outcomes: Sequence[Outcome], options: Options) -> str:
    """The report of a batch."""
    counts = Counter(outcome.status for outcome in outcomes)
    photos = [
        {
            "input": outcome.job.source,
            "output": None if outcome.status == "failed" else outcome.job.target,
            "status": outcome.status,
            "error": outcome.error,
            "notes": outcome.notes,
            "faces": outcome.faces,
            "seconds": round(outcome.seconds, 3),
        }
        for outcome in sorted(outcomes, key=lambda outcome: outcome.job.source)
    ]
    report = {
        "format": FORMAT,
        "options": asdict(options),
        "counts": {status: counts[status] for status in get_args(Status)},
        "photos": photos,
    }
    return json.dumps(report, indent=2, default=str) + "\n"


def _settled(job: Job, overwrite: bool) -> Outcome | None:
    """The outcome of a job that need not or cannot be done, found before any time goes into it."""
    if job.problem:
        return Outcome(job, "failed", job.problem)
    try:
        if not job.source.exists():
            return Outcome(job, "failed", "no such file or folder")
        if job.target.is_file() and not overwrite:
            return Outcome(job, "kept")
        folder = next(parent for parent in job.target.parents if parent.exists())
    except OSError as error:
        return Outcome(job, "failed", describe(error))
    if not folder.is_dir():
        return Outcome(job, "failed", f"cannot write {job.target}: {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        return Outcome(job, "failed", f"cannot write {job.target}: the folder is read-only")
    return None


def _threads(options: Options) -> int:
    if options.method == "invert":  # one inversion keeps every core busy
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) + 1, _MOST_THREADS)


def _sweep(folders: set[Path]) -> None:
    """Delete the hidden files that a run killed in the middle of a write left behind."""
    for folder in folders:
        for path in folder.glob(".unshade-*.part"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
