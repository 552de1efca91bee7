"""The container of HEIC and AVIF (ISO 23008-12): its items, their properties and their links.

The codec libraries decode the pixels, but tell only part of what is here, and imagecodecs' AVIF
encoder takes no metadata. So it is read here, and written here around that encoder's items.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from unshade.photo.exif import PREFIX
from unshade.photo.formats import PhotoError
from unshade.photo.hdr import is_hdr
from unshade.photo.metadata import GAIN_MAP, VIDEO, Metadata
from unshade.photo.pixels import upright

_PICTURES = (b"av01", b"hvc1", b"grid", b"iovl", b"iden", b"jpeg")
_ALPHA = (b"auxiliary:alpha", b"hevc:2015:auxid:1")
_XMP = b"application/rdf+xml\0"


@dataclass(frozen=True)
class Property:
    kind: bytes
    content: bytes
    essential: bool = False


@dataclass
class Item:
    kind: bytes
    label: bytes = b"\0"  # its name and, for the kind `mime`, its media type; each ends in a zero
    data: bytes = b""
    properties: list[Property] = field(default_factory=list)

    def find(self, kind: bytes, *starts: bytes) -> bytes:
        """The content of the first property of this kind that starts so, or nothing."""
        found = (p.content for p in self.properties if p.kind == kind)
        return next((content for content in found if content.startswith(starts or b"")), b"")


@dataclass
class Container:
    brands: bytes
    primary: int
    items: dict[int, Item]
    links: list[tuple[bytes, int, list[int]]]  # the kind, the item it starts from, and its targets
    has_video: bool = False

    @property
    def picture(self) -> Item:
        return self.items[self.primary]

    def linked(self, kind: bytes, start: int) -> list[int]:
        return [to for link in self.links if link[:2] == (kind, start) for to in link[2]]

    def find(self, kind: bytes, *starts: bytes) -> bytes:
        """A property of the picture, or else of its first tile."""
        numbers = (self.primary, *self.linked(b"dimg", self.primary)[:1])
        return next(filter(None, (self.items[n].find(kind, *starts) for n in numbers)), b"")

    @property
    def orientation(self) -> int:
        """The picture's turns and mirrors as one EXIF orientation."""
        stored = shown = np.arange(6, dtype=np.uint8).reshape(2, 3, 1)
        for step in self.picture.properties:
            if step.kind == b"irot":
                shown = np.rot90(shown, step.content[0] & 3)
            elif step.kind == b"imir":
                shown = np.flip(shown, step.content[0] & 1)
        return next(n for n in range(1, 9) if np.array_equal(upright(stored, n), shown))

    @property
    def cicp(self) -> tuple[int, int] | None:
        codes = self.find(b"colr", b"nclx")
        return struct.unpack_from(">HH", codes, 4) if codes else None

    def metadata(self) -> Metadata:
        """The primary picture's own. A gain map or a matte may have XMP too."""
        exif = xmp = b""
        for number, item in self.items.items():
            if self.primary not in (self.linked(b"cdsc", number) or [self.primary]):
                continue
            if item.kind == b"Exif":  # it starts with the distance to its TIFF header
                exif = exif or item.data[4 + int.from_bytes(item.data[:4]) :].removeprefix(PREFIX)
            elif item.kind == b"mime" and _XMP in item.label:
                xmp = xmp or item.data
        icc, cicp = self.find(b"colr", b"prof", b"rICC")[4:], self.cicp
        # A profile overrules the codes, but few profiles can say PQ or HLG.
        return Metadata(icc, cicp if is_hdr(cicp) or not icc else None, exif, xmp)

    def add_metadata(self, metadata: Metadata) -> None:
        if metadata.icc:
            self.picture.properties.append(Property(b"colr", b"prof" + metadata.icc))
        exif = Item(b"Exif", data=metadata.exif and bytes(4) + metadata.exif)
        for item in (exif, Item(b"mime", b"\0" + _XMP, metadata.xmp)):
            if item.data:
                number = max(self.items) + 1
                self.items[number] = item
                self.links.append((b"cdsc", number, [self.primary]))

    def losses(self) -> tuple[str, ...]:
        """Notes on what the file holds besides the picture, its alpha and its thumbnails."""
        gain_maps, accounted = set(), {self.primary}
        for number, item in self.items.items():
            role = item.find(b"auxC").lower()
            accounted.update(self.linked(b"dimg", number))
            if self.linked(b"thmb", number) or any(name in role for name in _ALPHA):
                accounted.add(number)
            elif item.kind == b"tmap" or b"gainmap" in role:  # ISO 21496's, and Apple's
                gain_maps.add(number)
            elif item.kind == b"mime" and b"hdr-gain-map" in item.data:  # Adobe's is told by XMP
                gain_maps.update(self.linked(b"cdsc", number) or [number])
        others = {n for n, item in self.items.items() if item.kind in _PICTURES} - accounted
        further = "the file's further pictures (burst, depth or mattes) were left out"
        found = {GAIN_MAP: gain_maps, further: others - gain_maps, VIDEO: self.has_video}
        return tuple(note for note, applies in found.items() if applies)


def frame_count(data: bytes) -> int:
    """The frames in the file's first track, or 1 if it is not a sequence."""
    content = memoryview(data)
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsz"):
        content = next((inner for name, inner in _boxes(content) if name == kind), content[:0])
    return int.from_bytes(content[8:12]) or 1


def parse(data: bytes) -> Container:
    top = _by_kind(memoryview(data))
    meta = _by_kind(top[b"meta"][4:])
    items = dict(_items(meta[b"iinf"]))
    for number, content in _item_data(meta[b"iloc"], data, meta.get(b"idat", memoryview(b""))):
        if number in items:
            items[number].data = content
    for number, found in _properties(meta[b"iprp"]):
        if number in items:
            items[number].properties.append(found)
    links = list(_links(meta[b"iref"])) if b"iref" in meta else []
    primary = int.from_bytes(meta[b"pitm"][4:])
    return Container(bytes(top[b"ftyp"]), primary, items, links, b"mpvd" in top)


def serialise(container: Container) -> bytes:
    """The file for a container of a few items."""
    items = container.items
    properties = list(dict.fromkeys(p for item in items.values() for p in item.properties))
    count = struct.pack(">H", len(items))
    entries = associations = b""
    for number, item in items.items():
        entries += _box(b"infe", struct.pack(">B3xHH", 2, number, 0), item.kind, item.label)
        indices = bytes(properties.index(p) + 1 | p.essential << 7 for p in item.properties)
        associations += struct.pack(">HB", number, len(indices)) + indices
    links = [
        _box(kind, struct.pack(f">HH{len(targets)}H", start, len(targets), *targets))
        for kind, start, targets in container.links
    ]

    def head(offset: int) -> bytes:
        places = b""
        for number, item in items.items():
            places += struct.pack(">HHHII", number, 0, 1, offset, len(item.data))
            offset += len(item.data)
        return _box(b"ftyp", container.brands) + _box(
            b"meta",
            bytes(4),  # here and below: version 0, and no flags
            _box(b"hdlr", bytes(8), b"pict", bytes(13)),
            _box(b"pitm", struct.pack(">4xH", container.primary)),
            _box(b"iloc", bytes(4), b"\x44\0", count, places),  # four-byte offsets and lengths
            _box(b"iinf", bytes(4), count, entries),
            _box(b"iref", bytes(4), *links) if links else b"",
            _box(
                b"iprp",
                _box(b"ipco", *(_box(p.kind, p.content) for p in properties)),
                _box(b"ipma", bytes(6), count, associations),
            ),
        )

    return head(len(head(0)) + 8) + _box(b"mdat", *(item.data for item in items.values()))


class _Reader(io.BytesIO):
    """The content of a box that starts with a version and flags."""

    def __init__(self, content: memoryview) -> None:
        super().__init__(content)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(found := self.read(size)) < size:
            raise ValueError("a box ends early")
        return int.from_bytes(found)


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:  # the size follows in eight bytes
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at = max(at + size, start) if size else len(data)
        yield kind, data[start:at]


def _by_kind(data: memoryview) -> dict[bytes, memoryview]:
    """The first box of each kind. A motion photo's video may follow with boxes of its own."""
    return dict(reversed(list(_boxes(data))))


def _box(kind: bytes, *parts: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), kind, *parts])


def _items(iinf: memoryview) -> Iterator[tuple[int, Item]]:
    for _, content in _boxes(iinf[8 if iinf[0] else 6 :]):
        entry = _Reader(content)
        number, _protection = entry.number(4 if entry.version > 2 else 2), entry.number(2)
        yield number, Item(entry.read(4), entry.read())


def _item_data(iloc: memoryview, file: bytes, idat: memoryview) -> Iterator[tuple[int, bytes]]:
    box = _Reader(iloc)
    offset_size, length_size = divmod(box.number(1), 16)
    base_size, index_size = divmod(box.number(1), 16)
    width = 4 if box.version > 1 else 2
    for _ in range(box.number(width)):
        number = box.number(width)
        source = idat if box.version and box.number(2) & 15 == 1 else memoryview(file)
        _other_file, base, parts = box.number(2), box.number(base_size), []
        for _ in range(box.number(2)):
            box.number(index_size if box.version else 0)
            start, length = base + box.number(offset_size), box.number(length_size)
            if start + length > len(source):
                raise PhotoError("the file is cut short")
            parts.append(source[start : start + length if length else None])
        if sum(map(len, parts)) > len(file):
            raise ValueError("an item is larger than its file")
        yield number, b"".join(parts)


def _properties(iprp: memoryview) -> Iterator[tuple[int, Property]]:
    listed = [(kind, bytes(content)) for kind, content in _boxes(_by_kind(iprp)[b"ipco"])]
    for box in (_Reader(content) for kind, content in _boxes(iprp) if kind == b"ipma"):
        size = 2 if box.flags & 1 else 1
        for _ in range(box.number(4)):
            number = box.number(4 if box.version else 2)
            for _ in range(box.number(1)):
                essential, index = divmod(box.number(size), 1 << 8 * size - 1)
                if index:
                    yield number, Property(*listed[index - 1], bool(essential))


def _links(iref: memoryview) -> Iterator[tuple[bytes, int, list[int]]]:
    code = "I" if iref[0] else "H"
    for kind, content in _boxes(iref[4:]):
        start, count = struct.unpack_from(f">{code}H", content)
        yield kind, start, list(struct.unpack_from(f">{code}H{count}{code}", content)[2:])
