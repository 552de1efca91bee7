"""ZIP files that are downloaded while they are filled, so each holds one result at a time."""

import asyncio
import itertools
import re
import secrets
import unicodedata
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

import anyio
from fastapi import Response
from starlette.types import Receive, Scope, Send

from unshade.web.failures import Refusal
from unshade.web.limits import Limits
from unshade.web.work_queue import until_hung_up

_PATIENCE = 1  # seconds to wait for the download to catch up, before the client must ask again
_HEADERS = [
    (b"content-type", b"application/zip"),
    (b"content-disposition", b'attachment; filename="unshaded.zip"'),
]


class _Unsent(list[bytes]):
    """A file to write to. As it cannot seek, ZipFile never goes back to what has been sent."""

    def write(self, data: bytes) -> int:
        self.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


class Archive:
    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)
        self.downloading = False
        self._ended = self._abandoned = False
        self._unsent = _Unsent()
        # Photos do not compress, but some readers refuse stored entries of unannounced size.
        self._zip = ZipFile(self._unsent, "w", ZIP_DEFLATED, compresslevel=0)
        self._names: set[str] = set()
        # The writers and the download hand the one turn back and forth.
        self._may_write, self._may_send = asyncio.Semaphore(1), asyncio.Semaphore(0)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The right to `add` or `end`, once the download has taken all that came before."""
        with anyio.move_on_after(_PATIENCE) as waiting:
            await self._may_write.acquire()
        if self._ended or self._abandoned:
            raise _gone()
        if waiting.cancelled_caught:
            raise Refusal(503, "busy", "The archive's download has yet to catch up.")
        try:
            yield
        finally:
            (self._may_send if self._unsent else self._may_write).release()

    def add(self, name: str, data: bytes) -> str:
        """Returns the name that the file got: no other's, and one that any system can unpack."""
        path = PurePosixPath(re.sub(r'[<>:"|?*]', "_", unicodedata.normalize("NFC", name)))
        numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
        names = itertools.chain([path.name], numbered)
        name = next(each for each in names if each.casefold() not in self._names)
        self._names.add(name.casefold())
        self._zip.writestr(name, data)
        return name

    def end(self) -> None:
        self._zip.close()
        self._ended = True

    def abandon(self) -> None:
        self._abandoned = True
        self._may_send.release()

    async def send(self, send: Send) -> None:
        """An abandoned archive's answer is left unfinished, so no client takes it for whole."""
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        while await self._may_send.acquire() and not self._abandoned:
            body = b"".join(self._unsent)
            self._unsent.clear()
            await send({"type": "http.response.body", "body": body, "more_body": not self._ended})
            if self._ended:
                return
            self._may_write.release()


class Archives:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: dict[str, Archive] = {}

    def create(self) -> Archive:
        if len(self._open) >= self._limits.queue:
            raise Refusal(503, "busy", "Too many archives are open. Try again shortly.")
        archive = Archive()
        id = archive.id
        self._open[id] = archive
        asyncio.get_running_loop().call_later(self._limits.idle, self._expire, id)
        return archive

    def get(self, id: str) -> Archive:
        if id not in self._open:
            raise _gone()
        return self._open[id]

    def close(self, id: str) -> None:
        if archive := self._open.pop(id, None):
            archive.abandon()

    def stop(self) -> None:
        for id in list(self._open):
            self.close(id)

    def _expire(self, id: str) -> None:
        if id in self._open and not self._open[id].downloading:
            self.close(id)


class Download(Response):
    """An archive's one download. The archive is closed when it ends, or the client hangs up."""

    def __init__(self, archives: Archives, id: str) -> None:
        super().__init__()
        self._archives, self._archive = archives, archives.get(id)
        if self._archive.downloading:
            raise Refusal(409, "no_archive", "This archive is already being downloaded.")
        self._archive.downloading = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with until_hung_up(receive):
                await self._archive.send(send)
        finally:
            self._archives.close(self._archive.id)


def _gone() -> Refusal:
    return Refusal(410, "no_archive", "The archive is not open: its download ended or was stopped.")
