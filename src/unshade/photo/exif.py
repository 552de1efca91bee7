"""EXIF blocks and TIFF's tag directories, edited without moving what is already there.

Many maker notes hold offsets from the start of the block. EXIF libraries rebuild the block, which
breaks those, so values are patched in place here and new directories are added at the end.
"""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffTags import LONG, RATIONAL, SHORT

from unshade.photo.pixels import upright_point

PREFIX = b"Exif\0\0"
HEADERS = (b"II*\0", b"MM\0*")

# The struct codes for one value of each TIFF type.
_CODES = {
    **{1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii"},
    **{11: "f", 12: "d", 13: "I", 16: "Q", 17: "q", 18: "Q"},
}
_THUMBNAIL_SPANS = (
    (Tag.JpegIFOffset, Tag.JpegIFByteCount),
    (Tag.StripOffsets, Tag.StripByteCounts),
)
_WIDTH_AND_HEIGHT = (
    (Tag.ImageWidth, Tag.ImageLength),
    (Tag.ExifImageWidth, Tag.ExifImageHeight),
    (Tag.XResolution, Tag.YResolution),
)
_UNITS_AN_INCH = {2: 1.0, 3: 2.54}  # by ResolutionUnit
_JPEG = re.compile(rb"(?s)\xff\xd8\xff[\xdb\xc4\xe0\xe1].*?\xff\xda.*?\xff\xd9")


@dataclass(frozen=True)
class Field:
    """One tag's value, in its block's byte order."""

    type: int
    value: bytes
    entry: int = 0  # where its directory entry is; 0 until it is in a block
    offset: int = 0  # where the value is


class Directories:
    """Reads a TIFF structure. Entries that are damaged are passed over."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = data
        self.order: Literal["<", ">"] = "<" if data.startswith(b"II") else ">"
        self._big = b"+" in data[2:4]  # BigTIFF, whose counts and offsets have eight bytes

    def read(self, at: int, *, big: bool = True) -> dict[int, Field]:
        """The directory at this offset, by tag. Without `big`, it is classic even in BigTIFF."""
        head, word, width = (8, "Q", 8) if big and self._big else (2, "I", 4)
        layout = struct.Struct(f"{self.order}HH{word}{word}")
        count = self.integer(at, head) if at else 0
        end = min(at + head + count * layout.size, len(self.data) - layout.size + 1)
        fields = {}
        for entry in range(at + head, end, layout.size):
            tag, kind, number, pointer = layout.unpack_from(self.data, entry)
            size = number * _size(kind)
            offset = pointer if size > width else entry + 4 + width
            if size and offset + size <= len(self.data):
                fields[tag] = Field(kind, bytes(self.data[offset : offset + size]), entry, offset)
        return fields

    def directory(self, *pointers: int) -> dict[int, Field]:
        """The first directory, or the one that these tags lead to from there."""
        fields = self.read(self.integer(8, 8) if self._big else self.integer(4, 4))
        for tag in pointers:
            fields = self.read(int(self.number(fields.get(tag))))
        return fields

    def integer(self, at: int, size: int) -> int:
        return int.from_bytes(self.data[at : at + size], "little" if self.order == "<" else "big")

    def numbers(self, field: Field | None) -> list[float]:
        if field is None:
            return []
        values = struct.iter_unpack(self.order + _CODES[field.type], field.value)
        return [value[0] / (value[1] or 1) if value[1:] else value[0] for value in values]

    def number(self, field: Field | None) -> float:
        """The field's first number, or 0 if there is no such field."""
        return next(iter(self.numbers(field)), 0)

    @property
    def orientation(self) -> int | None:
        field = self.directory().get(Tag.Orientation)
        return None if field is None else int(self.number(field))

    @property
    def dpi(self) -> tuple[float, float] | None:
        tags = self.directory()
        scale = _UNITS_AN_INCH.get(int(self.number(tags.get(Tag.ResolutionUnit))) or 2, 0)
        x, y = (self.number(tags.get(tag)) * scale for tag in (Tag.XResolution, Tag.YResolution))
        return (x, y) if x and y else None


class Exif(Directories):
    """An editable EXIF block, from its TIFF header on."""

    data: bytearray

    def __init__(self, data: bytes = b"") -> None:
        super().__init__(bytearray(data or HEADERS[0] + bytes(4)))

    def __bytes__(self) -> bytes:
        return bytes(self.data)

    def field(self, kind: int, *numbers: int) -> Field:
        """A new field. A rational takes two numbers."""
        return Field(kind, struct.pack(f"{self.order}{len(numbers)}{_CODES[kind][0]}", *numbers))

    def append(self, content: bytes | bytearray) -> int:
        """Add bytes at the next even offset, as TIFF asks, and give that offset."""
        self.data += bytes(len(self.data) % 2) + content
        return len(self.data) - len(content)

    def append_directory(self, fields: Mapping[int, Field]) -> int:
        """Add a directory, and those of its values that are not in the block yet."""
        entries = []
        for tag, field in sorted(fields.items()):
            value = field.value.ljust(4, b"\0")
            if len(value) > 4:
                value = self.field(LONG, field.offset or self.append(value)).value
            count = len(field.value) // _size(field.type)
            entries.append(struct.pack(self.order + "HHI", tag, field.type, count) + value)
        return self.append(self.field(SHORT, len(entries)).value + b"".join(entries) + bytes(4))

    def set_first(self, fields: Mapping[int, Field]) -> None:
        self.data[4:8] = self.field(LONG, self.append_directory(fields)).value

    def set_dpi(self, dpi: tuple[float, float]) -> None:
        if (old := self.dpi) and max(abs(a - b) for a, b in zip(old, dpi, strict=True)) < 0.05:
            return
        x, y = (self.field(RATIONAL, round(value * 1000), 1000) for value in dpi)
        tags = self.directory()
        tags[Tag.XResolution], tags[Tag.YResolution] = x, y
        tags[Tag.ResolutionUnit] = self.field(SHORT, 2)  # inches
        self.set_first(tags)

    def make_upright(self, orientation: int, size: tuple[int, int]) -> None:
        """Describe the picture after it is turned. `size` is its width and height before."""
        first, inner = self.directory(), self.directory(IFD.Exif)
        if field := first.get(Tag.Orientation):
            struct.pack_into(self.order + "HIHH", self.data, field.entry + 2, SHORT, 1, 1, 0)
        for tags in (first, inner) if orientation >= 5 else ():
            for pair in _WIDTH_AND_HEIGHT:
                if all(tag in tags for tag in pair):
                    a, b = (slice(tags[tag].entry + 2, tags[tag].entry + 12) for tag in pair)
                    self.data[a], self.data[b] = self.data[b], self.data[a]
        for tag in (0x9214, 0xA214):  # the subject's centre, then its diameter or width and height
            if (field := inner.get(tag)) and field.type == SHORT and len(field.value) >= 4:
                x, y, *extent = self.numbers(field)
                extent = extent[::-1] if orientation >= 5 else extent
                area = (*upright_point(x, y, orientation, size), *extent)
                new = self.field(SHORT, *(int(min(max(value, 0), 65535)) for value in area)).value
                self.data[field.offset : field.offset + len(new)] = new

    def drop_previews(self) -> None:
        """Blank the thumbnail, and any preview that the camera put in the maker note."""
        first = self.integer(4, 4)
        link = first + 2 + 12 * self.integer(first, 2)
        if link + 4 <= len(self.data) and (second := self.integer(link, 4)):
            self.data[link : link + 4] = bytes(4)
            tags = self.read(second)
            for pair in _THUMBNAIL_SPANS:
                start, length = (int(self.number(tags.get(tag))) for tag in pair)
                if start > link:
                    is_last = start + length >= len(self.data)
                    self.data[start : start + length] = b"" if is_last else bytes(length)
        self.data[:] = _JPEG.sub(lambda preview: bytes(len(preview[0])), bytes(self.data))


def _size(kind: int) -> int:
    """The bytes in one value of a TIFF type; 0 for an unknown type."""
    return struct.calcsize("<" + _CODES.get(kind, ""))
