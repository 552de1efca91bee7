"""Writing photos, and telling the user of anything that the format could not keep."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from unshade.errors import UnshadeError
from unshade.options import as_path, check_type
from unshade.photo import hdr, profiles
from unshade.photo.decoded import DecodedFile
from unshade.photo.formats import FORMATS, Format, PhotoError, by_name, by_suffix
from unshade.photo.photo import Photo
from unshade.photo.pixels import as_rgb, as_stored, rescale
from unshade.storage.outputs import Origin, Output


@dataclass(frozen=True)
class Encoded:
    data: bytes
    suffix: str
    media_type: str
    notes: tuple[str, ...]  # what was not kept, for the user


@dataclass(frozen=True)
class Written:
    path: Path
    notes: tuple[str, ...]


def encode(photo: Photo, format: str | None = None) -> Encoded:
    """The photo as a file: in `format`, or else its own, or else PNG, which loses nothing.

    An unchanged photo in its own format is its source, byte for byte.
    """
    source = photo.source
    own = source.format if source else FORMATS["png"]
    target = by_name(format) if format else own
    suffix = source.suffix if source and by_suffix(source.suffix) is target else target.suffixes[0]
    if source and source.data and target is own:
        return Encoded(source.data, suffix, target.media_type, ())

    notes = list(photo.losses)
    if source and target is not own:
        notes += source.conversion_losses
    decoded = _arrange(_fit(photo, target, notes), target)
    try:
        data = target.codec.encode(decoded, notes)
    except (UnshadeError, MemoryError):
        raise
    except Exception as error:  # each codec has its own errors for what it cannot store
        raise PhotoError(f"cannot store this picture as {target.name.upper()} ({error})") from error
    return Encoded(data, suffix, target.media_type, tuple(notes))


def encode_for(photo: Photo, path: Path, format: str | None = None) -> Encoded:
    """The photo as a file called `path`: in `format`, or else the one that the suffix names.

    Under the suffix that its source had, a photo keeps its true format even if that was misnamed.
    """
    source, notes = photo.source, []
    if not format and source and source.suffix == path.suffix:
        format = source.format.name
        if by_suffix(path.suffix) is not source.format:
            notes.append(f"the input is {format.upper()} despite its name, and so is the result")
    encoded = encode(photo, by_name(format or path.suffix).name)
    return replace(encoded, notes=(*notes, *encoded.notes))


def write(
    photo: Photo, path: str | PathLike[str], *, format: str | None = None, overwrite: bool = False
) -> Written:
    """Store the photo whole or not at all, in `format` or else the one that the suffix names.

    It replaces what this function wrote from the same photo, and with `overwrite` any other file
    but the photo's own.
    """
    check_type("photo", photo, Photo)
    check_type("format", format or "", str)
    check_type("overwrite", overwrite, bool)
    output = Output(
        as_path(path, "the path"),
        Origin.of(photo.path, "write"),
        [photo.path] if photo.path else [],
        "any file" if overwrite else "same job",
        "pass overwrite=True to replace it",
    )
    output.check()
    encoded = encode_for(photo, output.path, format)
    output.write(encoded.data)
    return Written(output.path, encoded.notes)


def _fit(photo: Photo, target: Format, notes: list[str]) -> Photo:
    """Reduce the photo to what `target` can hold, adding a note for each loss."""
    name, holds = target.name.upper(), target.holds
    if max(photo.pixels.shape[:2]) > target.longest_side:
        raise PhotoError(f"{name} holds at most {target.longest_side} pixels a side; choose TIFF")
    photo = _fit_colour(photo, target, notes)
    pixels, alpha, metadata = photo.pixels, photo.alpha, photo.metadata.without_previews()
    if alpha is not None and "alpha" not in holds:
        white = np.iinfo(alpha.dtype).max
        if alpha.min() < white:
            notes.append(f"{name} has no transparency: the picture was put on white")
            cover = alpha if pixels.shape[2] == 1 else as_rgb(alpha)
            pixels = np.atleast_3d(cv2.bitwise_not(cv2.multiply(~pixels, cover, scale=1 / white)))
        alpha = None
    if photo.bits > target.bits:
        notes.append(f"{name} holds {target.bits} bits a channel, not the photo's {photo.bits}")
    if photo.bits > 8 and target.bits == 8:
        pixels, alpha = rescale(pixels, 16, 8), None if alpha is None else rescale(alpha, 16, 8)
    if metadata.exif_is_damaged:
        notes.append("the EXIF data is damaged and was left out")
        metadata = replace(metadata, exif=b"")
    if (dpi := metadata.dpi) and "dpi" not in holds:
        if "exif" in holds:
            metadata = metadata.with_dpi_in_exif()
        else:
            notes.append(f"{name} cannot hold the resolution of {dpi[0]:.0f} DPI")
    lost = [kind for kind in ("exif", "xmp", "iptc") if getattr(metadata, kind)]
    notes += [f"{name} cannot hold the {kind.upper()} data" for kind in lost if kind not in holds]
    bits = min(photo.bits, target.bits)
    return replace(photo, pixels=pixels, alpha=alpha, metadata=metadata, bits=bits)


def _fit_colour(photo: Photo, target: Format, notes: list[str]) -> Photo:
    """The photo in its own colour space, or in sRGB if `target` would show that one wrongly."""
    name, holds, metadata = target.name.upper(), target.holds, photo.metadata
    widened = photo.pixels.shape[2] == 1 and "grey" not in holds
    keeps_profile = "icc" in holds and not widened
    if hdr.is_hdr(metadata.cicp):
        in_profile = keeps_profile and hdr.is_hdr(profiles.cicp_in(metadata.icc))
        if "hdr" in holds or (in_profile and photo.bits <= target.bits):
            return photo
        notes.append(f"{name} cannot hold HDR: tone-mapped to sRGB. AVIF, HEIC and PNG can")
    elif keeps_profile:
        if not (target.bits == 8 < photo.bits and photo.space.is_linear):
            return photo
        notes.append("8 bits are too few for a linear picture: converted to sRGB")
    elif not photo.space.is_srgb:
        notes.append(f"{name} cannot hold the colour profile: converted to sRGB")
    elif not widened:
        return photo
    return photo.in_srgb()


def _arrange(photo: Photo, target: Format) -> DecodedFile:
    """Lay the pixels out for the file.

    In its own format a photo is stored as it was, tag and all: a JPEG's blocks then fall where
    they did and lose next to nothing. In another format it is stored upright.
    """
    metadata = photo.metadata
    if photo.source is None or photo.source.format is not target:
        return DecodedFile(photo.channels(), metadata.upright(photo.pixels.shape), photo.bits)
    if metadata.icc_is_implied:  # the markers that it was made from are written again
        metadata = replace(metadata, icc=b"")
    channels = as_stored(photo.channels(), metadata.orientation)
    return DecodedFile(channels, metadata, photo.bits, settings=photo.source.settings)
