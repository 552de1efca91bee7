"""What the server will take on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    upload: float = 300  # MB a request; a 16-bit TIFF of 48 MP is 288
    queue: int = 16  # requests waiting or at work, for each method
    photos: int = 64  # open at once
    memory: float = 2000  # MB for the open photos together; one alone may take more
    idle: float = 300  # seconds without a request, after which an open photo is closed
    shelf: float = 12 * 3600  # seconds that the slow results of a photo closed unasked are kept
