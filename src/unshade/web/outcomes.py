"""What an estimate changes in a photo, as a job's status and a result's headers tell it."""

import json
from dataclasses import dataclass

from pydantic import BaseModel, Field

from unshade.api.result import Estimate
from unshade.photo import Photo


class Change(BaseModel):
    face: int | None = Field(description="Its face's number, if it has one")
    task: str
    findings: list[str]


class Outcome(BaseModel):
    tasks: list[str] = Field(default=[], description="Those that change something")
    findings: list[str] = Field(default=[], description="What they remove, in words")
    score: float | None = Field(default=None, description="From 0, for nothing to fix, to 1")
    changes: list[Change] = []

    def headers(self) -> dict[str, str]:
        return {
            "Unshade-Tasks": ", ".join(self.tasks) or "none",
            "Unshade-Findings": json.dumps(self.findings),
            "Unshade-Score": f"{self.score:.3f}",
        }


@dataclass(frozen=True)
class Result:
    photo: Photo
    outcome: Outcome


def outcome_of(estimate: Estimate) -> Outcome:
    changes = [
        Change(face=number, task=each.task, findings=list(each.findings))
        for number, each in estimate.changes
    ]
    return Outcome(
        tasks=list(estimate.tasks),
        findings=list(estimate.findings),
        score=estimate.score,
        changes=changes,
    )


def result_of(estimate: Estimate, strength: float | None = None) -> Result:
    """If no pixel changes, no task is named."""
    photo = estimate.apply(strength)
    if photo is estimate.photo:
        return Result(estimate.photo, Outcome(score=estimate.score))
    return Result(photo, outcome_of(estimate))
