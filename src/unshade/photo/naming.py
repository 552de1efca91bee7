"""What a result is called, and which files in a folder count as photos."""

import re
from pathlib import Path

from unshade.photo.formats import RAW_SUFFIXES, by_name, by_suffix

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


def is_result(path: Path) -> bool:
    """Whether `path` is named as results beside their photos are, with one suffix or two."""
    return re.search(rf"{_MARK}(\.\w+){{1,2}}$", path.name) is not None


def is_photo(path: Path) -> bool:
    """Whether `path` is named like a photo. RAW counts, so that it is refused aloud."""
    known = by_suffix(path.suffix) is not None or path.suffix.lower() in RAW_SUFFIXES
    return known and not path.name.startswith(".")
