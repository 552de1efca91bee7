"""Everything in a file besides its pixels, and the edits that keep it true of a changed picture."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

from unshade.photo import xmp
from unshade.photo.exif import HEADERS, Exif
from unshade.photo.exif import PREFIX as EXIF_PREFIX
from unshade.photo.regions import turn_regions

VIDEO = "the motion photo's video was left out: it shows the unedited picture"
GAIN_MAP = "the HDR gain map was left out: only a JPEG that stays a JPEG can keep one"
SRGB_GAMMA = 0.45455  # what PNG's gAMA chunk says of an sRGB picture

_IPTC = 0x0404
_STALE_RESOURCES = (0x0409, 0x040C, 0x0422, 0x0424)  # Photoshop's thumbnails, EXIF and XMP copies


@dataclass(frozen=True)
class Metadata:
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # ITU-T H.273 primaries and transfer
    exif: bytes = b""  # from its TIFF header on
    xmp: bytes = b""
    iptc: bytes = b""
    photoshop: bytes = b""  # the other Photoshop resources, such as clipping paths
    dpi: tuple[float, float] | None = None
    gamma: float | None = None  # PNG's gAMA: the power that makes a pixel's value from its light
    chromaticities: tuple[float, ...] | None = None  # PNG's cHRM: xy of white, red, green, blue
    icc_is_implied: bool = False  # the file had no profile; `icc` was made from its other markers

    @property
    def orientation(self) -> int:
        """How the stored pixels are turned, 1 to 8: from EXIF, or else from XMP."""
        value = Exif(self.exif).orientation
        if value is None and (found := xmp.ORIENTATION.search(self.xmp)):
            value = int(found[2])
        return value if value and 1 <= value <= 8 else 1

    def upright(self, shape: tuple[int, ...], orientation: int | None = None) -> "Metadata":
        """The metadata for pixels that were turned upright, and now have this shape.

        `orientation` is the turn that was made, if that is not the one in the metadata.
        """
        orientation = orientation or self.orientation
        sideways = orientation >= 5
        size = (shape[0], shape[1]) if sideways else (shape[1], shape[0])
        exif = Exif(self.exif)
        exif.make_upright(orientation, size)
        return replace(
            self,
            exif=self.exif and bytes(exif),
            xmp=turn_regions(xmp.ORIENTATION.sub(rb"\g<1>1", self.xmp), orientation, size),
            dpi=self.dpi[::-1] if self.dpi and sideways else self.dpi,
        )

    def without_previews(self) -> "Metadata":
        """The metadata with no copy of the picture left in it."""
        exif = Exif(self.exif)
        exif.drop_previews()
        return replace(self, exif=self.exif and bytes(exif), xmp=xmp.without_previews(self.xmp))

    def with_dpi_in_exif(self) -> "Metadata":
        """The metadata for a format that has no other place for the resolution."""
        if not self.dpi:
            return self
        exif = Exif(self.exif)
        exif.set_dpi(self.dpi)
        return replace(self, exif=bytes(exif))

    @property
    def exif_is_damaged(self) -> bool:
        return bool(self.exif) and not self.exif.startswith(HEADERS)

    def with_resources(self, resources: bytes) -> "Metadata":
        """Take IPTC, and the rest that is worth keeping, from a block of Photoshop resources."""
        iptc, kept = self.iptc, b""
        for number, content, whole in _resources(resources):
            if number == _IPTC:
                iptc = iptc or content
            elif number not in _STALE_RESOURCES:
                kept += whole
        return replace(self, iptc=iptc, photoshop=kept)

    def resources(self) -> bytes:
        """The inverse of `with_resources`."""
        if not self.iptc:
            return self.photoshop
        head = struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(self.iptc))
        return head + self.iptc + bytes(len(self.iptc) % 2) + self.photoshop


def from_info(info: dict) -> Metadata:
    """The metadata in the `info` of a Pillow or libheif image."""
    packet = info.get("xmp") or b""
    is_srgb = "srgb" in info  # PNG's sRGB chunk, which overrules gAMA and cHRM
    return Metadata(
        icc=info.get("icc_profile") or b"",
        exif=(info.get("exif") or b"").removeprefix(EXIF_PREFIX),
        xmp=packet.encode() if isinstance(packet, str) else packet,
        dpi=plausible_dpi(info.get("dpi")),
        gamma=SRGB_GAMMA if is_srgb else info.get("gamma"),
        chromaticities=None if is_srgb else info.get("chromaticity"),
    )


def plausible_dpi(dpi: tuple[float, ...] | None) -> tuple[float, float] | None:
    """The resolution, unless it is missing or outside what every format can hold."""
    if dpi and len(dpi) == 2 and all(0 < value < 65535 for value in dpi):
        return float(dpi[0]), float(dpi[1])
    return None


def to_info(metadata: Metadata) -> dict:
    """The inverse of `from_info`; also what Pillow's and libheif's writers take."""
    exif = metadata.exif and EXIF_PREFIX + metadata.exif
    info = {"icc_profile": metadata.icc, "exif": exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
    return {key: value for key, value in info.items() if value}


def _resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each Photoshop resource's number, content, and whole record."""
    at = 0
    while block.startswith(b"8BIM", at) and at + 12 <= len(block):
        start = at + 12 + block[at + 6] // 2 * 2  # past the name, which is padded to even length
        size = int.from_bytes(block[start - 4 : start])
        end = start + size + size % 2
        whole = block[at:end].ljust(min(end, len(block) + 1) - at, b"\0")
        yield int.from_bytes(block[at + 4 : at + 6]), block[start : start + size], whole
        at = end
