"""PNG. libpng handles the pixels, as Pillow cannot keep 16-bit colour; the chunks are ours."""

import binascii
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np

from unshade.photo.decoded import DecodedFile
from unshade.photo.exif import PREFIX as EXIF_PREFIX
from unshade.photo.formats import PhotoError, check_header
from unshade.photo.metadata import SRGB_GAMMA, Metadata
from unshade.photo.pixels import flat, full_range
from unshade.photo.profiles import UNSPECIFIED

_HEADER_END = 33  # the signature and the IHDR chunk
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_COPIED = (*_TEXT, b"gAMA", b"cHRM", b"sRGB", b"tIME", b"mDCV", b"cLLI")
_XMP = b"XML:com.adobe.xmp"
_RAW_PROFILE = b"Raw profile type "  # ImageMagick's and ExifTool's way to store other metadata
_FILE_DATES = b"date:"  # ImageMagick's, which are those of the file and not of the photo
_MAX_METADATA_BYTES = 64 << 20
_INCHES_A_METRE = 1 / 0.0254


def decode(file: BinaryIO) -> DecodedFile:
    check_header(*struct.unpack(">16xII", file.read(24)))
    file.seek(0)
    data = file.read()
    metadata, copied, seen, has_text = Metadata(), b"", {}, False
    for kind, content in _chunks(data):
        seen[kind] = content
        keyword, _, rest = content.partition(b"\0")
        if kind == b"acTL":
            check_header(1, 1, frames=int.from_bytes(content[:4]))
        elif kind == b"iCCP":
            metadata = replace(metadata, icc=_inflate(rest[1:]))
        elif kind == b"eXIf":
            metadata = replace(metadata, exif=content.removeprefix(EXIF_PREFIX))
        elif kind == b"pHYs" and content[8] == 1:
            x, y = struct.unpack(">IIx", content)
            metadata = replace(metadata, dpi=(x / _INCHES_A_METRE, y / _INCHES_A_METRE))
        elif kind in _TEXT and keyword == _XMP:
            metadata = replace(metadata, xmp=_text(kind, rest))
        elif kind in _TEXT and keyword.startswith(_RAW_PROFILE):
            metadata = _with_raw_profile(metadata, keyword.split()[-1].lower(), _text(kind, rest))
        elif kind in _COPIED:
            copied += _chunk(kind, content)
            has_text |= kind in _TEXT and not keyword.startswith(_FILE_DATES)
    pixels = np.atleast_3d(imagecodecs.png_decode(data))
    if seen.get(b"cICP", b"")[3:] == b"\0":
        colours = np.s_[..., : 1 if pixels.shape[2] < 3 else 3]
        pixels[colours] = full_range(pixels[colours])
    return DecodedFile(
        pixels,
        _with_colour(metadata, seen),
        8 * pixels.itemsize,
        settings={"chunks": copied},
        conversion_losses=("the PNG's text chunks were left out",) * has_text,
    )


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    metadata, chunks = decoded.metadata, decoded.settings.get("chunks", b"")
    if metadata.icc:
        chunks += _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc))
    if metadata.cicp and UNSPECIFIED not in metadata.cicp:
        chunks += _chunk(b"cICP", bytes([*metadata.cicp, 0, 1]))
    if metadata.dpi:
        x, y = (round(dpi * _INCHES_A_METRE) for dpi in metadata.dpi)
        chunks += _chunk(b"pHYs", struct.pack(">IIB", x, y, 1))
    if metadata.exif:
        chunks += _chunk(b"eXIf", metadata.exif)
    if metadata.xmp:
        chunks += _chunk(b"iTXt", _XMP + bytes(5) + metadata.xmp)
    if resources := metadata.resources():
        text = b"\nIPTC profile\n%8d\n%b\n" % (len(resources), resources.hex("\n", -36).encode())
        chunks += _chunk(b"zTXt", _RAW_PROFILE + b"iptc\0\0" + zlib.compress(text))
    data = imagecodecs.png_encode(flat(decoded.pixels), level=2)
    return b"".join([data[:_HEADER_END], chunks, memoryview(data)[_HEADER_END:]])


def _with_colour(metadata: Metadata, chunks: dict[bytes, bytes]) -> Metadata:
    """Add what the colour chunks say. Like viewers, pass over one of the wrong length."""
    if len(codes := chunks.get(b"cICP", b"")) == 4:
        metadata = replace(metadata, cicp=(codes[0], codes[1]))
    if b"sRGB" in chunks:  # it overrules the other two
        return replace(metadata, gamma=SRGB_GAMMA)
    if len(gamma := chunks.get(b"gAMA", b"")) == 4:
        metadata = replace(metadata, gamma=int.from_bytes(gamma) / 1e5)
    if len(points := chunks.get(b"cHRM", b"")) == 32:
        xy = tuple(value / 1e5 for value in struct.unpack(">8I", points))
        metadata = replace(metadata, chromaticities=xy)
    return metadata


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Every chunk but the pixels'."""
    at = 8
    while at + 12 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IEND":
            return
        if kind != b"IDAT":
            yield kind, data[at + 8 : at + 8 + size]
        at += size + 12
    raise PhotoError("the PNG file is cut short")


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _MAX_METADATA_BYTES)


def _text(kind: bytes, after_keyword: bytes) -> bytes:
    if kind == b"iTXt":
        text = after_keyword[2:].split(b"\0", 2)[2]
        return _inflate(text) if after_keyword[0] else text
    return _inflate(after_keyword[1:]) if kind == b"zTXt" else after_keyword


def _with_raw_profile(metadata: Metadata, kind: bytes, text: bytes) -> Metadata:
    content = binascii.a2b_hex(b"".join(re.findall(rb"[0-9a-fA-F]{2}", text.split(b"\n", 3)[-1])))
    if content.startswith(b"8BIM"):
        return metadata.with_resources(content)
    if kind in (b"exif", b"app1"):
        return replace(metadata, exif=content.removeprefix(EXIF_PREFIX))
    if kind == b"xmp":
        return replace(metadata, xmp=content)
    return replace(metadata, iptc=content) if kind == b"iptc" else metadata
