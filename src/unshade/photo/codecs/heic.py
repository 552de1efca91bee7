"""HEIC, through pillow-heif's libheif."""

import io
import struct
from typing import BinaryIO

import numpy as np
import pillow_heif

from unshade.photo.codecs import heif_container
from unshade.photo.decoded import DecodedFile
from unshade.photo.formats import check_header
from unshade.photo.hdr import is_hdr
from unshade.photo.metadata import to_info
from unshade.photo.pixels import rescale, unpremultiply
from unshade.photo.profiles import BT601

_QUALITY = 70
_FULL_RANGE = 0x80  # in a colr box
_COPIED = (
    *("chroma", "pixel_aspect_ratio", "content_light_level", "mastering_display_colour_volume"),
    *("ambient_viewing_environment", "nominal_diffuse_white_luminance"),
)


def decode(file: BinaryIO) -> DecodedFile:
    data = file.read()
    check_header(1, 1, frames=heif_container.frame_count(data))
    container = heif_container.parse(data)
    pictures = pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    image = pictures[pictures.primary_index]
    check_header(*image.size)
    bits = image.info["bit_depth"]
    pixels = np.atleast_3d(np.array(image))
    pixels = rescale(pixels, bits, 8 * pixels.itemsize)
    if image.premultiplied_alpha:
        unpremultiply(pixels)
    # Only the container turns a HEIC, and libheif has done so; the EXIF tag merely repeats it.
    metadata = container.metadata().upright(pixels.shape, container.orientation)
    settings = {key: image.info[key] for key in _COPIED if key in image.info}
    return DecodedFile(pixels, metadata, bits, settings=settings, losses=container.losses())


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    height, width, channels = decoded.pixels.shape
    options = {"chroma": 444, **decoded.settings, **to_info(decoded.metadata)}
    if cicp := decoded.metadata.cicp:
        options["color_primaries"], options["transfer_characteristics"] = cicp
        options |= {"matrix_coefficients": BT601, "full_range_flag": 1}
    pillow_heif.encode(
        ("L", "LA", "RGB", "RGBA")[channels - 1] + ";16" * (decoded.bits > 8),
        (width, height),
        decoded.pixels.tobytes(),
        out := io.BytesIO(),
        quality=_QUALITY,
        bit_depth=decoded.bits,
        enc_params={"preset": "fast"},
        tile_size=0 if width * height <= 32_000_000 else 1024,  # HEVC's largest frame is 35 MP
        **options,
    )
    if not (cicp and decoded.metadata.icc and is_hdr(cicp)):
        return out.getvalue()
    # libheif writes only the profile when it is given both, and few profiles can say PQ or HLG.
    container = heif_container.parse(out.getvalue())
    codes = struct.pack(">4s3HB", b"nclx", *cicp, BT601, _FULL_RANGE)
    container.picture.properties.append(heif_container.Property(b"colr", codes))
    return heif_container.serialise(container)
