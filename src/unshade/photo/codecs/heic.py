"""HEIC, through libheif. Its encoder, x265, is under the GPL, so writing is an extra."""

import io
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pi_heif

from unshade.errors import needs_extra
from unshade.photo.formats import check_header
from unshade.photo.metadata import GAIN_MAP, VIDEO, from_info, has_gain_map, to_info
from unshade.photo.pixels import rescale
from unshade.photo.stored import Stored

_QUALITY = 70
_BT601 = 6  # H.273 matrix


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    pictures = pi_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    image = pictures[pictures.primary_index]
    check_header(*image.size, frames=2 if pictures.mimetype.endswith("sequence") else 1)
    info, bits = image.info, image.info["bit_depth"]
    pixels = np.atleast_3d(np.array(image))
    pixels = rescale(pixels, bits, 8 * pixels.itemsize)

    # Only the container turns a HEIC, and libheif has done so; the EXIF tag merely repeats it.
    metadata = from_info(info).upright()
    if nclx := info.get("nclx_profile"):
        cicp = nclx["color_primaries"], nclx["transfer_characteristics"]
        metadata = replace(metadata, cicp=cicp)
    layers = [kind for kind in info["aux"] if "alpha" not in kind and "auxid:1" not in kind]
    losses = []
    if any("gainmap" in kind for kind in layers) or has_gain_map(data):
        losses.append(GAIN_MAP)
    if len(pictures) > 1 or info["depth_images"] or any("gainmap" not in kind for kind in layers):
        losses.append("the file's further pictures (burst, depth or mattes) were left out")
    if b"mpvd" in data and b"MotionPhoto" in metadata.xmp:
        losses.append(VIDEO)
    settings = {"chroma": info.get("chroma"), "premultiplied": image.premultiplied_alpha}
    return Stored(pixels, metadata, bits, settings=settings, losses=tuple(losses))


def encode(stored: Stored, notes: list[str]) -> bytes:
    with needs_extra("heic", "Writing HEIC"):
        import pillow_heif

    height, width, channels = stored.pixels.shape
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1] + ";16" * (stored.bits > 8)
    if stored.settings.get("premultiplied"):
        mode = mode.replace("A", "a")
    options = to_info(stored.metadata)
    if stored.metadata.cicp:
        options["color_primaries"], options["transfer_characteristics"] = stored.metadata.cicp
        options |= {"matrix_coefficients": _BT601, "full_range_flag": 1}
    pillow_heif.encode(
        mode,
        (width, height),
        stored.pixels.tobytes(),
        out := io.BytesIO(),
        quality=_QUALITY,
        bit_depth=stored.bits,
        chroma=stored.settings.get("chroma") or 444,
        enc_params={"preset": "fast"},
        tile_size=0 if width * height <= 32_000_000 else 1024,  # HEVC's largest frame is 35 MP
        **options,
    )
    return out.getvalue()
