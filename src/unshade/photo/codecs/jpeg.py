"""JPEG. libjpeg-turbo decodes straight into an array; Pillow encodes with the file's own tables."""

import re
import struct
from dataclasses import replace
from typing import BinaryIO
from xml.parsers.expat import ExpatError

from unshade.photo import exif, xmp
from unshade.photo.codecs import jpeg_gain_map
from unshade.photo.codecs.jpeg_stream import (
    APP1,
    APP13,
    COMMENT,
    NEW_FILE,
    SEGMENT_BYTES,
    START,
    Picture,
    compress,
    pieces,
    segment,
)
from unshade.photo.decoded import DecodedFile
from unshade.photo.metadata import GAIN_MAP, VIDEO, from_info, to_info

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PIECE = struct.Struct(">32sII")  # of extended XMP: the whole's digest and length, then an offset
_PHOTOSHOP = b"Photoshop 3.0\0"


def decode(file: BinaryIO) -> DecodedFile:
    picture = Picture.parse(file.read())
    pixels, info = picture.pixels(), picture.header.info
    gain_map = jpeg_gain_map.find(picture)
    losses = _losses(picture, keeps_gain_map=gain_map is not None)
    metadata = from_info(info).with_resources(b"".join(picture.contents(APP13, _PHOTOSHOP)))
    if info.get("jfif_unit") not in (1, 2):  # then Pillow makes up 72 DPI
        metadata = replace(metadata, dpi=None)
    try:
        metadata = replace(metadata, xmp=_whole_xmp(metadata.xmp, picture))
    except (ExpatError, struct.error):
        losses.append("the extended XMP data is damaged and was left out")
    comments = b"".join(segment(COMMENT, text) for text in picture.contents(COMMENT))
    settings = {
        "comments": comments,
        "quality": picture.quality,
        "keeps_chroma": picture.keeps_chroma,
        "gain_map": gain_map,
    }
    only_in_jpeg = {GAIN_MAP: gain_map, "the JPEG comment was left out": comments}
    return DecodedFile(
        pixels,
        metadata,
        cmyk=picture.header.mode == "CMYK",
        settings=settings,
        losses=tuple(losses),
        conversion_losses=tuple(note for note, held in only_in_jpeg.items() if held),
    )


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    metadata, settings = decoded.metadata, decoded.settings
    packet, gain_map, announcement = metadata.xmp, b"", b""
    if settings.get("gain_map"):
        gain_map = settings["gain_map"].mended(decoded.pixels)
        packet, announcement = jpeg_gain_map.announce(packet, gain_map)
    if len(exif.PREFIX + metadata.exif) > SEGMENT_BYTES:
        notes.append("the EXIF data is over 64 kB, which some programs cannot read from a JPEG")
    if not settings.get("keeps_chroma", True):
        notes.append("the input's rare chroma subsampling was raised to 4:4:4, which loses nothing")
    segments = (
        _segments(APP1, exif.PREFIX, metadata.exif),
        _xmp_segments(packet, notes),
        announcement,
        _segments(APP13, _PHOTOSHOP, metadata.resources()),
        settings.get("comments", b""),
    )
    options = to_info(replace(metadata, exif=b"", xmp=b"")) | settings.get("quality", NEW_FILE)
    data = compress(decoded.pixels, b"".join(segments), **options)
    return jpeg_gain_map.attach(data, gain_map) if gain_map else data


def _whole_xmp(standard: bytes, picture: Picture) -> bytes:
    """The XMP, with the extended part that it names. Pieces of any other are leftovers."""
    found = {}
    for piece in picture.contents(APP1, _EXTENDED_XMP):
        digest, _, offset = _PIECE.unpack_from(piece)
        if digest in standard:
            found[offset] = piece[_PIECE.size :]
    return xmp.merge(standard, b"".join(found[at] for at in sorted(found))) if found else standard


def _xmp_segments(packet: bytes, notes: list[str]) -> bytes:
    try:
        standard, extended = xmp.split(packet, SEGMENT_BYTES - len(_XMP))
    except ExpatError:
        notes.append("the XMP data is damaged, and JPEG cannot hold it in one piece")
        return b""
    digest = xmp.digest(extended).encode()
    return _segments(APP1, _XMP, standard) + b"".join(
        segment(APP1, _EXTENDED_XMP + _PIECE.pack(digest, len(extended), at) + piece)
        for at, piece in pieces(extended, len(_EXTENDED_XMP) + _PIECE.size)
    )


def _losses(picture: Picture, *, keeps_gain_map: bool) -> list[str]:
    """Name what is stored around the picture and would no longer match it."""
    head, tail = b"".join(content for _, content in picture.segments), picture.tail
    losses = []
    has_more = START in tail
    has_gain_map = keeps_gain_map or (has_more and bool(jpeg_gain_map.MARKS.search(head)))
    if has_gain_map and not keeps_gain_map:
        losses.append("the HDR gain map cannot be read and was left out")
    if has_more and jpeg_gain_map.picture_count(picture) > 1 + has_gain_map:
        losses.append("the file's further pictures (preview, stereo or depth) were left out")
    if re.search(rb"ftyp(mp4|iso|qt)", tail) or b"MotionPhoto_Data" in tail:
        losses.append(VIDEO)
    if b"jumdc2pa" in head:
        losses.append("the Content Credentials were left out: they sign the unedited picture")
    return losses


def _segments(marker: int, prefix: bytes, content: bytes) -> bytes:
    """As many segments as `content` needs, each starting with `prefix`."""
    return b"".join(segment(marker, prefix + piece) for _, piece in pieces(content, len(prefix)))
