"""What the tasks' commands and `check` share: taking a piped photo, and speaking of each photo."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unshade.batch import Job, Outcome
from unshade.cli.terminal import say
from unshade.storage.pipes import PIPE, read_input
from unshade.storage.record import Verdict


def with_piped_photo(jobs: Sequence[Job]) -> list[Job]:
    """Call it after every check of the usage, since it waits for standard input to end."""
    return [replace(job, data=read_input()) if job.source == PIPE else job for job in jobs]


def name_of(path: Path | None, pipe: str = "standard input") -> str:
    return pipe if path == PIPE else str(path)


def work_in(verdict: Verdict) -> str:
    """Such as "portrait and scene: hard sun on a face, a shadow in the scene"."""
    return f"{' and '.join(verdict.tasks)}: {', '.join(verdict.findings)}"


def say_failed(outcome: Outcome) -> None:
    say(f"Failed: {name_of(outcome.job.source)}: {outcome.error}", error=True)
