"""Doing jobs on several threads, so that reading, inference and writing overlap."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice

import cv2

from unshade.api import estimating
from unshade.batch.jobs import Job, Outcome, describe
from unshade.errors import UnshadeError
from unshade.tasks.fast import Progress
from unshade.tasks.options import Options

JobProgress = Callable[[Job, str, float], None]

_MOST_THREADS = 8  # each holds one photo


def in_threads(
    work: Callable[[Job, Progress], Outcome],
    jobs: Sequence[Job],
    threads: int,
    progress: JobProgress | None = None,
) -> Generator[Outcome]:
    """Each job's outcome as it ends. Closing the iterator stops the work."""
    stopping = threading.Event()

    def attempt(job: Job) -> Outcome:
        def step(stage: str, done: float) -> None:
            if stopping.is_set():
                raise UnshadeError("stopped")
            if progress:
                progress(job, stage, done)

        start = time.perf_counter()
        try:
            outcome = work(job, step)
        except Exception as error:  # whatever one photo does, the rest go on
            outcome = Outcome(job, "failed", describe(error))
        return replace(outcome, seconds=time.perf_counter() - start)

    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(stopping.set)
        queue = iter(jobs)
        running: set[Future[Outcome]] = set()
        while running := running | {
            pool.submit(attempt, job) for job in islice(queue, threads - len(running))
        }:
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in ended)


@contextmanager
def local_threads(options: Options, photos: int) -> Iterator[int]:
    """Load the models here, and yield how many threads should work on this many photos."""
    estimating.load(options)
    threads = _threads(options)
    with ExitStack() as stack:
        if 1 < threads <= photos:
            # The photos already fill the cores, so OpenCV's own threads would only contend.
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        yield threads


def _threads(options: Options) -> int:
    if options.method == "invert":  # one inversion keeps every core busy
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) + 1, _MOST_THREADS)
