"""The report of a batch."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import get_args

from unshade.batch.jobs import Outcome, Status
from unshade.tasks.options import Options

FORMAT = 1
KEYS = ("format", "options", "counts", "photos")


def to_json(outcomes: Sequence[Outcome], options: Options) -> str:
    """The photos keep the order that they are given in."""
    report = {
        "format": FORMAT,
        "options": {"task": options.task, **asdict(options)},
        "counts": count(outcomes),
        "photos": [_photo(outcome) for outcome in outcomes],
    }
    return json.dumps(report, indent=2, default=str) + "\n"


def count(outcomes: Sequence[Outcome]) -> dict[Status, int]:
    counts = Counter(outcome.status for outcome in outcomes)
    return {status: counts[status] for status in get_args(Status)}


def _photo(outcome: Outcome) -> dict[str, object]:
    verdict = outcome.verdict
    return {
        "input": outcome.job.source,
        "output": None if outcome.status == "failed" else outcome.job.target,
        "status": outcome.status,
        "error": outcome.error,
        "notes": outcome.notes,
        "faces": outcome.faces,
        "seconds": round(outcome.seconds, 3),
        "score": verdict.score if verdict else None,
        "tasks": verdict.tasks if verdict else (),
        "findings": verdict.findings if verdict else (),
    }
