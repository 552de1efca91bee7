"""One picture in a JPEG file: its segments, where it ends, and its pixels in and out."""

import io
import random
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin

from unshade.photo.decoded import pillow_pixels
from unshade.photo.formats import PhotoError, check_header
from unshade.photo.pixels import luma

APP0, APP1, APP2, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
START = b"\xff\xd8\xff"
SEGMENT_BYTES = 65533
NEW_FILE = {"quality": 95, "subsampling": 0}

_END = b"\xff\xd9"
_SCAN = 0xDA
_ARITHMETIC_FRAMES = (0xC9, 0xCA)
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # not a stuffed byte, restart or padding
_SUBSAMPLING = {(1, 1): 0, (2, 1): 1, (2, 2): 2}  # Pillow's code for each that it can write
# Arbitrary compressed data, with each of the restart markers that a decoder may be waiting for.
_NOISE = b"".join(
    random.Random(n).randbytes(512).replace(b"\xff", b"") + bytes([0xFF, 0xD0 + n])
    for n in range(8)
)


@dataclass(frozen=True)
class Picture:
    data: bytes  # from the picture's start to the end of the file
    header: JpegImagePlugin.JpegImageFile
    segments: list[tuple[int, bytes]]  # each marker and its content, but no compressed data
    end: int  # where the compressed data ends

    @classmethod
    def parse(cls, data: bytes) -> "Picture":
        header = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
        check_header(*header.size)
        segments: list[tuple[int, bytes]] = []
        at = 2
        while found := _MARKER.search(data, at):
            marker, start = found[0][1], found.end()
            if marker < 0xC0 or marker in (0xD8, 0xD9):
                return cls(data, header, segments, found.start())
            at = start + int.from_bytes(data[start : start + 2])
            segments.append((marker, data[start + 2 : at]))
        # A download that stopped may be filled up with zeros, which would decode as pixels.
        end = len(data.rstrip(b"\0")) if data.endswith(bytes(16)) else len(data)
        return cls(data, header, segments, end)

    @property
    def tail(self) -> bytes:
        """What the file holds after this picture."""
        return self.data[self.end :].removeprefix(_END)

    def contents(self, marker: int, prefix: bytes = b"") -> list[bytes]:
        """What follows `prefix` in each segment that has this marker and starts with it."""
        found = (content for kind, content in self.segments if kind == marker)
        return [content[len(prefix) :] for content in found if content.startswith(prefix)]

    def pixels(self) -> np.ndarray:
        """HxWxC. Whether it is whole depends on its pixels, and not on its end marker.

        libjpeg fills missing data in, and none of our libraries passes its warning on. But a
        decoder that has all it needs ignores further data, and one that has not decodes it.
        """
        scans = self.contents(_SCAN)
        has_end = self.data.startswith(_END, self.end)
        if self.header.info.get("progressive") and not _scans_are_complete(scans, self.header):
            raise PhotoError("the JPEG file is cut short")
        if any(marker in _ARITHMETIC_FRAMES for marker, _ in self.segments):
            is_whole, pixels = has_end, self._decode(self.data)  # this coding does read on
        elif has_end and len(scans) == 1 and self.header.mode != "CMYK":
            pixels = self._decode(self.data)
            is_whole = not _ends_in_grey(pixels) or np.array_equal(
                pixels, self._followed_by(_NOISE)
            )
        else:
            with ThreadPoolExecutor(2) as pool:
                pixels, again = pool.map(self._followed_by, (b"", _NOISE))
            is_whole = np.array_equal(pixels, again)
        if not is_whole:
            raise PhotoError("the JPEG file is cut short")
        return pixels

    @property
    def quality(self) -> dict:
        """Pillow's settings for the picture's own tables and, if it can, chroma resolution."""
        if self.header.mode == "CMYK":
            return NEW_FILE
        used = [component[3] for component in self.header.layer]
        if used[1:2] == used[2:]:  # the last table serves the remaining components
            used = used[:2]
        tables = [self.header.quantization[table] for table in used]
        return {"qtables": tables, "subsampling": _SUBSAMPLING.get(self._chroma_step, 0)}

    @property
    def keeps_chroma(self) -> bool:
        return self.header.mode == "CMYK" or self._chroma_step in _SUBSAMPLING

    @property
    def _chroma_step(self) -> tuple:
        """Pixels to a chroma sample, across and down."""
        luma, *chroma = (np.array(component[1:3]) for component in self.header.layer)
        return tuple(luma / np.max(chroma or [luma], axis=0))

    def _followed_by(self, more: bytes) -> np.ndarray:
        return self._decode(self.data[: self.end].rstrip(b"\xff") + more + _END)

    def _decode(self, data: bytes) -> np.ndarray:
        if self.header.mode == "CMYK":  # Pillow knows which files store ink inverted
            return pillow_pixels(JpegImagePlugin.JpegImageFile(io.BytesIO(data)))
        return np.atleast_3d(imagecodecs.jpeg8_decode(data))


def compress(pixels: np.ndarray, segments: bytes, **options: object) -> bytes:
    """HxWxC grey or RGB as a JPEG with these further segments. `options` are Pillow's."""
    height, width, channels = pixels.shape
    # Pillow shares the memory of these two layouts, and copies plain RGB slowly.
    mode = "L" if channels == 1 else "RGBX"
    pixels = pixels if channels == 1 else cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    image.save(out := io.BytesIO(), "JPEG", extra=segments, **options)
    return out.getvalue()


def segment(marker: int, content: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def pieces(content: bytes, prefix_bytes: int) -> Iterator[tuple[int, bytes]]:
    """`content` cut to fit into segments after a prefix, each piece with its offset."""
    room = SEGMENT_BYTES - prefix_bytes
    return ((at, content[at : at + room]) for at in range(0, len(content), room))


def _ends_in_grey(pixels: np.ndarray) -> bool:
    """Whether the last pixel has the brightness that libjpeg gives to missing blocks."""
    return abs(int(luma(pixels[-1:, -1:]).item()) - 128) <= 1


def _scans_are_complete(scans: list[bytes], header: JpegImagePlugin.JpegImageFile) -> bool:
    """Whether progressive scans bring the last bit of every component's 64 coefficients."""
    finished = {
        (component, coefficient)
        for scan in scans
        if len(scan) >= 6 and not scan[-1] & 15
        for component in scan[1:-3:2]
        for coefficient in range(scan[-3], scan[-2] + 1)
    }
    return len(finished) >= 64 * len(header.layer)
