"""The hidden record in a folder of what unshade wrote there, and from what.

It is a line of JSON for each file written. Lines are only appended, so any number of processes
may add to it without a lock, and a line that a kill cuts short is the only one lost. Names,
contents and options are stored as digests, so the record gives away no path.
"""

import functools
import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from unshade.errors import OutputError
from unshade.storage.files import fingerprint, partial_name, real

FORMAT = 1
NAME = ".unshade-record"
_SMALL = 16_000  # bytes; a record below this is not worth compacting


@dataclass(frozen=True)
class Verdict:
    """What was found in a photo. A result's entry holds it, so that a rerun can tell it again."""

    score: float
    tasks: tuple[str, ...] = ()  # those that changed something
    findings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str  # the file's
    content: str  # the file's
    stamp: str  # the file's; empty until it has its name
    recipe: str
    source: str  # the input's content
    source_stamp: str
    count: int  # of the files that belong together, such as one photo's layers
    verdict: Verdict | None = None  # results in older records lack it too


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
        line = b"\n" + _line(entry)  # the first newline ends a line that was cut short
        # Another user's record may be closed to us. The file then stays without its proof.
        with self._lock, suppress(PermissionError):
            with self._path.open("ab", buffering=0) as file:
                file.write(line)
                size = file.tell()
            # Looking only when the size has doubled keeps the cost of each line constant.
            if size > _SMALL and size.bit_length() > (size - len(line)).bit_length():
                with suppress(OSError, OutputError):
                    self._compact()

    def _compact(self) -> None:
        """If most lines are about files that were replaced or deleted, drop those lines."""
        self._catch_up()
        present = {fingerprint(path.name) for path in self._path.parent.iterdir()}
        live = [e for name, each in self._entries.items() for e in _live(each, name in present)]
        if 3 * len(live) > sum(map(len, self._entries.values())):
            return
        with partial_name(self._path.parent) as partial:
            partial.write_bytes(b"".join(map(_line, live)))
            if self._path.stat().st_size == self._offset:  # or another process has just added
                partial.replace(self._path)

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
            if verdict := fields.get("verdict"):
                words = (tuple(map(str, verdict[key])) for key in ("tasks", "findings"))
                fields["verdict"] = Verdict(float(verdict["score"]), *words)
            entry = Entry(**fields)
            self._entries[entry.name].append(entry)


_shared = functools.lru_cache(maxsize=64)(Record)


def record_of(folder: Path) -> Record:
    return _shared(real(folder))


def _line(entry: Entry) -> bytes:
    fields = {key: value for key, value in asdict(entry).items() if value is not None}
    return json.dumps({"format": FORMAT, **fields}, separators=(",", ":")).encode() + b"\n"


def _live(entries: list[Entry], present: bool) -> list[Entry]:
    """The last file that got the name, if it is still there, and any that are about to get it."""
    named = [index for index, entry in enumerate(entries) if entry.stamp]
    return entries[named[-1] + (not present) :] if named else entries
