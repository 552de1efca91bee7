"""Running a batch: passing over what is done already, and doing the rest here or on a cluster."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path

from unshade.batch.cluster import connect
from unshade.batch.jobs import BatchSettings, Job, Outcome, Worker, correct, failed_early
from unshade.batch.saving import do_and_save, kept
from unshade.batch.threads import JobProgress, in_threads, local_threads
from unshade.errors import UnshadeError
from unshade.render.layers import existing_layers
from unshade.storage.files import sweep


def run(
    jobs: Sequence[Job],
    settings: BatchSettings,
    *,
    ray: str | None = None,
    progress: JobProgress | None = None,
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

    with ExitStack() as stack:
        worker: Worker = correct
        if ray:
            worker, threads = stack.enter_context(connect(ray, settings))
        else:
            threads = stack.enter_context(local_threads(settings.options, len(waiting)))
        yield from in_threads(
            lambda job, step: do_and_save(job, settings, worker, step), waiting, threads, progress
        )
    for folder in {path.parent for job in waiting for path in (job.file, job.layers) if path}:
        sweep(folder)


def _settled(job: Job, settings: BatchSettings, layers: Sequence[Path]) -> Outcome | None:
    """The outcome of a job that need not or cannot be done, found before any time goes into it."""
    try:
        return failed_early(job) or kept(job, settings, layers)
    except UnshadeError as error:
        return Outcome(job, "failed", str(error))
