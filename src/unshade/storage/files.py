"""Paths, digests, permissions and atomic writing, for everything that stores a file."""

import hashlib
import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_DIGITS = 32  # of SHA-256 in hexadecimal; 128 bits tell any two files apart
_ABANDONED_FILE_SECONDS = 10
_ABANDONED_FOLDER_SECONDS = 24 * 3600  # a pack or a checkpoint may take long to write


def real(path: Path) -> Path:
    """The path without links or '..'. Unlike `Path.resolve`, a loop of links does not raise."""
    return Path(os.path.realpath(path))


def place(path: Path) -> Path:
    """Where a write to `path` lands. A link at the last name is replaced, and not followed."""
    return real(path.parent) / path.name


def fingerprint(*parts: object) -> str:
    """A digest of plain values, from which they cannot be read back."""
    return digest_of(ascii(parts).encode())


def digest(path: Path) -> str:
    """A digest of the file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]


def digest_of(data: bytes) -> str:
    """The `digest` of a file with this content."""
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def stamp(path: Path) -> str:
    """Changes whenever the file does, so an equal stamp saves reading the file.

    Programs can set the modification time back, but not the change time.
    """
    status = path.stat()
    return fingerprint(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(frozen=True)
class Access:
    """The most that a file made from some others may allow. The default sets no limit."""

    mode: int = 0o666
    groups: frozenset[int] = frozenset()

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Access":
        mode, groups = 0o666, set()
        for path in paths:
            try:
                status = path.stat()
            except OSError:  # gone since it was read, so assume that it was private
                return cls(0o600)
            mode &= status.st_mode
            groups.add(status.st_gid)
        # Windows has only a read-only flag, which would stop the file from being replaced.
        return cls(mode | (0o600 if os.name == "nt" else 0o400), frozenset(groups))

    def restrict(self, path: Path) -> None:
        """Take from the file each permission that goes beyond this access."""
        status, allowed = path.stat(), self.mode
        if self.groups - {status.st_gid}:
            # Another group is other people, who get only what both group and others had.
            shared = allowed & allowed >> 3 & 0o007
            allowed = allowed & 0o700 | shared << 3 | shared
        if stat.S_IMODE(status.st_mode) & ~allowed:
            with suppress(OSError):  # memory cards and some shares have no permissions
                path.chmod(status.st_mode & allowed)


@contextmanager
def partial_name(folder: Path) -> Iterator[Path]:
    """A hidden, unused name in `folder`. Whatever has it when the block ends is deleted."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".unshade-{secrets.token_hex(8)}.part"
    try:
        yield partial
    finally:
        _delete(partial)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path` to write to; it becomes `path` only if the block ends.

    It replaces whatever is there. A name that a user chose goes through `outputs` instead.
    """
    with partial_name(path.parent) as partial:
        yield partial
        partial.replace(path)


def sweep(folder: Path) -> None:
    """Delete what a run that was killed in the middle of a write left behind."""
    for path in folder.glob(".unshade-*.part"):
        patience = _ABANDONED_FOLDER_SECONDS if path.is_dir() else _ABANDONED_FILE_SECONDS
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > patience:
                _delete(path)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
