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
    counts = Counter(outcome.status for outcome in outcomes)
    photos = [
        {
            "input": outcome.job.source,
            "output": None if outcome.status == "failed" else outcome.job.target,
            "status": outcome.status,
            "error": outcome.error,
            "notes": outcome.notes,
            "faces": outcome.faces,
            "seconds": round(outcome.seconds, 3),
        }
        for outcome in sorted(outcomes, key=lambda outcome: outcome.job.source)
    ]
    report = {
        "format": FORMAT,
        "options": {"task": options.task, **asdict(options)},
        "counts": {status: counts[status] for status in get_args(Status)},
        "photos": photos,
    }
    return json.dumps(report, indent=2, default=str) + "\n"
