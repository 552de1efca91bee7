"""Atomic writing, shared by everything that stores a file."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path` to write to; it becomes `path` only if the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".unshade-{secrets.token_hex(8)}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
