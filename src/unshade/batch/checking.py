"""Finding the photos that need work, without correcting them."""

import bisect
import threading
from collections.abc import Generator, Sequence
from pathlib import Path

from unshade.api import estimating
from unshade.api.result import Estimate
from unshade.batch.close_ups import CloseUp, close_up
from unshade.batch.jobs import Job, Outcome, failed_early, outcome_of, read_photo, turn_for
from unshade.batch.threads import in_threads, local_threads
from unshade.tasks.fast import Progress
from unshade.tasks.options import Options

MOST_SHOWN = 48  # on a sheet, which is then 2,000 by 6,000 pixels


def worst_first(outcome: Outcome) -> tuple[bool, bool, float, Path]:
    """A key to sort by: photos that need work, then the others, then failures; each by score."""
    score = outcome.verdict.score if outcome.verdict else 0
    return outcome.status == "failed", outcome.status != "done", -score, outcome.job.source


class WorstPhotos:
    """Close-ups of the worst photos so far. Their number is bounded, however many are offered."""

    def __init__(self) -> None:
        self.held: list[tuple[Outcome, CloseUp]] = []  # the worst first
        self._lock = threading.Lock()

    def offer(self, outcome: Outcome, found: Estimate) -> None:
        with self._lock:
            ranks = [worst_first(other) for other, _ in self.held]
            if (place := bisect.bisect(ranks, worst_first(outcome))) < MOST_SHOWN:
                self.held.insert(place, (outcome, close_up(found)))
                del self.held[MOST_SHOWN:]


def check(
    jobs: Sequence[Job], options: Options, worst: WorstPhotos | None = None
) -> Generator[Outcome]:
    """Each job's outcome as `run` would give it, with nothing applied at full size or written."""

    def examine(job: Job, progress: Progress) -> Outcome:
        photo = read_photo(job, job.data)
        with turn_for(photo):
            found = estimating.estimate(photo, options, progress=progress)
            outcome = outcome_of(job, found, options)
            if worst and outcome.status == "done":
                worst.offer(outcome, found)
        return outcome

    failures = {job: failure for job in jobs if (failure := failed_early(job))}
    yield from failures.values()
    if waiting := [job for job in jobs if job not in failures]:
        with local_threads(options, len(waiting)) as threads:
            yield from in_threads(examine, waiting, threads)
