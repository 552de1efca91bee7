"""The hidden record in a folder of what unshade wrote there, and from what.

It is a line of JSON for each file written. Lines are only appended, so any number of processes
may add to it without a lock, and a line that a kill cuts short is the only one lost. Every value
is a digest or a number: the record gives away no path and no name.
"""

import functools
import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from unshade.errors import OutputError
from unshade.files import atomic, fingerprint, real

FORMAT = 1
NAME = ".unshade-record"
_SPARE_LINES = 64  # outdated lines that are not worth a rewrite


@dataclass(frozen=True)
class Entry:
    name: str  # the file's
    content: str  # the file's
    stamp: str  # the file's; empty until it has its name
    recipe: str
    source: str  # the input's content
    source_stamp: str
    count: int  # of the files that belong together, such as one photo's layers


class Record:
    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._lock = threading.Lock()
        self._forget()

    def entries(self, name: str) -> list[Entry]:
        """All that was written under this name, the oldest first."""
        with self._lock:
            self._catch_up()
            return list(self._entries.get(fingerprint(name), ()))

    def add(self, entry: Entry) -> None:
        if self._path.is_symlink():
            raise OutputError(f"{self._path} is a link, and not unshade's record; delete it")
        # Another user's record may be closed to us. The file then stays without its proof.
        with self._lock, suppress(PermissionError), self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + _line(entry))  # the first newline ends a line that was cut short

    def compact(self) -> None:
        """Once most lines are about files that were replaced or deleted, drop those lines."""
        with self._lock, suppress(OSError, OutputError):
            self._catch_up()
            present = {fingerprint(path.name) for path in self._path.parent.iterdir()}
            live = [e for name in present & set(self._entries) for e in _live(self._entries[name])]
            if sum(map(len, self._entries.values())) <= 3 * len(live) + _SPARE_LINES:
                return
            with atomic(self._path) as partial:
                partial.write_bytes(b"".join(map(_line, live)))
                if self._path.stat().st_size != self._offset:
                    raise OutputError("another process is adding to the record")

    def _forget(self) -> None:
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._offset, self._last_line = 0, b""

    def _catch_up(self) -> None:
        """Read only the new lines, or a batch would take time by the square of its size."""
        if not self._path.is_file():
            self._forget()
            return
        with self._path.open("rb") as file:
            file.seek(self._offset - len(self._last_line))
            if file.read(len(self._last_line)) != self._last_line:  # it was rewritten
                self._forget()
                file.seek(0)
            for line in file:
                if line != b"\n" and line.endswith(b"\n"):
                    self._take(line)
                    self._offset, self._last_line = file.tell(), line

    def _take(self, line: bytes) -> None:
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # damage proves nothing
            fields = json.loads(line)
            if (version := fields.pop("format")) > FORMAT:
                raise OutputError(f"{self._path} has format {version}: it needs a newer unshade")
            entry = Entry(**fields)
            self._entries[entry.name].append(entry)


_shared = functools.lru_cache(maxsize=64)(Record)


def record_of(folder: Path) -> Record:
    return _shared(real(folder))


def _line(entry: Entry) -> bytes:
    return json.dumps({"format": FORMAT, **asdict(entry)}, separators=(",", ":")).encode() + b"\n"


def _live(entries: list[Entry]) -> list[Entry]:
    """The last file that got the name, and any that are about to."""
    return entries[max((index for index, e in enumerate(entries) if e.stamp), default=0) :]
