"""Running jobs on several threads, so that reading, inference and writing overlap."""

import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from unshade.api import estimating
from unshade.batch.cluster import connect
from unshade.batch.jobs import BatchSettings, Job, Outcome, Worker, correct, describe
from unshade.batch.saving import do_and_save, is_kept
from unshade.errors import UnshadeError
from unshade.render.layers import existing_layers
from unshade.storage.files import sweep
from unshade.tasks.options import Options

_MOST_THREADS = 8  # each holds one photo


def run(
    jobs: Sequence[Job],
    settings: BatchSettings,
    *,
    ray: str | None = None,
    progress: Callable[[Job, str, float], None] = lambda job, stage, done: None,
) -> Generator[Outcome]:
    """Each job's outcome as it ends: first those that need no work, then the rest in any order.

    A bad photo fails alone; a bad set-up raises. Closing the iterator stops the work and leaves
    no partial file. `ray` is the address of a Ray cluster to do the work.
    """
    waiting = []
    layers = existing_layers(job.layers for job in jobs if job.layers)
    for job in jobs:
        if outcome := _settled(job, settings, layers[job.layers] if job.layers else []):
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
            outcome = do_and_save(job, settings, worker, step)
        except Exception as error:  # whatever one photo does, the rest go on
            outcome = Outcome(job, "failed", describe(error))
        return replace(outcome, seconds=time.perf_counter() - start)

    with ExitStack() as stack:
        worker: Worker = correct
        if ray:
            worker, threads = stack.enter_context(connect(ray, settings))
        else:
            estimating.load(settings.options)
            threads = _threads(settings.options)
            if 1 < threads <= len(waiting):
                # The photos already fill the cores, so OpenCV's own threads would only contend.
                stack.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(stopping.set)
        queue = iter(waiting)
        running: set[Future[Outcome]] = set()
        while running := running | {
            pool.submit(attempt, job) for job in islice(queue, threads - len(running))
        }:
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in ended)
    for folder in {path.parent for job in waiting for path in (job.target, job.layers) if path}:
        sweep(folder)


def _settled(job: Job, settings: BatchSettings, layers: Sequence[Path]) -> Outcome | None:
    """The outcome of a job that need not or cannot be done, found before any time goes into it."""
    if job.problem:
        return Outcome(job, "failed", job.problem)
    try:
        job.source.stat()
    except FileNotFoundError:
        return Outcome(job, "failed", "no such file or folder")
    except OSError as error:
        return Outcome(job, "failed", describe(error))
    try:
        return Outcome(job, "kept") if is_kept(job, settings, layers) else None
    except UnshadeError as error:
        return Outcome(job, "failed", str(error))


def _threads(options: Options) -> int:
    if options.method == "invert":  # one inversion keeps every core busy
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) + 1, _MOST_THREADS)
