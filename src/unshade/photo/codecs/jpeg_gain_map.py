"""An HDR JPEG's gain map: a second JPEG after the first, which a multi-picture index points to.

Ultra HDR, ISO 21496-1 and Apple share that layout. Each keeps the map's range and curve in the
map's own segments, and those are copied as they are.
"""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL.TiffTags import LONG, UNDEFINED

from unshade.photo import xmp
from unshade.photo.codecs.jpeg_stream import (
    APP0,
    APP2,
    APP14,
    START,
    Picture,
    compress,
    segment,
)
from unshade.photo.exif import Directories, Exif, Field
from unshade.photo.gain_map import mend

MARKS = re.compile(rb"hdrgm:|hdr-gain-map|HDRGainMap|hdrgainmap|iso:ts:21496")

_INDEX, _ISO = b"MPF\0", b"urn:iso:std:iso:ts:21496:-1\0"
_VERSION, _COUNT, _ENTRIES = 0xB000, 0xB001, 0xB002  # the index's tags
_PRIMARY = 0x030000  # its code for the main picture
_DIRECTORY = (
    b'<rdf:Description rdf:about="" xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"'
    b' xmlns:Container="http://ns.google.com/photos/1.0/container/"'
    b' xmlns:Item="http://ns.google.com/photos/1.0/container/item/" hdrgm:Version="1.0">'
    b'<Container:Directory><rdf:Seq><rdf:li rdf:parseType="Resource">'
    b'<Container:Item Item:Semantic="Primary" Item:Mime="image/jpeg"/>'
    b'</rdf:li><rdf:li rdf:parseType="Resource">'
    b'<Container:Item Item:Semantic="GainMap" Item:Mime="image/jpeg" Item:Length="%d"/>'
    b"</rdf:li></rdf:Seq></Container:Directory></rdf:Description>"
)


@dataclass(frozen=True)
class GainMap:
    file: bytes  # the photo's whole file, for the pixels that the map was made for
    pixels: np.ndarray
    segments: bytes
    quality: dict

    def mended(self, edited: np.ndarray) -> bytes:
        """The map as a JPEG, for the edited picture as it is stored."""
        pixels = mend(self.pixels, Picture.parse(self.file).pixels(), edited)
        return compress(pixels, self.segments, **self.quality)


def find(picture: Picture) -> GainMap | None:
    """The first whole picture after this one that calls itself a gain map.

    The index is not relied on: programs that edit metadata often leave its offsets stale.
    """
    tail = picture.tail
    for start in re.finditer(re.escape(START), tail):
        # The same three bytes turn up by chance in a motion photo's video.
        with suppress(SyntaxError, OSError, ValueError, RuntimeError):
            found = Picture.parse(tail[start.start() :])
            segments = b"".join(
                segment(marker, content)
                for marker, content in found.segments
                if marker > APP0 and marker != APP14 and not content.startswith(_INDEX)
            )
            if MARKS.search(segments) and picture.header.mode != "CMYK":
                return GainMap(picture.data, found.pixels(), segments, found.quality)
    return None


def picture_count(picture: Picture) -> int:
    """How many pictures the file's index lists."""
    indices = map(Directories, picture.contents(APP2, _INDEX))
    return max((int(index.number(index.directory().get(_COUNT))) for index in indices), default=1)


def announce(packet: bytes, gain_map: bytes) -> tuple[bytes, bytes]:
    """The main picture's XMP, and further segments for it, that tell of the gain map."""
    if b"hdr-gain-map" in gain_map:
        packet = xmp.with_description(packet, _DIRECTORY % len(gain_map))
    version = segment(APP2, _ISO + bytes(4)) if _ISO in gain_map else b""
    return packet, version + _index(0, 0, 0)


def attach(main: bytes, gain_map: bytes) -> bytes:
    """The whole file, from a main picture that has the segments of `announce`."""
    blank = _index(0, 0, 0)
    origin = main.index(blank) + 4 + len(_INDEX)  # offsets count from the index's TIFF header
    return main.replace(blank, _index(len(main), len(gain_map), len(main) - origin), 1) + gain_map


def _index(main_size: int, size: int, offset: int) -> bytes:
    """The multi-picture index (CIPA DC-007) of a main picture and one more."""
    entries = struct.pack(">3I4x3I4x", _PRIMARY, main_size, 0, 0, size, offset)
    # Some readers expect the directory straight after the header, and the entries after that.
    index = Exif(b"MM\0*\0\0\0\x08")
    index.append_directory(
        {
            _VERSION: Field(UNDEFINED, b"0100"),
            _COUNT: index.field(LONG, 2),
            _ENTRIES: Field(UNDEFINED, entries, offset=8 + 2 + 3 * 12 + 4),
        }
    )
    return segment(APP2, _INDEX + bytes(index) + entries)
