"""Reading photos and masks."""

import io
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias, TypeGuard

import numpy as np
from PIL import Image

from unshade.errors import OptionError, UnshadeError
from unshade.options import as_path
from unshade.photo.formats import RAW_MESSAGE, RAW_SUFFIXES, PhotoError, by_content
from unshade.photo.photo import Photo, Source
from unshade.photo.pillow_limit import without_pillow_limit
from unshade.photo.pixels import brightest, rescale


class BinaryFile(Protocol):
    def read(self) -> bytes: ...


FileData: TypeAlias = bytes | bytearray | memoryview | BinaryFile
MaskSource: TypeAlias = str | PathLike[str] | FileData | Image.Image | np.ndarray


def read(source: str | PathLike[str] | FileData, *, name: str = "") -> Photo:
    """The photo at a path, in a file's bytes, or in an open binary file from its position on.

    The format is told from the content; `name` is what the bytes were called. Errors give the
    cause, and leave naming the file to the caller.
    """
    if is_file_data(source):
        name = name or str(getattr(source, "name", ""))
        return _read(io.BytesIO(_bytes_of(source)), Path(name).suffix)
    path = as_photo_path(source)
    try:
        with path.open("rb") as file:
            photo = _read(file if file.seekable() else io.BytesIO(file.read()), path.suffix)
        return replace(photo, path=path.absolute())
    except OSError as error:
        raise PhotoError(f"cannot open {path}: {error.strerror}") from error


def read_mask(source: MaskSource, photo: Photo | None = None) -> np.ndarray:
    """The mask as HxW uint8, 255 where to fix, checked against the size of `photo`.

    White is the part to fix. On a transparent layer, it is whatever was painted.
    """
    if isinstance(source, np.ndarray) and source.dtype.kind in "bi":
        source = source.clip(0, 255).astype(np.uint8)
    try:
        mask = as_photo(source)
    except PhotoError as error:
        raise PhotoError(f"the mask: {error}") from error
    height, width = mask.pixels.shape[:2]
    if photo is not None and photo.pixels.shape[:2] != (height, width):
        raise PhotoError(
            f"the mask is {width}x{height}, but the upright photo is "
            f"{photo.pixels.shape[1]}x{photo.pixels.shape[0]}; they must be the same size"
        )
    values = brightest(mask.pixels)
    if mask.alpha is not None and mask.alpha.min() < mask.alpha.max():
        painted = mask.alpha[..., 0]
        not_black = painted * (values > np.iinfo(values.dtype).max // 8)
        values = not_black if not_black.any() else painted
    if values.max() == 1:  # labels 0 and 1, as segmentation tools write them
        return values.astype(np.uint8) * np.uint8(255)
    return rescale(values, 8 * values.itemsize, 8)


def as_photo(source: MaskSource | Photo) -> Photo:
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return Photo.from_array(source)
    return Photo.from_pil(source) if isinstance(source, Image.Image) else read(source)


def is_file_data(source: object) -> TypeGuard[FileData]:
    """Whether `source` is a file's bytes or an open file. Some paths have a `read` too."""
    is_open_file = hasattr(source, "read") and not isinstance(source, PathLike)
    return is_open_file or isinstance(source, bytes | bytearray | memoryview)


def as_photo_path(source: object) -> Path:
    return as_path(source, "a picture that is no image, array, bytes or open file")


def _bytes_of(source: FileData) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    not_binary = "a picture's file must be open in binary mode, as by open(path, 'rb')"
    try:
        data = source.read()
    except UnicodeDecodeError:
        raise OptionError(not_binary) from None
    except (OSError, ValueError) as error:  # a closed file raises ValueError
        raise PhotoError(f"cannot read the open file: {error}") from error
    if not isinstance(data, bytes | bytearray | memoryview):
        raise OptionError(f"{not_binary}; this one gives {type(data).__name__}")
    if not data:
        raise PhotoError("the file is empty, or at its end; seek(0) goes back to its start")
    return bytes(data)


def _read(file: BinaryIO, suffix: str) -> Photo:
    if suffix.lower() in RAW_SUFFIXES:
        raise PhotoError(RAW_MESSAGE)
    format = by_content(file.read(64))
    file.seek(0)
    codec = format.codec
    try:
        with without_pillow_limit():
            decoded = codec.decode(file)
        photo = Photo.from_decoded(decoded)
    except (UnshadeError, MemoryError):
        raise
    except Exception as error:  # each codec has its own errors for a damaged file
        cause = str(error).strip() or type(error).__name__
        raise PhotoError(
            f"the {format.name.upper()} file is cut short or damaged ({cause})"
        ) from error
    file.seek(0)
    source = Source(format, suffix, file.read(), decoded.settings, decoded.conversion_losses)
    return replace(photo, source=source)
