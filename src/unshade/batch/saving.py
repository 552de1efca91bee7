"""A job's files: whether they are already there or may be written, and writing them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from unshade.batch.jobs import BatchSettings, Job, Outcome, Worker
from unshade.render.layers import layer_outputs, layer_path
from unshade.storage.files import fingerprint
from unshade.storage.outputs import Origin, Output
from unshade.tasks.fast import Progress


def is_kept(job: Job, settings: BatchSettings, layers: Sequence[Path]) -> bool:
    """Whether the job's files are all there. If not, raise unless they may be written.

    `layers` are the files that have names of this job's layers.
    """
    if settings.overwrite or not (layers or os.path.lexists(job.target)):
        result = _result(job, settings, Origin())  # no answer depends on the photo's content
    else:
        result = _result(job, settings, _origin(job, settings))
    outputs = _layers(result, layers, settings)
    if not settings.overwrite and (proof := result.made_by_this_job()):
        made = [(layer, found) for layer in outputs if (found := layer.made_by_this_job())]
        if not job.layers or (made and all(found.count == len(made) for _, found in made)):
            for output, found in [(result, proof), *made]:
                output.keep(found)
            return True
    if job.layers and not layers:
        outputs = _layers(result, [layer_path(job.layers, "mask")], settings)
    for output in (result, *outputs):
        output.check()
    return False


def do_and_save(job: Job, settings: BatchSettings, worker: Worker, progress: Progress) -> Outcome:
    result = _result(job, settings, _origin(job, settings))
    corrected = worker(job, settings, progress)
    if corrected.outcome.status != "failed":
        if job.layers:
            files = {layer_path(job.layers, end): data for end, data in corrected.layers.items()}
            for output in _layers(result, files, settings):
                output.write(files[output.path])
        result.write(corrected.result)
    return corrected.outcome


def _origin(job: Job, settings: BatchSettings) -> Origin:
    known = None if settings.overwrite else job.target
    return Origin.of(job.source, fingerprint(settings.recipe, job.format), known)


def _result(job: Job, settings: BatchSettings, origin: Origin) -> Output:
    return Output(
        job.target,
        origin,
        [job.source, *filter(None, [settings.mask_file])],
        "any file" if settings.overwrite else "same job",
        "choose another place with -o, or replace it with --overwrite",
    )


def _layers(result: Output, paths: Iterable[Path], settings: BatchSettings) -> list[Output]:
    """Layers are the same in whatever format the result is."""
    origin = Origin(settings.recipe, result.origin.source, result.origin.source_stamp)
    return layer_outputs(paths, origin, result.inputs, settings.overwrite, "--overwrite")
