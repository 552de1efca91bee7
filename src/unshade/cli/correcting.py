"""Running a batch for a task's command, and telling the user how it went."""

import sys
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from datetime import timedelta

import typer

from unshade import batch
from unshade.batch.report import KEYS, count
from unshade.cli.arguments import BatchArguments
from unshade.cli.photos import name_of, say_failed, with_piped_photo, work_in
from unshade.cli.reports import report_output
from unshade.cli.terminal import bars, say
from unshade.errors import OutputError
from unshade.photo import read_mask
from unshade.render.layers import layer_path
from unshade.storage.outputs import check_not_inputs
from unshade.storage.pipes import PIPE, input_files, reserved_output
from unshade.tasks.options import Options


def correct(options: Options, given: BatchArguments) -> None:
    mask, overwrite = given.mask, given.overwrite
    jobs = batch.plan(
        given.inputs,
        given.output,
        format=given.format,
        layers=given.layers,
        mask=mask,
        overwrite=overwrite,
    )
    todo = [job for job in jobs if not job.problem]
    written = [job.file for job in todo if job.file]
    check_not_inputs(written, options.model_files)
    report_file = None
    if given.report:
        read = [*options.model_files, *filter(None, [mask]), *(job.source for job in todo)]
        written += [layer_path(job.layers, "mask") for job in todo if job.layers]
        report_file = report_output(given.report, KEYS, input_files(read), written)
    settings = batch.BatchSettings(options, read_mask(mask) if mask else None, overwrite, mask)

    outcomes: list[batch.Outcome] = []
    try:
        with reserved_output() if jobs[0].target == PIPE else nullcontext() as pipe:
            _run(with_piped_photo(jobs), settings, given.ray, pipe, outcomes)
    except KeyboardInterrupt:
        say(f"Stopped after {len(outcomes)} of {len(jobs)}. Run it again to go on.", error=True)
        raise typer.Exit(130) from None
    finally:
        if report_file and outcomes:
            outcomes.sort(key=lambda outcome: outcome.job.source)
            report_file.write(batch.to_json(outcomes, options).encode())
    counts = count(outcomes)
    if len(jobs) > 1:
        parts = (f"{n} {status}" for status, n in counts.items() if n)
        say(f"{len(jobs)} photos: {', '.join(parts)}")
    if counts["failed"]:
        raise typer.Exit(1)


def _run(
    jobs: list[batch.Job],
    settings: batch.BatchSettings,
    ray: str | None,
    pipe: Callable[[bytes], None] | None,
    outcomes: list[batch.Outcome],
) -> None:
    start, worked = time.monotonic(), 0
    with bars() as shown:

        def progress(job: batch.Job, stage: str, done: float) -> None:
            if settings.options.method == "invert" and not ray:
                shown.show(job, f"{job.source.name[-30:]}: {stage}", done, 1)

        with closing(batch.run(jobs, settings, ray=ray, progress=progress)) as running:
            for outcome in running:
                if pipe and outcome.unsaved:
                    outcome = _piped(outcome, pipe)
                outcomes.append(outcome)
                worked += outcome.seconds > 0
                left, suffix = len(jobs) - len(outcomes), ""
                if worked and left:
                    shown.show("all", f"{len(outcomes)} of {len(jobs)}", worked, worked + left)
                    if not sys.stderr.isatty():  # a log shows no bar, so the line gives the count
                        seconds = round((time.monotonic() - start) / worked * left)
                        suffix = f"  [{len(outcomes)}/{len(jobs)}, {timedelta(0, seconds)} left]"
                shown.remove(outcome.job)
                _tell(outcome, suffix)


def _piped(outcome: batch.Outcome, pipe: Callable[[bytes], None]) -> batch.Outcome:
    """This happens on the main thread, where Ctrl-C can end a wait for a slow reader."""
    try:
        pipe(outcome.unsaved)
    except OutputError as error:
        return batch.Outcome(outcome.job, "failed", str(error), seconds=outcome.seconds)
    return outcome


def _tell(outcome: batch.Outcome, suffix: str) -> None:
    source, target = name_of(outcome.job.source), name_of(outcome.job.target, "standard output")
    done = ""
    if verdict := outcome.verdict:
        done = f" (corrected by {work_in(verdict)})" if verdict.tasks else " (unchanged)"
    if outcome.status == "failed":
        say_failed(outcome)
    elif outcome.status == "kept":
        say(f"{target} is kept: it was made from {source} with these options{done}")
    else:
        say(f"{source} -> {target}{done}{suffix}")
    for note in outcome.notes:
        say(f"Note: {target}: {note}", error=True)
