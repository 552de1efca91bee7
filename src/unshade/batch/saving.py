"""A job's files: whether they are already there or may be written, and writing them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from unshade.batch.jobs import BatchSettings, Job, Outcome, Worker
from unshade.render.layers import layer_outputs, layer_path
from unshade.storage.files import digest_of, fingerprint
from unshade.storage.outputs import Origin, Output
from unshade.storage.pipes import input_files
from unshade.tasks.fast import Progress


def kept(job: Job, settings: BatchSettings, layers: Sequence[Path]) -> Outcome | None:
    """The outcome if the job's files are all there. If not, raise unless they may be written.

    `layers` are the files that have names of this job's layers.
    """
    if settings.overwrite or not (layers or (job.file and os.path.lexists(job.file))):
        origin = Origin()  # no answer depends on the photo's content
    else:
        origin = _origin(job, settings)
    result, outputs = _result(job, settings, origin), _layers(job, settings, origin, layers)
    if result and not settings.overwrite and (proof := result.made_by_this_job()):
        made = [(layer, found) for layer in outputs if (found := layer.made_by_this_job())]
        if not job.layers or (made and all(found.count == len(made) for _, found in made)):
            for output, found in [(result, proof), *made]:
                output.keep(found)
            return Outcome(job, "kept", verdict=proof.verdict)
    if job.layers and not layers:
        outputs = _layers(job, settings, origin, [layer_path(job.layers, "mask")])
    for output in filter(None, [result, *outputs]):
        output.check()
    return None


def do_and_save(job: Job, settings: BatchSettings, worker: Worker, progress: Progress) -> Outcome:
    origin = _origin(job, settings)
    corrected = worker(job, settings, progress)
    if (outcome := corrected.outcome).status == "failed":
        return outcome
    if job.layers:
        files = {layer_path(job.layers, end): data for end, data in corrected.layers.items()}
        for output in _layers(job, settings, origin, files):
            output.write(files[output.path])
    if not (result := _result(job, settings, origin)):
        return replace(outcome, unsaved=corrected.result)
    replace(result, verdict=outcome.verdict).write(corrected.result)
    return outcome


def _origin(job: Job, settings: BatchSettings) -> Origin:
    recipe = fingerprint(settings.recipe, job.format)
    if job.data is not None:
        return Origin(recipe, digest_of(job.data))
    return Origin.of(job.source, recipe, None if settings.overwrite else job.file)


def _result(job: Job, settings: BatchSettings, origin: Origin) -> Output | None:
    if not job.file:
        return None
    return Output(
        job.file,
        origin,
        _inputs(job, settings),
        "any file" if settings.overwrite else "same job",
        "choose another place with -o, or replace it with --overwrite",
    )


def _layers(
    job: Job, settings: BatchSettings, origin: Origin, paths: Iterable[Path]
) -> list[Output]:
    """Layers are the same in whatever format the result is."""
    origin = replace(origin, recipe=settings.recipe)
    return layer_outputs(paths, origin, _inputs(job, settings), settings.overwrite, "--overwrite")


def _inputs(job: Job, settings: BatchSettings) -> list[Path]:
    return input_files(filter(None, [job.source, settings.mask_file]))
