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
from unshade.photo import Photo
from unshade.web.failures import Failure, Refusal, describe
from unshade.web.work_queue import WorkQueue


class FaceStatus(BaseModel):
    number: int
    box: Box = Field(description="X, Y, width and height in the upright photo")
    corrected: bool


class JobStatus(BaseModel):
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    progress: float = Field(default=0, description="From 0 to 1")
    faces: list[FaceStatus] = []
    empty: bool = Field(default=False, description="Whether nothing to remove was found")
    error: Failure | None = None


class Job:
    def __init__(self, queue: WorkQueue, work: Callable[..., Estimate], place: ExitStack) -> None:
        """Start `work(progress=...)`. The job gives up `place` in the queue when it ends."""
        self.status = JobStatus()
        self._estimate: Estimate | None = None
        self._latest: tuple[object, Photo] | None = None
        self._latest_mask: tuple[object, np.ndarray] | None = None
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._run(queue, work, place))

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    def cancel(self) -> None:
        if not self._task.done():
            self._scope.cancel()
            self.status = JobStatus(state="cancelled")

    def result(self, strength: float | None, faces: Sequence[int]) -> Photo:
        """The last result is kept, since a viewer asks for it again with every move."""
        latest = self._latest
        if not latest or latest[0] != (strength, faces):
            latest = self._latest = (strength, faces), self._chosen(faces).apply(strength)
        return latest[1]

    def mask(self, faces: Sequence[int]) -> np.ndarray:
        latest = self._latest_mask
        if not latest or latest[0] != faces:
            latest = self._latest_mask = faces, self._chosen(faces).mask()
        return latest[1]

    def _chosen(self, faces: Sequence[int]) -> Estimate:
        if not self._estimate:
            raise Refusal(409, "no_result", f"The job has no result: it is {self.status.state}.")
        if left_out := {face.number for face in self.status.faces if not face.corrected} & {*faces}:
            raise Refusal(409, "no_result", f"The job left out face {min(left_out)}.")
        return self._estimate.only(faces) if faces else self._estimate

    async def _run(self, queue: WorkQueue, work: Callable[..., Estimate], place: ExitStack) -> None:
        status = self.status  # `cancel` puts another in its place, out of the worker's reach

        def report(stage: str, fraction: float) -> None:
            queue.stop_if_cancelled()
            status.state, status.stage, status.progress = "running", stage, fraction

        def start() -> Estimate:
            report("starting", 0)
            return work(progress=report)

        with place, self._scope:
            try:
                estimate = await queue.run(start)
            except Exception as error:
                status.state, status.error = "failed", describe(error)[1]
                if status.error.error == "internal":
                    logging.getLogger(__name__).exception("A job failed")
                return
            if status is self.status:
                self._estimate = estimate
                self.status = _finished(estimate)


def _finished(estimate: Estimate) -> JobStatus:
    faces = [
        FaceStatus(number=number, box=face.box, corrected=number in estimate.numbers)
        for number, face in enumerate(estimate.faces, 1)
    ]
    empty = all(correction.is_empty for correction in estimate.corrections)
    return JobStatus(state="done", progress=1, faces=faces, empty=empty)
