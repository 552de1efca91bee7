"""One method's run on an open photo: in the background, with progress, and cancellable."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Literal

import anyio
import numpy as np
from pydantic import BaseModel, Field

from unshade.api.result import Estimate
from unshade.options import Box
from unshade.tasks.subjects import check_numbers
from unshade.web.failures import Failure, Refusal, describe
from unshade.web.outcomes import Outcome, Result, outcome_of, result_of
from unshade.web.work_queue import WorkQueue


class FaceStatus(BaseModel):
    number: int
    box: Box = Field(description="X, Y, width and height in the upright photo")
    corrected: bool


class JobStatus(Outcome):
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    progress: float = Field(default=0, description="From 0 to 1")
    faces: list[FaceStatus] = Field(default=[], description="All that were found, left to right")
    empty: bool = Field(default=False, description="Whether nothing to remove was found")
    error: Failure | None = None


class Job:
    def __init__(self, queue: WorkQueue, work: Callable[..., Estimate]) -> None:
        """Start `work(progress=...)`, which holds a place in the queue until it ends."""
        place = ExitStack()
        place.enter_context(queue.place())
        self.status = JobStatus()
        self._estimate: Estimate | None = None
        self._latest: tuple[object, Result] | None = None
        self._latest_mask: tuple[object, np.ndarray] | None = None
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._run(queue, work, place))

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    def cancel(self) -> None:
        if not self._task.done():
            self._scope.cancel()
            self.status = JobStatus(state="cancelled")

    def result(self, strength: float | None, faces: Sequence[int], skip: Sequence[int]) -> Result:
        """The last result is kept, since a viewer asks for it again with every move."""
        latest, asked = self._latest, (strength, faces, skip)
        if not latest or latest[0] != asked:
            latest = self._latest = asked, result_of(self._chosen(faces, skip), strength)
        return latest[1]

    def mask(self, faces: Sequence[int], skip: Sequence[int]) -> np.ndarray:
        latest = self._latest_mask
        if not latest or latest[0] != (faces, skip):
            latest = self._latest_mask = (faces, skip), self._chosen(faces, skip).mask()
        return latest[1]

    def _chosen(self, faces: Sequence[int], skip: Sequence[int]) -> Estimate:
        if not self._estimate:
            raise Refusal(409, "no_result", f"The job has no result: it is {self.status.state}.")
        if left_out := {face.number for face in self.status.faces if not face.corrected} & {*faces}:
            raise Refusal(409, "no_result", f"The job left out face {min(left_out)}.")
        found = len(self._estimate.faces)
        return self._estimate.only(
            {*(faces or range(1, found + 1))} - {*check_numbers(skip, found)}
        )

    async def _run(self, queue: WorkQueue, work: Callable[..., Estimate], place: ExitStack) -> None:
        status = self.status  # `cancel` puts another in its place, out of the worker's reach

        def report(stage: str, fraction: float) -> None:
            queue.stop_if_cancelled()
            status.state, status.stage, status.progress = "running", stage, fraction

        def start() -> tuple[Estimate, JobStatus]:
            report("starting", 0)
            estimate = work(progress=report)
            return estimate, _finished(estimate)

        with place, self._scope:
            try:
                estimate, finished = await queue.run(start)
            except Exception as error:
                status.state, status.error = "failed", describe(error)[1]
                if status.error.error == "internal":
                    logging.getLogger(__name__).exception("A job failed")
                return
            if status is self.status:
                self._estimate, self.status = estimate, finished


def _finished(estimate: Estimate) -> JobStatus:
    faces = [
        FaceStatus(number=number, box=face.box, corrected=number in estimate.numbers)
        for number, face in enumerate(estimate.faces, 1)
    ]
    outcome = outcome_of(estimate)
    return JobStatus(
        state="done", progress=1, faces=faces, empty=not outcome.tasks, **dict(outcome)
    )
