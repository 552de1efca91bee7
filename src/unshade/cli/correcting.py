"""Running a batch for a task's command, and telling the user how it went."""

import sys
import time
from collections import Counter
from contextlib import closing
from datetime import timedelta

import typer

from unshade import batch
from unshade.batch.report import KEYS
from unshade.cli.arguments import BatchArguments
from unshade.cli.reports import report_output
from unshade.cli.terminal import bars, say
from unshade.photo import read_mask
from unshade.render.layers import layer_path
from unshade.storage.outputs import check_not_inputs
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
    check_not_inputs((job.target for job in todo), options.model_files)
    report_file = None
    if given.report:
        read = [*options.model_files, *filter(None, [mask]), *(job.source for job in todo)]
        written = [job.target for job in todo]
        written += [layer_path(job.layers, "mask") for job in todo if job.layers]
        report_file = report_output(given.report, KEYS, read, written)
    settings = batch.BatchSettings(options, read_mask(mask) if mask else None, overwrite, mask)

    outcomes: list[batch.Outcome] = []
    try:
        _run(jobs, settings, given.ray, outcomes)
    except KeyboardInterrupt:
        say(f"Stopped after {len(outcomes)} of {len(jobs)}. Run it again to go on.", error=True)
        raise typer.Exit(130) from None
    finally:
        if report_file and outcomes:
            report_file.write(batch.to_json(outcomes, options).encode())
    counts = Counter(outcome.status for outcome in outcomes)
    if len(jobs) > 1:
        say(f"{len(jobs)} photos: " + ", ".join(f"{n} {status}" for status, n in counts.items()))
    if counts["failed"]:
        raise typer.Exit(1)


def _run(
    jobs: list[batch.Job],
    settings: batch.BatchSettings,
    ray: str | None,
    outcomes: list[batch.Outcome],
) -> None:
    start, worked = time.monotonic(), 0
    with bars() as shown:

        def progress(job: batch.Job, stage: str, done: float) -> None:
            if settings.options.method == "invert" and not ray:
                shown.show(job, f"{job.source.name[-30:]}: {stage}", done, 1)

        with closing(batch.run(jobs, settings, ray=ray, progress=progress)) as running:
            for outcome in running:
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


def _tell(outcome: batch.Outcome, suffix: str) -> None:
    source, target = outcome.job.source, outcome.job.target
    if outcome.status == "failed":
        say(f"Failed: {source}: {outcome.error}", error=True)
    elif outcome.status == "kept":
        say(f"{target} is kept: it was made from {source} with these options")
    else:
        say(f"{source} -> {target}{' (unchanged)' * (outcome.status == 'unchanged')}{suffix}")
    for note in outcome.notes:
        say(f"Note: {target}: {note}", error=True)
