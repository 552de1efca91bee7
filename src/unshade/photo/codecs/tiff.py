"""TIFF. tifffile reads the pixels. Pillow writes the tags, as tifffile cannot write EXIF."""

import io
from itertools import accumulate
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin, TiffTags
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from unshade.photo.formats import RAW_MESSAGE, PhotoError, check_header
from unshade.photo.metadata import EXIF_PREFIX, Metadata
from unshade.photo.pixels import rescale
from unshade.photo.stored import Stored

# The tags of the first directory that describe the photo rather than how this file stores it.
_DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.Orientation, Tag.PageName),
    *(Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.Software, Tag.DateTime),
    *(Tag.Artist, Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
    *(33550, 33922, 34264, 34735, 34736, 34737),  # GeoTIFF
}
_COLOURS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_PHOTOSHOP_LAYERS = 37724
_STRIP_BYTES = 1 << 20


def decode(file: BinaryIO) -> Stored:
    with tifffile.TiffFile(file, name="photo") as tiff:
        page = _only_page(tiff)
        pixels, losses = _pixels(page)
        if _PHOTOSHOP_LAYERS in page.tags:
            losses.append("Photoshop's layers were flattened")
        tags = Image.Exif()
        tags.bigtiff, tags.endian = tiff.is_bigtiff, tiff.byteorder
        tags.load_from_fp(file, page.offset)

        def block(code: int) -> bytes:
            if (tag := page.tags.get(code)) is None:
                return b""
            file.seek(tag.valueoffset)
            return file.read(tag.valuebytecount)

        per_inch = {2: 1.0, 3: 2.54}.get(page.resolutionunit) if Tag.XResolution in tags else None
        x, y = page.resolution
        exif = Image.Exif()
        exif.update(_descriptive(tags))
        metadata = Metadata(
            icc=block(Tag.InterColorProfile),
            exif=exif.tobytes().removeprefix(EXIF_PREFIX) if exif else b"",
            xmp=block(Tag.XMLPacket),
            iptc=block(Tag.IPTCNAA),
            dpi=(x * per_inch, y * per_inch) if per_inch and x and y else None,
        ).with_resources(block(Tag.ImageResources))
        cmyk = page.photometric == PHOTOMETRIC.SEPARATED
    return Stored(pixels, metadata, 8 * pixels.itemsize, cmyk, losses=tuple(losses))


def encode(stored: Stored, notes: list[str]) -> bytes:
    pixels, metadata = stored.pixels, stored.metadata
    height, width, channels = pixels.shape
    rows = max(1, _STRIP_BYTES // pixels[0].nbytes)
    differences = (
        imagecodecs.delta_encode(pixels[y : y + rows], axis=1) for y in range(0, height, rows)
    )
    strips = [imagecodecs.deflate_encode(strip.tobytes(), 3) for strip in differences]
    exif = Image.Exif()
    exif.load(metadata.exif)
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update(_descriptive(exif))
    if metadata.dpi and Tag.XResolution not in tags:
        tags[Tag.XResolution], tags[Tag.YResolution], tags[Tag.ResolutionUnit] = *metadata.dpi, 2
    for code, kind, content in (
        (Tag.InterColorProfile, TiffTags.UNDEFINED, metadata.icc),
        (Tag.XMLPacket, TiffTags.BYTE, metadata.xmp),
        (Tag.IPTCNAA, TiffTags.UNDEFINED, metadata.iptc),
        (Tag.ImageResources, TiffTags.BYTE, metadata.photoshop),
    ):
        if content:
            tags.tagtype[code] = kind
            tags[code] = content
    if channels in (2, 4):
        tags[Tag.ExtraSamples] = int(EXTRASAMPLE.UNASSALPHA)
    tags.update(
        {
            Tag.ImageWidth: width,
            Tag.ImageLength: height,
            Tag.BitsPerSample: (8 * pixels.itemsize,) * channels,
            Tag.SamplesPerPixel: channels,
            Tag.PhotometricInterpretation: 2 if channels >= 3 else 1,
            Tag.PlanarConfiguration: 1,
            Tag.Compression: 8,  # Deflate
            Tag.Predictor: 2,  # differences along each row
            Tag.RowsPerStrip: rows,
            Tag.StripByteCounts: tuple(map(len, strips)),
            # Pillow counts these from the end of the tags.
            Tag.StripOffsets: tuple(accumulate(map(len, strips[:-1]), initial=0)),
        }
    )
    tags.save(head := io.BytesIO())
    return b"".join([head.getvalue(), *strips])


def _only_page(tiff: tifffile.TiffFile) -> tifffile.TiffPage:
    """The one full-size picture in the file."""
    first = tiff.pages.first
    # Most RAW formats are TIFF whose first page is a preview, with the sensor's data further in.
    sensor = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    inner = (page.aspage() for page in first.pages or ())
    if first.is_dng or any(page.photometric in sensor for page in (first, *inner)):
        raise PhotoError(RAW_MESSAGE)
    pages = [page.aspage() for page in tiff.pages if not page.aspage().is_reduced]
    if not pages:
        raise PhotoError("this TIFF holds only a preview; if it is camera RAW, develop it first")
    if len(pages) > 1:
        raise PhotoError(f"this TIFF has {len(pages)} pages; save the one you want by itself")
    check_header(pages[0].imagewidth, pages[0].imagelength, frames=pages[0].imagedepth)
    return pages[0]


def _pixels(page: tifffile.TiffPage) -> tuple[np.ndarray, list[str]]:
    """The page as full-range grey, RGB or CMYK with any straight alpha, and what was left out."""
    bits, colours = page.bitspersample, _COLOURS.get(page.photometric)
    if page.sampleformat != 1 or not isinstance(bits, int) or bits > 16:
        raise PhotoError("this TIFF has float, signed or 32-bit samples; save it with 16 bits")
    if colours is None or (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7)
    ):
        raise PhotoError("this TIFF is not RGB, grey or CMYK; save it as RGB")
    spans = zip(page.dataoffsets, page.databytecounts, strict=True)
    if max(map(sum, spans)) > page.parent.filehandle.size:
        raise PhotoError("the TIFF file is cut short")
    planes = page.asarray(squeeze=False)[:, 0]  # planes x H x W x samples
    samples = planes[0] if len(planes) == 1 else np.dstack(list(planes))
    samples = samples.view(np.uint8) if samples.dtype == bool else samples
    if page.colormap is not None and page.photometric == PHOTOMETRIC.PALETTE:
        return (page.colormap.T >> 8).astype(np.uint8)[samples[..., 0]], []

    kind = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    kept = colours + (kind != EXTRASAMPLE.UNSPECIFIED)
    pixels = rescale(samples[..., :kept], bits, 8 * samples.itemsize)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = ~pixels[..., 0]
    if kind == EXTRASAMPLE.ASSOCALPHA:
        white = np.iinfo(pixels.dtype).max
        for channel in range(colours):
            pixels[..., channel] = cv2.divide(pixels[..., channel], pixels[..., -1], scale=white)
    return pixels, ["the TIFF's extra channels were left out"] * (samples.shape[2] > kept)


def _descriptive(exif: Image.Exif) -> dict:
    """The tags that describe the photo, with the EXIF and GPS directories nested."""
    tags = {code: exif[code] for code in exif if code in _DESCRIPTIVE}
    for code in (IFD.Exif, IFD.GPSInfo):
        if inner := exif.get_ifd(code):
            tags[code] = {tag: value for tag, value in inner.items() if tag != IFD.Interop}
    return tags
