"""AVIF, through libavif: by way of Pillow at 8 bits, and of imagecodecs and OpenCV above that."""

import io
import re
import struct
from dataclasses import replace
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
from PIL import AvifImagePlugin, Image

from unshade.photo.formats import check_header
from unshade.photo.metadata import GAIN_MAP, Metadata, from_info, has_gain_map, to_info
from unshade.photo.pixels import flat, rescale, upright
from unshade.photo.stored import Stored, pillow_pixels

_QUALITY, _SPEED = 90, 8
_COLOUR_BOX = b"colrnclx"  # then H.273 primaries and transfer, two bytes each


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    head = data[: data.find(b"mdat", data.index(b"av1C"))]
    for size in re.findall(rb"(?s)ispe\0{4}(.{8})", head):
        check_header(*struct.unpack(">II", size))
    image = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    check_header(*image.size, frames=image.n_frames)
    flags = head[head.index(b"av1C") + 6]
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    pixels = pillow_pixels(image) if bits == 8 else rescale(imagecodecs.avif_decode(data), bits, 16)

    metadata = from_info(image.info)
    # Only the container turns an AVIF, and Pillow reports that as EXIF.
    pixels = upright(pixels, Metadata(exif=metadata.exif).orientation)
    if not metadata.icc and (at := head.find(_COLOUR_BOX)) >= 0:
        metadata = replace(metadata, cicp=struct.unpack_from(">HH", head, at + 8))
    return Stored(pixels, metadata.upright(), bits, losses=(GAIN_MAP,) * has_gain_map(data))


def encode(stored: Stored, notes: list[str]) -> bytes:
    data = _encode_8_bits(stored) if stored.bits == 8 else _encode_more_bits(stored)
    if stored.metadata.cicp and (at := data.find(_COLOUR_BOX)) >= 0:  # neither writer takes it
        data = data[: at + 8] + struct.pack(">HH", *stored.metadata.cicp) + data[at + 12 :]
    return data


def _encode_8_bits(stored: Stored) -> bytes:
    image, info = Image.fromarray(flat(stored.pixels)), to_info(stored.metadata)
    if stored.pixels.shape[2] >= 3:
        info["subsampling"] = "4:4:4"
    image.save(out := io.BytesIO(), "AVIF", quality=_QUALITY, speed=_SPEED, **info)
    return out.getvalue()


def _encode_more_bits(stored: Stored) -> bytes:
    pixels, metadata = rescale(stored.pixels, 16, stored.bits), stored.metadata
    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
    blocks = {
        cv2.IMAGE_METADATA_EXIF: metadata.exif,
        cv2.IMAGE_METADATA_XMP: metadata.xmp,
        cv2.IMAGE_METADATA_ICCP: metadata.icc,
    }
    kinds = [kind for kind, content in blocks.items() if content]
    done, data = cv2.imencodeWithMetadata(
        ".avif",
        pixels[..., order],
        kinds,
        [np.frombuffer(blocks[kind], np.uint8) for kind in kinds],
        [
            *(cv2.IMWRITE_AVIF_DEPTH, stored.bits),
            *(cv2.IMWRITE_AVIF_QUALITY, _QUALITY),
            *(cv2.IMWRITE_AVIF_SPEED, _SPEED),
        ],
    )
    if not done:
        raise OSError("the encoder refused it")
    return data.tobytes()
