"""A sheet's proof that unshade wrote it as it is: its own digest, after the end of the picture.

So a sheet needs no record beside it, and is known for one wherever it is moved.
"""

import os
from contextlib import suppress
from pathlib import Path

from unshade.storage.files import digest_of

# Readers stop at the end of a picture. Those of AVIF and HEIC read on, and skip this "free" box.
_LENGTH = 56
_START = _LENGTH.to_bytes(4) + b"free" + b"unshade-sheet 1 "


def seal(data: bytes) -> bytes:
    return _START + digest_of(data).encode()


def is_sealed(path: Path) -> bool:
    """Whether the file is a sheet, unaltered. Of any other file only the end is read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                length = file.seek(-_LENGTH, os.SEEK_END)
                if (end := file.read()).startswith(_START):
                    file.seek(0)
                    return seal(file.read(length)) == end
    return False
