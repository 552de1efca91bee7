"""The photos that clients have open: in memory only, and bounded in number, size and time."""

import asyncio
import hashlib
import secrets
from dataclasses import dataclass, field

from pydantic import BaseModel

from unshade.photo import Photo, read
from unshade.web.failures import Refusal
from unshade.web.jobs import Job, JobStatus
from unshade.web.limits import Limits
from unshade.web.slow_results import SlowResults

_COPIES = 3  # of a photo's pixels: itself, its last result, and about one for its file and masks
_SHELVED = 200  # photos; a face's working pictures take a few MB


class PhotoStatus(BaseModel):
    id: str
    width: int
    height: int
    job: JobStatus | None


@dataclass
class OpenPhoto:
    photo: Photo
    name: str
    digest: bytes  # of its file
    slow: SlowResults = field(default_factory=SlowResults)
    job: Job | None = None
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    @classmethod
    def of(cls, data: bytes, name: str) -> "OpenPhoto":
        return cls(read(data, name=name), name, hashlib.sha256(data).digest())

    def status(self) -> PhotoStatus:
        height, width = self.photo.pixels.shape[:2]
        job = self.job.status if self.job else None
        return PhotoStatus(id=self.id, width=width, height=height, job=job)

    def started(self) -> Job:
        if not self.job:
            raise Refusal(409, "no_result", "No job was started on this photo.")
        return self.job


class PhotoStore:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: dict[str, tuple[OpenPhoto, asyncio.TimerHandle]] = {}  # least recent first
        # The slow results of photos that were closed unasked, by the id that each had.
        self._shelf: dict[str, tuple[bytes, SlowResults, asyncio.TimerHandle]] = {}

    def __len__(self) -> int:
        return len(self._open)

    def add(self, opened: OpenPhoto) -> None:
        """Hold a photo, closing those unused for longest if there is no room."""
        if ids := [id for id, (digest, *_) in self._shelf.items() if digest == opened.digest]:
            opened.slow = self._unshelve(ids[-1])
        self._keep(opened)
        while len(self) > 1 and self._overfull():
            self._evict(next(iter(self._open)))

    def get(self, id: str) -> OpenPhoto:
        opened = self._take(id)
        self._keep(opened)
        return opened

    def close(self, id: str) -> None:
        """Forget all of a photo."""
        if id in self._shelf:
            self._unshelve(id)
        elif job := self._take(id).job:
            job.cancel()

    def _evict(self, id: str) -> None:
        """Close a photo that its client may still want. Only slow work is worth keeping."""
        opened, _ = self._open[id]
        self.close(id)
        if opened.slow:
            expiry = asyncio.get_running_loop().call_later(self._limits.shelf, self._unshelve, id)
            self._shelf[id] = opened.digest, opened.slow, expiry
        if len(self._shelf) > _SHELVED:
            self._unshelve(next(iter(self._shelf)))

    def _unshelve(self, id: str) -> SlowResults:
        _, slow, expiry = self._shelf.pop(id)
        expiry.cancel()
        return slow

    def _keep(self, opened: OpenPhoto) -> None:
        expiry = asyncio.get_running_loop().call_later(self._limits.idle, self._evict, opened.id)
        self._open[opened.id] = opened, expiry

    def _take(self, id: str) -> OpenPhoto:
        if id not in self._open:
            raise Refusal(404, "not_found", "This photo is not open, or no longer. Send it again.")
        opened, expiry = self._open.pop(id)
        expiry.cancel()
        return opened

    def _overfull(self) -> bool:
        held = _COPIES * sum(opened.photo.pixels.nbytes for opened, _ in self._open.values())
        return len(self) > self._limits.photos or held > self._limits.memory * 1e6
