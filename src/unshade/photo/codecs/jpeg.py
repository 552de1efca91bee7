"""JPEG. libjpeg-turbo decodes straight into an array; Pillow encodes with the file's own tables."""

import io
import re
from dataclasses import replace
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin

from unshade.photo.formats import PhotoError, check_header
from unshade.photo.metadata import EXIF_PREFIX, GAIN_MAP, VIDEO, from_info, to_info
from unshade.photo.stored import Stored, pillow_pixels

_APP1, _APP13, _COMMENT = 0xE1, 0xED, 0xFE
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_SEGMENT_BYTES = 65533
_NEW_FILE = {"quality": 95, "subsampling": 0}


def decode(file: BinaryIO) -> Stored:
    image = JpegImagePlugin.JpegImageFile(file)
    check_header(*image.size)
    scan = file.tell()
    file.seek(0)
    data = file.read()
    end = data.find(b"\xff\xd9", scan)
    if end < 0:  # libjpeg would fill the rest with grey
        raise PhotoError("the JPEG file is cut short")
    cmyk = image.mode == "CMYK"
    pixels = pillow_pixels(image) if cmyk else imagecodecs.jpeg8_decode(data)

    segments = [content for _, content in image.applist]
    resources = b"".join(s.removeprefix(_PHOTOSHOP) for s in segments if s.startswith(_PHOTOSHOP))
    metadata = from_info(image.info).with_resources(resources)
    more_xmp = [s for s in segments if s.startswith(_MORE_XMP)]
    losses = _losses(data[:scan], data[end + 2 :])
    if any(b"GImage:Data" in s for s in more_xmp):
        more_xmp = []
        losses.append("a copy of the unedited picture in the XMP data was left out")
    extra = [_segment(_APP1, s) for s in more_xmp]
    extra += [_segment(_COMMENT, content) for kind, content in image.applist if kind == "COM"]
    settings = {"extra": b"".join(extra), "quality": _quality(image)}
    return Stored(pixels, metadata, cmyk=cmyk, settings=settings, losses=tuple(losses))


def encode(stored: Stored, notes: list[str]) -> bytes:
    metadata = stored.metadata
    exif, xmp = EXIF_PREFIX + metadata.exif, _XMP + metadata.xmp
    extra = _segments(_APP1, EXIF_PREFIX, metadata.exif)
    if len(exif) > _SEGMENT_BYTES:
        notes.append("the EXIF data is over 64 kB, which some programs cannot read from a JPEG")
    if len(xmp) > _SEGMENT_BYTES:
        notes.append("JPEG cannot hold XMP data over 64 kB")
    elif metadata.xmp:
        extra += _segment(_APP1, xmp)
    extra += _segments(_APP13, _PHOTOSHOP, metadata.resources()) + stored.settings.get("extra", b"")

    height, width, channels = stored.pixels.shape
    # Pillow shares the memory of these two layouts, and copies plain RGB slowly.
    mode = "L" if channels == 1 else "RGBX"
    pixels = stored.pixels if channels == 1 else cv2.cvtColor(stored.pixels, cv2.COLOR_RGB2RGBA)
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    info = to_info(replace(metadata, exif=b"", xmp=b""))
    image.save(
        out := io.BytesIO(),
        "JPEG",
        extra=extra,
        **info,
        **stored.settings.get("quality", _NEW_FILE),
    )
    return out.getvalue()


def _quality(image: JpegImagePlugin.JpegImageFile) -> dict:
    """Pillow's settings for the file's own tables and chroma resolution."""
    if image.mode == "CMYK":
        return _NEW_FILE
    used = [component[3] for component in image.layer]
    if used[1:2] == used[2:]:  # the last table serves the remaining components
        used = used[:2]
    return {
        "qtables": [image.quantization[table] for table in used],
        "subsampling": max(JpegImagePlugin.get_sampling(image), 0),
    }


def _losses(head: bytes, tail: bytes) -> list[str]:
    """Name what is stored around the picture and would no longer match it."""
    losses = []
    pictures = tail.count(b"\xff\xd8\xff") if b"MPF\0" in head else 0
    if any(
        mark in head or mark in tail
        for mark in (b"hdrgm:", b"HDRGainMap", b"hdrgainmap", b"iso:ts:21496")
    ):
        losses.append(GAIN_MAP)
    elif pictures:
        losses.append("the file's further pictures (preview, stereo or depth) were left out")
    if re.search(rb"ftyp(mp4|iso|qt)|MotionPhoto_Data", tail):
        losses.append(VIDEO)
    if b"jumdc2pa" in head:
        losses.append("the Content Credentials were left out: they sign the unedited picture")
    return losses


def _segment(marker: int, content: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def _segments(marker: int, prefix: bytes, content: bytes) -> bytes:
    """As many segments as `content` needs, each starting with `prefix`."""
    room = _SEGMENT_BYTES - len(prefix)
    starts = range(0, len(content), room)
    return b"".join(_segment(marker, prefix + content[at : at + room]) for at in starts)
