"""AVIF at every depth, through imagecodecs' libavif."""

import os
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from unshade.photo.codecs import heif_container
from unshade.photo.decoded import DecodedFile
from unshade.photo.formats import check_header
from unshade.photo.pixels import flat, rescale, upright
from unshade.photo.profiles import BT601, SRGB_CICP, UNSPECIFIED

_QUALITY, _SPEED = 90, 8
_CHROMA = {0x0C: "yuv420", 0x08: "yuv422"}  # by the two subsampling bits of the av1C box
_YCBCR_MATRICES = (1, 5, 6, 9)  # the H.273 codes that libavif writes at any chroma resolution
_COPIED = (b"clli", b"mdcv", b"amve", b"pasp")  # HDR display data, and the shape of a pixel


def decode(file: BinaryIO) -> DecodedFile:
    data = file.read()
    check_header(1, 1, frames=heif_container.frame_count(data))
    container = heif_container.parse(data)
    check_header(*struct.unpack(">4xII", container.find(b"ispe")))
    flags = container.find(b"av1C")[2]
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    pixels = np.atleast_3d(imagecodecs.avif_decode(data, numthreads=os.cpu_count()))
    pixels = _cropped(pixels, container.picture.find(b"clap"))
    # Only the container turns an AVIF; the EXIF tag merely repeats it.
    pixels = upright(rescale(pixels, bits, 8 * pixels.itemsize), container.orientation)
    settings = {
        "chroma": _CHROMA.get(flags & 0x0C),
        "matrix": int.from_bytes(container.find(b"colr", b"nclx")[8:10]),
        "properties": [p for p in container.picture.properties if p.kind in _COPIED],
    }
    metadata = container.metadata().upright(pixels.shape, container.orientation)
    return DecodedFile(pixels, metadata, bits, settings=settings, losses=container.losses())


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    pixels, metadata, settings = decoded.pixels, decoded.metadata, decoded.settings
    primaries, transfer = metadata.cicp or ((UNSPECIFIED,) * 2 if metadata.icc else SRGB_CICP)
    matrix = settings.get("matrix")
    data = imagecodecs.avif_encode(
        np.ascontiguousarray(flat(rescale(pixels, 8 * pixels.itemsize, decoded.bits))),
        _QUALITY,
        speed=_SPEED,
        bitspersample=decoded.bits,
        pixelformat=settings.get("chroma") or "yuv444",
        primaries=primaries,
        transfer=transfer,
        matrix=matrix if matrix in _YCBCR_MATRICES else BT601,
        numthreads=os.cpu_count(),
    )
    container = heif_container.parse(bytes(data))
    container.picture.properties += settings.get("properties", [])
    container.add_metadata(metadata)
    return heif_container.serialise(container)


def _cropped(pixels: np.ndarray, clap: bytes) -> np.ndarray:
    """The part that a `clap` box shows. Like viewers, ignore one that leaves the picture."""
    numbers = struct.unpack(">IIIIiIiI", clap) if len(clap) == 32 else (0,) * 8
    if not all(numbers[1::2]):
        return pixels
    width, height, across, down = np.divide(numbers[::2], numbers[1::2])
    rows, columns = pixels.shape[:2]
    # The offsets lead from the picture's centre to the part's.
    left, top = int((columns - width) / 2 + across), int((rows - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    fits = 0 <= left < right <= columns and 0 <= top < bottom <= rows
    return np.ascontiguousarray(pixels[top:bottom, left:right]) if fits else pixels
