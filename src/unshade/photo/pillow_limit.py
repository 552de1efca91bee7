"""Sets Pillow's pixel limit aside while a file is decoded, since `check_header` applies ours.

Pillow warns from 89 megapixels and refuses from 179, less than a phone's 200. Its limit is one
global for the whole process, so the calling program's value is put back afterwards.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

_lock = threading.Lock()
_saved: list[int | None] = []  # one entry for each decode in progress; the first is the caller's


@contextmanager
def without_pillow_limit() -> Iterator[None]:
    with _lock:
        _saved.append(Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = None
    try:
        yield
    finally:
        with _lock:
            Image.MAX_IMAGE_PIXELS = _saved.pop()
