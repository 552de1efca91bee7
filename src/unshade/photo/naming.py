"""What a result is called, and which files in a folder count as photos."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from unshade.errors import OptionError
from unshade.photo.formats import RAW_SUFFIXES, SUFFIXES, by_name, by_suffix

_MARK = "-unshaded"


def result_suffix(path: Path, format: str | None = None) -> str:
    """The suffix for the result of the photo at `path`: its own, unless the format changes."""
    own = by_suffix(path.suffix)
    if format is None:
        return path.suffix if own is None or own.writable else ".png"
    wanted = by_name(format)
    return path.suffix if wanted is own else wanted.suffixes[0]


def result_path(path: Path, format: str | None = None) -> Path:
    """NAME-unshaded.EXT, beside the photo at `path`."""
    return path.with_name(f"{path.stem}{_MARK}{result_suffix(path, format)}")


def without_mark(path: Path) -> Path:
    """NAME.EXT for NAME-unshaded.EXT, which may have two suffixes; any other path as it is."""
    return path.with_name(re.sub(rf"(?<=.){_MARK}(?=(\.\w+){{1,2}}$)", "", path.name))


def is_result(path: Path) -> bool:
    return without_mark(path) != path


def find_photos(
    folder: Path,
    *,
    skip: Collection[Path] = (),
    on_error: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """The files below `folder` that are named like photos, sorted. Hidden ones are passed over.

    RAW counts, so that it is refused aloud. `skip` holds resolved folders to stay out of.
    """
    found = []
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [f for f in folders if f[0] != "." and Path(parent, f).resolve() not in skip]
        found += [Path(parent, name) for name in names if name[0] != "."]
    suffixes = SUFFIXES | RAW_SUFFIXES
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def check_not_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, under whatever name or link."""

    def identity(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    taken = set(map(identity, inputs)) - {None}
    for target in targets:
        if identity(target) in taken:
            raise OptionError(f"{target} is an input, and inputs are never overwritten")
