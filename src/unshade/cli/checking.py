"""Running `unshade check`, and telling the user what it found."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import typer

from unshade import batch
from unshade.batch.checking import WorstPhotos, worst_first
from unshade.batch.report import KEYS, count
from unshade.cli.photos import name_of, say_failed, with_piped_photo, work_in
from unshade.cli.reports import report_output, sheet_output
from unshade.cli.terminal import bars, printable, say
from unshade.photo import Photo, encode
from unshade.render.sheets import Pair, pairs_sheet
from unshade.storage.outputs import Output
from unshade.storage.pipes import input_files
from unshade.tasks.options import Options
from unshade.tasks.table import DEFAULT_TASK


def check_photos(inputs: Sequence[str], report: Path | None, sheet: Path | None) -> None:
    options, jobs = Options(DEFAULT_TASK), batch.plan_check(inputs)
    read = input_files(job.source for job in jobs if not job.problem)
    report_file = report and report_output(report, KEYS, read, filter(None, [sheet]))
    sheet_file = sheet and sheet_output(sheet, read)
    jobs = with_piped_photo(jobs)

    outcomes: list[batch.Outcome] = []
    worst, stopped = WorstPhotos(), False
    try:
        with bars() as shown, closing(batch.check(jobs, options, worst if sheet else None)) as each:
            for outcome in each:
                outcomes.append(outcome)
                shown.show("all", f"{len(outcomes)} of {len(jobs)}", len(outcomes), len(jobs))
                if outcome.status == "failed":
                    say_failed(outcome)
    except KeyboardInterrupt:
        say(f"Stopped after {len(outcomes)} of {len(jobs)}.", error=True)
        stopped = True

    if outcomes:
        outcomes.sort(key=worst_first)
        try:  # the files go first, since `| head` ends the command in the middle of the list
            if report_file:
                report_file.write(batch.to_json(outcomes, options).encode())
            if sheet_file:
                _write_sheet(sheet_file, worst, outcomes)
        finally:
            _list(outcomes)
    if stopped or any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(130 if stopped else 1)


def _list(outcomes: Sequence[batch.Outcome]) -> None:
    for outcome in outcomes:
        if (verdict := outcome.verdict) and verdict.tasks:
            say(f"{verdict.score:.2f}  {name_of(outcome.job.source)} ({work_in(verdict)})")
    say(_summary(outcomes))


def _summary(outcomes: Sequence[batch.Outcome]) -> str:
    counts = count(outcomes)
    work, fine, failed = counts["done"], counts["unchanged"], counts["failed"]
    parts = []
    if work:
        parts.append(f"{work} need{'s' * (work == 1)} work")
    if fine:
        parts.append(f"{fine} need{'s' * (fine == 1)} nothing")
    if failed:
        parts.append(f"{failed} failed")
    return f"{len(outcomes)} photo{'s' * (len(outcomes) != 1)}: {', '.join(parts)}"


def _write_sheet(file: Output, worst: WorstPhotos, outcomes: Sequence[batch.Outcome]) -> None:
    listed = {outcome.job for outcome in outcomes if outcome.status == "done"}
    held = [each for each in worst.held if each[0].job in listed]  # a stop leaves some unlisted
    pairs = []
    for outcome, close_up in held:
        assert outcome.verdict
        caption = f"{outcome.verdict.score:.2f}  {', '.join(outcome.verdict.findings)}"
        if close_up.shown < close_up.places:
            caption += f" ({close_up.shown} of {close_up.places} places)"
        name = printable(name_of(outcome.job.source))
        pairs.append(Pair(close_up.before, close_up.after, name, caption))
    heading = [_summary(outcomes)]
    if pairs:
        some = f"The worst {len(pairs)}" if len(pairs) < len(listed) else "The worst first"
        heading.append(f"{some}, before (left) and after (right)")
    picture = Photo.from_array(pairs_sheet(heading, pairs))
    shown = input_files(outcome.job.source for outcome, _ in held)
    replace(file, inputs=shown).write(encode(picture, file.path.suffix).data)
