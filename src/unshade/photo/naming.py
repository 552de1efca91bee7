"""What a result is called, and which files in a folder count as photos."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from unshade.errors import OptionError
from unshade.photo.formats import RAW_SUFFIXES, SUFFIXES, PhotoError, by_name, by_suffix
from unshade.storage.files import real

_MARK = "-unshaded"
# Where Synology, QNAP, Windows and macOS keep thumbnails, deleted files and snapshots.
_SYSTEM_FOLDERS = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@__thumb", "@recycle", "@recently-snapshot"}
    | {"$recycle.bin", "system volume information", "__macosx"}
)


def check_format(name: str) -> str:
    """The format with this name or suffix."""
    try:
        format = by_name(name)
    except PhotoError as error:
        raise OptionError(str(error)) from error
    return format.name


def result_suffix(path: Path, format: str | None = None) -> str:
    """The suffix for the result of the photo at `path`: its own, unless the format changes."""
    own = by_suffix(path.suffix)
    if format is None:
        return path.suffix
    wanted = by_name(format)
    return path.suffix if wanted is own else wanted.suffixes[0]


def result_path(path: Path, format: str | None = None) -> Path:
    """NAME-unshaded.EXT, beside the photo at `path`."""
    return path.with_name(f"{path.stem}{_MARK}{result_suffix(path, format)}")


def without_mark(path: Path) -> Path:
    """NAME.EXT for NAME-unshaded.EXT, which may have two suffixes; any other path as it is."""
    return path.with_name(re.sub(rf"(?<=.){_MARK}(?=(\.\w+){{1,2}}$)", "", path.name))


def without_clean_mark(path: Path) -> Path:
    """NAME.EXT for NAME_free.EXT or NAME_no_shadow.EXT, as SRD names its clean pictures."""
    return path.with_stem(re.sub(r"(?<=.)_(no_shadow|free)$", "", path.stem, flags=re.IGNORECASE))


def is_result(path: Path) -> bool:
    return without_mark(path) != path


def find_photos(
    folder: Path,
    *,
    skip: Collection[Path] = (),
    on_error: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """The files below `folder` that are named like photos, sorted.

    Hidden ones and the systems' own folders are passed over. RAW counts, so that it is refused
    aloud. `skip` holds resolved folders to stay out of.
    """
    found = []
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [
            name
            for name in folders
            if name[0] != "."
            and name.lower() not in _SYSTEM_FOLDERS
            and real(Path(parent, name)) not in skip
        ]
        found += [Path(parent, name) for name in names if name[0] != "."]
    suffixes = SUFFIXES | RAW_SUFFIXES
    return sorted(path for path in found if path.suffix.lower() in suffixes)
