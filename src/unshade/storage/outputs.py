"""The one rule for what a write may replace. Every file that a user names goes through it.

- An input is never replaced, by any link or spelling.
- Any other file is replaced only if it is provably our own earlier output for the same job, or if
  the user names it as a result and asks to overwrite.
- A file is never more readable than the inputs that it is made from.

`Output.check` decides before any work, and writing decides again.
"""

import functools
import json
import os
import secrets
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from unshade.errors import OptionError, OutputError
from unshade.storage import record
from unshade.storage.files import Access, digest, fingerprint, partial_name, place, real, stamp
from unshade.storage.record import Entry, Verdict, record_of
from unshade.storage.seal import is_sealed, seal

Kind = Literal["result", "layer", "sheet", "training"]
# Each allows all that the one before it does. "any job" means our own files of the same kind.
Replaces = Literal["nothing", "same job", "any job", "any file"]


@dataclass(frozen=True)
class Origin:
    """The job that makes a file: a recipe, applied to an input's content."""

    recipe: str = ""
    source: str = ""  # empty without an input file
    source_stamp: str = field(default="", compare=False)

    @classmethod
    def of(cls, source: Path | None, recipe: str, result: Path | None = None) -> "Origin":
        """Call it before reading `source`. The record of an earlier `result` saves reading it."""
        if source is None:
            return cls(recipe)
        with suppress(OSError):  # reading the input will report the cause
            if source.is_file():
                now = stamp(source)
                entries = record_of(result.parent).entries(result.name) if result else []
                known = next((entry.source for entry in entries if entry.source_stamp == now), "")
                return cls(recipe, known or digest(source), now)
        return cls(recipe, secrets.token_hex(16))  # a pipe, say, which matches no other job


@dataclass(frozen=True)
class Output:
    """A file to write."""

    path: Path
    origin: Origin = Origin()
    inputs: Sequence[Path] = ()  # the files that it is made from
    replaces: Replaces = "same job"
    remedy: str = "move it or choose another name"
    kind: Kind = "result"
    count: int = 1  # of the files that belong together
    # A report proves itself by having just these keys, and a sheet by its seal, so their
    # folders need no record.
    report_keys: Collection[str] = ()
    verdict: Verdict | None = None

    def check(self) -> None:
        """Raise `OutputError` if the rule forbids the write, or the file system would."""
        check_not_inputs([self.path], self.inputs)
        with self._naming_errors():
            self._check_existing()
            folder = next(filter(os.path.lexists, self.path.parents))
            if not folder.is_dir():
                raise OutputError(f"cannot write {self.path}: {folder} is not a folder")
            if not os.access(folder, os.W_OK):
                raise OutputError(f"cannot write {self.path}: the folder is read-only")

    def made_by_this_job(self) -> Entry | None:
        """The proof that the file is still what this job wrote, if there is one."""
        with self._naming_errors():
            return next(filter(self._is_this_job, proofs(self.path)), None)

    def keep(self, proof: Entry) -> None:
        """Leave the file in place, as private as its inputs are now."""
        with suppress(OSError):  # a folder that cannot be written still has its results
            Access.of(self.inputs).restrict(self.path)
            # After a copy or a touch, new stamps spare the next run from reading both files.
            fresh = replace(proof, source_stamp=self.origin.source_stamp)
            if fresh not in (kept := record_of(self.path.parent)).entries(self.path.name):
                kept.add(fresh)

    def write(self, data: bytes) -> None:
        """Store the bytes whole or not at all."""
        with self._naming_errors(), partial_name(self.path.parent) as partial:
            access = self._access()
            with open(partial, "xb", opener=functools.partial(os.open, mode=access.mode)) as file:
                access.restrict(partial)
                file.write(data)
                if self.kind == "sheet":
                    file.write(seal(data))
            self._publish(partial)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a private path for a writer that needs one; its file is stored at the end."""
        with private_folder(self.path.parent) as scratch:
            yield scratch / self.path.name
            self.move_in(scratch / self.path.name)

    def move_in(self, partial: Path) -> None:
        """Give a finished file in a `private_folder` this name."""
        with self._naming_errors():
            self._access().restrict(partial)
            self._publish(partial)

    def adopt(self) -> None:
        """Record the file that is there as this job's, on the caller's own proof."""
        with self._naming_errors():
            self._record(digest(self.path), stamp(self.path))

    def _publish(self, partial: Path) -> None:
        # The proof goes first, so that a kill at any moment leaves no file without one.
        content, written, path = digest(partial), partial.stat(), self.path
        self._record(content, "")
        try:
            os.link(partial, path)  # unlike a rename, it fails if the name is taken
            partial.unlink()
        except OSError:
            check_not_inputs([self.path], self.inputs)
            self._check_existing()
            partial.replace(path)
        now = stamp(path)
        if os.path.samestat(written, path.stat()):  # or another process has replaced it already
            self._record(content, now)

    def _record(self, content: str, file_stamp: str) -> None:
        if not self.report_keys and self.kind != "sheet":
            file = self.kind, fingerprint(self.path.name), content, file_stamp
            job = self.origin.recipe, self.origin.source, self.origin.source_stamp
            record_of(self.path.parent).add(Entry(*file, *job, self.count, self.verdict))

    def _check_existing(self) -> None:
        path = place(self.path)
        if path.name == record.NAME:
            raise OutputError(f"{self.path} is the name of unshade's own record; choose another")
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise OutputError(f"{self.path} is not a plain file; choose another name")
        except FileNotFoundError:
            if not path.is_symlink():
                return
        if self.replaces != "any file" and (objection := self._objection(path)):
            raise OutputError(f"{self.path} {objection}; {self.remedy}")

    def _objection(self, path: Path) -> str | None:
        """Why the file that is there must stay."""
        if self.replaces == "nothing":
            return "exists"
        if self.report_keys:
            return None if _is_report(path, self.report_keys) else "is not an earlier report"
        if self.kind == "sheet" and not path.is_symlink() and is_sealed(path):
            return None
        if not (found := proofs(path)):
            return "exists, and nothing shows that unshade wrote it as it is now"
        if all(entry.kind != self.kind for entry in found):
            return f"is another job's {found[0].kind} file"
        if self.replaces == "any job" or any(map(self._is_this_job, found)):
            return None
        if any(entry.source == self.origin.source for entry in found):
            return "was made with other options, another mask or another model"
        return "was made from another photo, or the photo has changed"

    def _is_this_job(self, entry: Entry) -> bool:
        return (entry.kind, Origin(entry.recipe, entry.source)) == (self.kind, self.origin)

    def _access(self) -> Access:
        """A file that its owner made private stays so when it is replaced."""
        replaced = [self.path] if self.path.is_file() else []
        return Access.of([*self.inputs, *replaced])

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror}") from error


def proofs(path: Path) -> list[Entry]:
    """The entries that show that we wrote the file at `path` as it is now, newest first."""
    path = place(path)
    if path.is_symlink() or not path.is_file():
        return []
    if not (entries := record_of(path.parent).entries(path.name)[::-1]):
        return []
    now = stamp(path)
    content = next((entry.content for entry in entries if entry.stamp == now), None) or digest(path)
    return [replace(entry, stamp=now) for entry in entries if entry.content == content]


def check_not_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, under whatever name or link."""

    def identity(path: Path) -> tuple[int, int] | None:
        try:
            status = real(path).stat()  # "new/../a.jpg" is a.jpg once the folder is made
        except OSError:
            return None
        return status.st_dev, status.st_ino

    existing = {found: target for target in targets if (found := identity(target))}
    for found in map(identity, inputs if existing else ()):
        if found in existing:
            raise OptionError(f"{existing[found]} is an input, and inputs are never overwritten")


def check_apart(targets: Iterable[Path]) -> None:
    """Refuse two outputs with one name, and an output with the name of another's folder."""
    places: dict[Path, Path] = {}
    for target in targets:
        if (where := place(target)) in places:
            raise OptionError(f"two outputs would both be {target}; choose another name")
        places[where] = target
    for folder in {parent for where in places for parent in where.parents} & set(places):
        raise OptionError(f"{places[folder]} cannot be both a file and a folder")


@contextmanager
def private_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that only we can open, deleted when the block ends."""
    with partial_name(parent) as scratch:
        scratch.mkdir(0o700)
        yield scratch


def _is_report(path: Path, keys: Collection[str]) -> bool:
    if path.is_symlink():
        return False
    with path.open("rb") as file, suppress(ValueError, RecursionError):
        return file.peek(1).startswith(b"{") and set(json.load(file)) == set(keys)
    return False
