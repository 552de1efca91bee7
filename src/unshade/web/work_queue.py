"""A bounded queue in front of a few worker threads."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from unshade.web.failures import Refusal

Result = TypeVar("Result")


@contextmanager
def until_hung_up(receive: Receive) -> Iterator[None]:
    """Cancel the block if the client hangs up."""

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    with anyio.CancelScope() as scope:
        watcher = asyncio.create_task(watch())
        try:
            yield
        finally:
            watcher.cancel()


class WorkQueue:
    def __init__(self, *, threads: int, length: int) -> None:
        self._threads = anyio.CapacityLimiter(threads)
        self._free = length
        self._stopped = False

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue. Take it before reading an upload, to bound memory."""
        if not self._free:
            raise Refusal(503, "busy", "The queue is full. Try again shortly.")
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1

    async def run(self, work: Callable[[], Result]) -> Result:
        """Once cancelled, `work` is not started, or ends at its next `stop_if_cancelled`."""
        return await anyio.to_thread.run_sync(work, limiter=self._threads)

    async def run_for(self, request: Request, work: Callable[[], Result]) -> Result:
        """Run `work`, and cancel it if the client hangs up."""
        with until_hung_up(request.receive):
            return await self.run(work)
        raise ClientDisconnect

    def stop(self) -> None:
        self._stopped = True

    def stop_if_cancelled(self, *_: object) -> None:
        """The progress callback for work in this queue."""
        if self._stopped:
            raise Refusal(503, "busy", "The server is stopping.")
        anyio.from_thread.check_cancelled()
