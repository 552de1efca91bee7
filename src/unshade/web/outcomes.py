"""What an estimate changes in a photo, as a job's status and a result's headers tell it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import BaseModel, Field

from unshade.api.result import Estimate
from unshade.photo import Photo
from unshade.render.correction import Correction

_SPREAD = np.ones((5, 5))  # working pixels that a change may reach when it is enlarged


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
    changes = list(_changes(estimate))
    return Outcome(
        tasks=list(dict.fromkeys(change.task for change in changes)),
        findings=list(dict.fromkeys(text for change in changes for text in change.findings)),
        score=estimate.score,
        changes=changes,
    )


def result_of(estimate: Estimate, strength: float | None = None) -> Result:
    """If no pixel changes, no task is named, and the photo is the one that encodes as its file."""
    photo = estimate.apply(strength)
    if photo is estimate.photo or np.array_equal(photo.pixels, estimate.photo.pixels):
        return Result(estimate.photo, Outcome(score=estimate.score))
    return Result(photo, outcome_of(estimate))


def _changes(estimate: Estimate) -> Iterator[Change]:
    for number, each in zip(estimate.numbers, estimate.corrections, strict=True):
        if not each.is_empty and (estimate.within is None or _reaches(each, estimate.within)):
            yield Change(face=number, task=each.task, findings=list(each.findings))


def _reaches(correction: Correction, mask: np.ndarray) -> bool:
    """Whether any of a correction is left once it is confined to the mask."""
    view, alpha = correction.view, correction.alpha
    changed = (correction.clean != view.pixels).any(axis=2) if alpha is None else alpha > 0
    return bool((cv2.dilate(changed.astype(np.uint8), _SPREAD) * view.sample(mask)).any())
