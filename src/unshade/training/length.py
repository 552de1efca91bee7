"""How long a run is, and what a resumed run may change. Imports nothing heavy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unshade.errors import OptionError


@dataclass(frozen=True, kw_only=True)
class Length:
    """A run ends at the first limit it meets. Unlike settings, these may change on resuming."""

    steps: float = math.inf
    minutes: float = math.inf
    report_every: float = 60  # seconds between checkpoints, each with a point on the curves

    def __post_init__(self) -> None:
        if not (self.steps > 0 and self.minutes > 0 and min(self.steps, self.minutes) < math.inf):
            raise OptionError("a run needs a number of steps or minutes, above 0")

    def done(self, step: int, seconds: float) -> float:
        return min(1, max(step / self.steps, seconds / 60 / self.minutes))

    def changed(
        self, steps: int | None, minutes: float | None, report_every: float | None = None
    ) -> "Length":
        """With what the user gave. A limit that is given takes the place of both limits."""
        length = self if report_every is None else replace(self, report_every=report_every)
        if steps is None and minutes is None:
            return length
        return replace(
            length,
            steps=math.inf if steps is None else steps,
            minutes=math.inf if minutes is None else minutes,
        )


def check_unchanged(folder: Path, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """A resumed run keeps its settings. One that its checkpoint lacks cannot differ."""
    if changed := [name for name, value in asked.items() if stored.get(name, value) != value]:
        raise OptionError(
            f"{folder} holds a run that differs in: {', '.join(changed)}. "
            "Leave that out to go on with it, or choose another folder."
        )
