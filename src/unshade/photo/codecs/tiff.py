"""TIFF. tifffile reads the pixels, but it cannot write EXIF.

An EXIF block is itself a TIFF file without pixels. So a result is that block as it is, followed by
the pixels and a new first directory, and a maker note's offsets stay valid.
"""

from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffTags import BYTE, DOUBLE, LONG, SHORT, UNDEFINED
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from unshade.photo import maker_note
from unshade.photo.decoded import DecodedFile
from unshade.photo.exif import Directories, Exif, Field
from unshade.photo.formats import RAW_MESSAGE, PhotoError, check_header
from unshade.photo.metadata import Metadata
from unshade.photo.pixels import rescale, unit, unpremultiply

# The tags of the first directory that describe the photo rather than how this file stores it.
_DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.Orientation, Tag.PageName),
    *(Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.Software, Tag.DateTime),
    *(Tag.Artist, Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
    *(Tag.WhitePoint, Tag.PrimaryChromaticities, Tag.TransferFunction),
    *(33550, 33922, 34264, 34735, 34736, 34737),  # GeoTIFF
}
_POINTERS: tuple[int, ...] = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
_COLOURS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_PHOTOSHOP_LAYERS = 37724
_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)
_STRIP_BYTES = 1 << 20


def decode(file: BinaryIO) -> DecodedFile:
    with tifffile.TiffFile(file, name="photo") as tiff:
        page, *others = _pages(tiff)
        cmyk = page.photometric == PHOTOMETRIC.SEPARATED
        pixels, losses = _pixels(page)
        if not all(_is_smaller_copy(other, pixels) for other in others):
            count = 1 + len(others)
            raise PhotoError(f"this TIFF has {count} pages; save the one you want by itself")
        if others or len(tiff.pages) + len(page.subifds or ()) > 2:  # more than a thumbnail
            losses.append("the TIFF's smaller copies of the picture were left out")
        if _PHOTOSHOP_LAYERS in page.tags:
            losses.append("Photoshop's layers were flattened")
    file.seek(0)
    metadata = _metadata(Directories(file.read()), page.offset)
    return DecodedFile(pixels, metadata, 8 * pixels.itemsize, cmyk, losses=tuple(losses))


def encode(decoded: DecodedFile, notes: list[str]) -> bytes:
    pixels, metadata = decoded.pixels, decoded.metadata.with_dpi_in_exif()
    height, width, channels = pixels.shape
    file = Exif(metadata.exif)
    tags = {
        code: field
        for code, field in file.directory().items()
        if code in _DESCRIPTIVE or (code in (IFD.Exif, IFD.GPSInfo) and file.directory(code))
    }
    for code, kind, content in (
        (Tag.InterColorProfile, UNDEFINED, metadata.icc),
        (Tag.XMLPacket, BYTE, metadata.xmp),
        (Tag.IPTCNAA, UNDEFINED, metadata.iptc),
        (Tag.ImageResources, BYTE, metadata.photoshop),
    ):
        if content:
            tags[code] = Field(kind, content)
    if channels in (2, 4):
        tags[Tag.ExtraSamples] = file.field(SHORT, EXTRASAMPLE.UNASSALPHA)
    rows = max(1, _STRIP_BYTES // pixels[0].nbytes)
    offsets, sizes = [], []
    for top in range(0, height, rows):
        differences = imagecodecs.delta_encode(pixels[top : top + rows], axis=1)
        ordered = differences.astype(pixels.dtype.newbyteorder(file.order), copy=False)
        strip = imagecodecs.deflate_encode(ordered.tobytes(), 3)
        offsets.append(file.append(strip))
        sizes.append(len(strip))
    file.set_first(
        {
            **tags,
            Tag.ImageWidth: file.field(LONG, width),
            Tag.ImageLength: file.field(LONG, height),
            Tag.BitsPerSample: file.field(SHORT, *[8 * pixels.itemsize] * channels),
            Tag.SamplesPerPixel: file.field(SHORT, channels),
            Tag.PhotometricInterpretation: file.field(SHORT, 2 if channels >= 3 else 1),
            Tag.PlanarConfiguration: file.field(SHORT, PLANARCONFIG.CONTIG),
            Tag.Compression: file.field(SHORT, COMPRESSION.ADOBE_DEFLATE),
            Tag.Predictor: file.field(SHORT, 2),  # differences along each row
            Tag.RowsPerStrip: file.field(LONG, rows),
            Tag.StripOffsets: file.field(LONG, *offsets),
            Tag.StripByteCounts: file.field(LONG, *sizes),
        }
    )
    return bytes(file)


def _pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """The pages that are not marked as reduced copies, largest first."""
    first = tiff.pages.first
    # Most RAW formats are TIFF whose first page is a preview, with the sensor's data further in.
    sensor = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    inner = (page.aspage() for page in first.pages or ())
    if first.is_dng or any(page.photometric in sensor for page in (first, *inner)):
        raise PhotoError(RAW_MESSAGE)
    pages = [page.aspage() for page in tiff.pages if not page.aspage().is_reduced]
    if not pages:
        raise PhotoError("this TIFF holds only a preview; if it is camera RAW, develop it first")
    return sorted(pages, key=lambda page: -page.imagewidth * page.imagelength)


def _is_smaller_copy(page: tifffile.TiffPage, pixels: np.ndarray) -> bool:
    """Whether the page shows these pixels at a smaller size, as a pyramid's levels do.

    ImageMagick and others mark those levels as ordinary pages, so only their content can tell.
    """
    height, width = pixels.shape[:2]
    across, down = page.imagewidth, page.imagelength
    if across * down >= width * height or abs(across * height - down * width) > width + height:
        return False
    size = [max(1, round(side * min(0.5, 64 / max(across, down)))) for side in (across, down)]
    whole, copy = (
        np.atleast_3d(unit(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)))[..., :3]
        for picture in (pixels, _pixels(page)[0])
    )
    # Another page differs by about as much as the picture varies. A few pixels say little.
    allowed = 0.3 * whole.std(axis=(0, 1)).mean() + 0.002 + 0.25 / whole[..., 0].size
    return whole.shape == copy.shape and np.sqrt(np.mean((whole - copy) ** 2)) < allowed


def _pixels(page: tifffile.TiffPage) -> tuple[np.ndarray, list[str]]:
    """The page as full-range grey, RGB or CMYK with any straight alpha, and what was left out."""
    check_header(page.imagewidth, page.imagelength, frames=page.imagedepth)
    bits, colours = page.bitspersample, _COLOURS.get(page.photometric)
    if page.sampleformat != 1 or not isinstance(bits, int) or bits > 16:
        raise PhotoError("this TIFF has float, signed or 32-bit samples; save it with 16 bits")
    is_ycbcr, is_jpeg = page.photometric == PHOTOMETRIC.YCBCR, page.compression in _JPEG
    if colours is None or (is_ycbcr and not is_jpeg):
        raise PhotoError("this TIFF is not RGB, grey or CMYK; save it as RGB")
    spans = zip(page.dataoffsets, page.databytecounts, strict=True)
    if max(map(sum, spans)) > page.parent.filehandle.size:
        raise PhotoError("the TIFF file is cut short")
    in_planes = page.planarconfig == PLANARCONFIG.SEPARATE and colours > 1
    if is_jpeg and in_planes:  # each plane is a grey JPEG, which tifffile would decode as colour
        page.photometric = PHOTOMETRIC.MINISBLACK
    planes = page.asarray(squeeze=False)[:, 0]  # planes x H x W x samples
    samples = planes[0] if len(planes) == 1 else np.dstack(list(planes))
    if is_ycbcr and in_planes:
        samples[..., :3] = cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    samples = samples.view(np.uint8) if samples.dtype == bool else samples
    if page.colormap is not None and page.photometric == PHOTOMETRIC.PALETTE:
        return (page.colormap.T >> 8).astype(np.uint8)[samples[..., 0]], []

    kind = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    kept = colours + (kind != EXTRASAMPLE.UNSPECIFIED)
    pixels = rescale(samples[..., :kept], bits, 8 * samples.itemsize)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = ~pixels[..., 0]
    if kind == EXTRASAMPLE.ASSOCALPHA:
        unpremultiply(pixels)
    return pixels, ["the TIFF's extra channels were left out"] * (samples.shape[2] > kept)


def _metadata(file: Directories, page: int) -> Metadata:
    """The metadata of the page at this offset, with its describing tags gathered as EXIF."""
    tags = file.read(page)
    exif = Exif(b"II*\0\0\0\0\0" if file.order == "<" else b"MM\0*\0\0\0\0")

    def copied(fields: dict[int, Field]) -> dict[int, Field]:
        copies = {}
        for code, field in fields.items():
            if code in _POINTERS:
                if code in pending and (inner := file.read(int(file.number(field)))):
                    pending.remove(code)
                    copies[code] = exif.field(LONG, exif.append_directory(copied(inner)))
            elif code == Tag.MakerNote:
                note = maker_note.moved(file, field, exif.append(b""))
                copies[code] = Field(field.type, note, offset=exif.append(note))
            elif field.type <= DOUBLE:  # the later types are pointers, or BigTIFF's own
                copies[code] = Field(field.type, field.value)
        return copies

    pending = set(_POINTERS)  # each once, as a damaged file may loop
    first = copied({code: tags[code] for code in tags if code in _DESCRIPTIVE | pending})
    exif.set_first(first)
    icc, xmp, iptc, resources = (
        tags[code].value if code in tags else b""
        for code in (Tag.InterColorProfile, Tag.XMLPacket, Tag.IPTCNAA, Tag.ImageResources)
    )
    block = bytes(exif) if first else b""
    return Metadata(icc=icc, exif=block, xmp=xmp, iptc=iptc).with_resources(resources)
