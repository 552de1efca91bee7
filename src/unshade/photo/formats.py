"""The file formats: how each is recognised, what it can hold, and the limits on all of them."""

import re
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Literal

from unshade.errors import UnshadeError

FormatName = Literal["jpeg", "png", "tiff", "webp", "avif", "heic", "gif", "bmp"]

MAX_PIXELS = 300_000_000
RAW_SUFFIXES = frozenset(
    f".{name}"
    for names in (
        "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw",
        "nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f",
    )
    for name in names.split()
)
RAW_MESSAGE = "this is a camera RAW file; develop it to TIFF or JPEG first"
_RAW_SIGNATURE = rb"FUJIFILM|IIR[OS]|MMOR|IIU\0|FOVb|\0MRM|II.{4}HEAPCCDR|II\*\0.{4}CR|.{4}ftypcrx "


class PhotoError(UnshadeError, ValueError):
    """A photo or mask cannot be read, or cannot be stored as asked."""


@dataclass(frozen=True)
class Format:
    name: FormatName
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression for the file's start
    bits: int  # the most per channel
    longest_side: int
    holds: tuple[str, ...]

    @property
    def media_type(self) -> str:
        return f"image/{self.name}"

    @property
    def codec(self) -> ModuleType:
        """The module with this format's `decode` and `encode`; imported on use, to start fast."""
        return import_module(f"unshade.photo.codecs.{self.name}")


_ANY = 2**31 - 1
_USUAL = ("icc", "exif", "xmp")
_ALL = (*_USUAL, "iptc", "alpha", "grey", "dpi")
FORMATS: dict[str, Format] = {
    entry.name: entry
    for entry in (
        Format(
            "jpeg",
            (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
            rb"\xff\xd8\xff",
            8,
            65500,
            (*_USUAL, "iptc", "grey", "dpi"),
        ),
        Format("png", (".png",), rb"\x89PNG", 16, 1_000_000, (*_ALL, "hdr")),
        Format("tiff", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", 16, _ANY, _ALL),
        Format("webp", (".webp",), rb"RIFF.{4}WEBP", 8, 16383, (*_USUAL, "alpha")),
        Format(
            "avif",
            (".avif",),
            rb".{4}ftyp(.{4}){0,8}avi[fs]",
            12,
            32768,
            (*_USUAL, "alpha", "grey", "hdr"),
        ),
        Format(
            "heic",
            (".heic", ".heif", ".hif"),
            rb".{4}ftyp(he[iv].|m[is]f1)",
            12,
            32768,
            (*_USUAL, "alpha", "grey", "hdr"),
        ),
        Format("gif", (".gif",), rb"GIF8[79]a", 8, 65535, ("alpha",)),
        Format("bmp", (".bmp",), rb"BM.{4}\0{4}", 8, _ANY, ("grey", "dpi")),
    )
}
SUFFIXES = frozenset(suffix for entry in FORMATS.values() for suffix in entry.suffixes)


def by_suffix(suffix: str) -> Format | None:
    return next((entry for entry in FORMATS.values() if suffix.lower() in entry.suffixes), None)


def by_name(name: str) -> Format:
    """The format called `name` or having it as a suffix, in any letter case."""
    if found := by_suffix(f".{name.lstrip('.')}"):
        return found
    raise PhotoError(f"cannot write the format '{name}'; choose from {', '.join(FORMATS)}")


def by_content(start: bytes) -> Format:
    """The format of the file whose first 64 bytes are `start`."""
    if not start:
        raise PhotoError("the file is empty")
    if re.match(_RAW_SIGNATURE, start, re.DOTALL):
        raise PhotoError(RAW_MESSAGE)
    for entry in FORMATS.values():
        if re.match(entry.signature, start, re.DOTALL):
            return entry
    raise PhotoError(f"not a picture in a known format ({', '.join(FORMATS).upper()})")


def check_header(width: int, height: int, *, frames: int = 1) -> None:
    """Refuse, before any pixel is decoded, what is too large or is not one still picture."""
    if width * height > MAX_PIXELS:
        raise PhotoError(
            f"the picture is too large: {width}x{height} is {width * height / 1e6:.0f} megapixels, "
            f"and the limit is {MAX_PIXELS / 1e6:.0f}"
        )
    if width * height == 0:
        raise PhotoError("the picture has no pixels")
    if frames > 1:
        raise PhotoError("this is an animation; save the frame you want as a still picture")
