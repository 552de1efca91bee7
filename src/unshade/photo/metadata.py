"""Everything in a file besides its pixels, and the edits that keep it true of a changed picture.

EXIF is patched in place and never rebuilt: maker notes hold offsets that rebuilding would break.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

EXIF_PREFIX = b"Exif\0\0"
VIDEO = "the motion photo's video was left out: it shows the unedited picture"
GAIN_MAP = "the HDR gain map was left out: it would bring the unedited picture back on HDR screens"

_ORIENTATION, _EXIF_DIRECTORY, _PIXEL_WIDTH, _PIXEL_HEIGHT = 0x0112, 0x8769, 0xA002, 0xA003
_THUMBNAIL_SPANS = ((0x0201, 0x0202), (0x0111, 0x0117))  # offset and length: JPEG, uncompressed
_IPTC = 0x0404
_STALE_RESOURCES = (0x0409, 0x040C, 0x0422, 0x0424)  # Photoshop's thumbnails, EXIF and XMP copies
_XMP_ORIENTATION = re.compile(rb"""(tiff:Orientation(?:\s*=\s*["']|>\s*))(\d)""")
# Properties that hold the old picture, or point to pictures and video stored after it.
_XMP_STALE = (
    rb"(?:xmp|xap):Thumbnails|G?Container:Directory|(?:hdrgm|HDRGainMap|GImage):\w+"
    rb"|G?Camera:(?:MotionPhoto|MicroVideo)\w*"
)


@dataclass(frozen=True)
class Metadata:
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # ITU-T H.273 primaries and transfer
    exif: bytes = b""  # from its TIFF header on
    xmp: bytes = b""
    iptc: bytes = b""
    photoshop: bytes = b""  # the other Photoshop resources, such as clipping paths
    dpi: tuple[float, float] | None = None

    @property
    def orientation(self) -> int:
        """How the stored pixels are turned, 1 to 8: from EXIF, or else from XMP."""
        with suppress(struct.error):
            if at := _Exif(self.exif).first().get(_ORIENTATION):
                value = _Exif(self.exif).value(at)
                return value if 1 <= value <= 8 else 1
        found = _XMP_ORIENTATION.search(self.xmp)
        return int(found[2]) if found and found[2] in b"12345678" else 1

    def upright(self) -> "Metadata":
        """The metadata for pixels that are stored as they are shown."""
        exif = _Exif(self.exif)
        with suppress(struct.error):
            exif.make_upright()
        return replace(self, exif=bytes(exif.data), xmp=_XMP_ORIENTATION.sub(rb"\g<1>1", self.xmp))

    def without_previews(self) -> "Metadata":
        """The metadata with no copy of the picture left in it."""
        exif = _Exif(self.exif)
        with suppress(struct.error):
            exif.drop_thumbnail()
        # Some cameras keep a second preview inside the maker note.
        blanked = re.sub(
            rb"(?s)\xff\xd8\xff[\xdb\xc4\xe0\xe1].*?\xff\xda.*?\xff\xd9",
            lambda preview: bytes(len(preview[0])),
            bytes(exif.data),
        )
        xmp = re.sub(rb"(?s)<(%b)\b(?:[^>]*/>|.*?</\1>)" % _XMP_STALE, b"", self.xmp)
        xmp = re.sub(rb"""\s(?:%b)\s*=\s*(?:"[^"]*"|'[^']*')""" % _XMP_STALE, b"", xmp)
        return replace(self, exif=blanked, xmp=xmp)

    def with_resources(self, resources: bytes) -> "Metadata":
        """Take IPTC, and the rest that is worth keeping, from a block of Photoshop resources."""
        iptc, kept = self.iptc, b""
        for number, content, whole in _resources(resources):
            if number == _IPTC:
                iptc = iptc or content
            elif number not in _STALE_RESOURCES:
                kept += whole
        return replace(self, iptc=iptc, photoshop=kept)

    def resources(self) -> bytes:
        """The inverse of `with_resources`."""
        if not self.iptc:
            return self.photoshop
        head = struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(self.iptc))
        return head + self.iptc + bytes(len(self.iptc) % 2) + self.photoshop


def from_info(info: dict) -> Metadata:
    """The metadata in the `info` of a Pillow or libheif image."""
    xmp = info.get("xmp") or b""
    dpi = tuple(map(float, info.get("dpi") or ()))
    return Metadata(
        icc=info.get("icc_profile") or b"",
        exif=(info.get("exif") or b"").removeprefix(EXIF_PREFIX),
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        dpi=(dpi[0], dpi[1]) if len(dpi) == 2 and all(0 < d < 65536 for d in dpi) else None,
    )


def to_info(metadata: Metadata) -> dict:
    """The inverse of `from_info`; also what Pillow's and libheif's writers take."""
    exif = metadata.exif and EXIF_PREFIX + metadata.exif
    info = {"icc_profile": metadata.icc, "exif": exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
    return {key: value for key, value in info.items() if value}


def has_gain_map(container: bytes) -> bool:
    """Whether a HEIC or AVIF file lists the brand of ISO 21496 gain maps."""
    return b"tmap" in container[: int.from_bytes(container[:4])]


def _resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each Photoshop resource's number, content, and whole record."""
    at = 0
    while block.startswith(b"8BIM", at) and at + 12 <= len(block):
        start = at + 12 + block[at + 6] // 2 * 2  # past the name, which is padded to even length
        size = int.from_bytes(block[start - 4 : start])
        end = start + size + size % 2
        whole = block[at:end].ljust(min(end, len(block) + 1) - at, b"\0")
        yield int.from_bytes(block[at + 4 : at + 6]), block[start : start + size], whole
        at = end


class _Exif:
    """An editable EXIF block. A damaged one raises `struct.error`."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.order = "<" if data.startswith(b"II") else ">"

    def number(self, kind: str, at: int) -> int:
        return struct.unpack_from(self.order + kind, self.data, at)[0]

    def directory(self, at: int) -> dict[int, int]:
        """Where each tag's 12-byte entry starts."""
        entries = range(at + 2, at + 2 + 12 * self.number("H", at), 12)
        return {self.number("H", entry): entry for entry in entries}

    def first(self) -> dict[int, int]:
        return self.directory(self.number("I", 4))

    def value(self, entry: int) -> int:
        return self.number("H" if self.number("H", entry + 2) == 3 else "I", entry + 8)

    def make_upright(self) -> None:
        tags = self.first()
        if _ORIENTATION not in tags:
            return
        sideways = self.value(tags[_ORIENTATION]) >= 5
        struct.pack_into(self.order + "HIHH", self.data, tags[_ORIENTATION] + 2, 3, 1, 1, 0)
        if sideways and _EXIF_DIRECTORY in tags:
            inner = self.directory(self.value(tags[_EXIF_DIRECTORY]))
            if _PIXEL_WIDTH in inner and _PIXEL_HEIGHT in inner:
                a, b = (slice(inner[t] + 2, inner[t] + 12) for t in (_PIXEL_WIDTH, _PIXEL_HEIGHT))
                self.data[a], self.data[b] = self.data[b], self.data[a]

    def drop_thumbnail(self) -> None:
        first = self.number("I", 4)
        link = first + 2 + 12 * self.number("H", first)
        if not (second := self.number("I", link)):
            return
        self.data[link : link + 4] = bytes(4)
        tags = self.directory(second)
        for offset, length in _THUMBNAIL_SPANS:
            if offset in tags and length in tags and (start := self.value(tags[offset])) > link:
                span = slice(start, start + self.value(tags[length]))
                is_last = span.stop >= len(self.data)
                self.data[span] = b"" if is_last else bytes(span.stop - start)
