import base64
import io
import struct
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps, IptcImagePlugin, PngImagePlugin

from unshade.evaluation.metrics import psnr
from unshade.photo import Photo, read

IPTC = b"\x1c\x02\x78\x00\x08Caption!"


def xmp(attributes="", elements=""):
    prefixes = ("rdf", "tiff", "xmp", "dc", "hdrgm", "Container", "GCamera")
    spaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    body = f"<dc:title>Kept</dc:title>{elements}"
    return f"<rdf:Description {spaces} {attributes}>{body}</rdf:Description>".encode()


def photoshop(resources):
    blocks = (
        struct.pack(">4sHHI", b"8BIM", n, 0, len(c)) + c + bytes(len(c) % 2) for n, c in resources
    )
    content = b"Photoshop 3.0\0" + b"".join(blocks)
    return b"\xff\xed" + (len(content) + 2).to_bytes(2) + content


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "XMP"])
def test_orientation_is_honoured_once(picture, saved, rewritten, format, orientation):
    tagged = Image.fromarray(picture)
    tagged.info["exif"] = turned(orientation).tobytes()
    expected = np.asarray(ImageOps.exif_transpose(tagged))
    said = xmp(f'tiff:Orientation="{orientation}"')
    if format == "HEIF":
        pillow_heif.from_bytes("RGB", (96, 64), picture.tobytes()).save(
            file := io.BytesIO(), exif=tagged.info["exif"], xmp=said, quality=80
        )
        data = file.getvalue()
    elif format == "XMP":
        data = saved(picture, "JPEG", xmp=said)
    else:
        data = saved(picture, format, exif=turned(orientation), xmp=said)

    converted = ImageOps.exif_transpose(Image.open(io.BytesIO(rewritten(data, "png").data)))
    shown = [read(data).pixels, read(rewritten(data).data).pixels, np.asarray(converted)]
    if format != "HEIF":
        shown.append(ImageOps.exif_transpose(Photo.from_pil(Image.open(io.BytesIO(data))).to_pil()))
    for pixels in shown:
        assert psnr(np.asarray(pixels), expected) > 24


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif", "heic"])
def test_metadata_survives_or_is_reported(picture, saved, rewritten, format):
    exif, icc = Image.Exif(), imagecodecs.cms_profile("adobergb")
    exif[ExifTags.Base.Artist] = "The photographer"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    data = saved(
        picture, "JPEG", exif=exif, xmp=xmp(), icc_profile=icc, extra=photoshop([(0x404, IPTC)])
    )

    there = rewritten(data, format)
    back = Image.open(io.BytesIO(rewritten(there.data, "jpeg").data))
    assert (back.info["icc_profile"], back.info["xmp"]) == (icc, xmp())
    assert back.getexif()[ExifTags.Base.Artist] == "The photographer"
    for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        assert back.getexif().get_ifd(directory) == exif[directory]
    if format in ("jpeg", "png", "tiff"):
        assert (IptcImagePlugin.getiptcinfo(back), there.notes) == ({(2, 120): b"Caption!"}, ())
    else:
        assert "IPTC" in there.notes[0]


def test_png_text_and_resolution_survive(picture, saved, rewritten):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Someone")
    text.add_itxt("Title", "影", zip=True)
    data = saved(picture, "PNG", pnginfo=text, dpi=(300, 150))
    assert Image.open(io.BytesIO(rewritten(data).data)).text == {"Author": "Someone", "Title": "影"}
    for format in ("png", "jpeg", "tiff"):
        dpi = Image.open(io.BytesIO(rewritten(data, format).data)).info["dpi"]
        assert [round(float(value)) for value in dpi] == [300, 150]


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_no_thumbnail_of_the_unedited_picture_is_left(picture, saved, rewritten, format):
    small = saved(picture[::4, ::4], "JPEG")
    first = struct.pack(">4sIHHHI4sI", b"MM\0*", 8, 1, 0x010F, 2, 4, b"Cam\0", 26)
    second = struct.pack(">HHHIIHHIII", 2, 0x0201, 4, 1, 56, 0x0202, 4, 1, len(small), 0)
    exif = b"Exif\0\0" + first + second + small + b"maker note" + small
    said = xmp(elements=f"<xmp:Thumbnails>{base64.b64encode(small).decode()}</xmp:Thumbnails>")
    data = saved(picture, "JPEG", exif=exif, xmp=said, extra=photoshop([(0x40C, small)]))

    after = read(rewritten(data, format).data).metadata
    assert small[-40:] not in after.exif + after.photoshop
    assert after.exif.index(b"maker note") == 56 + len(small)
    assert (b"Cam" in after.exif, after.xmp) == (True, xmp())


def test_further_pictures_and_video_are_dropped_aloud(picture, saved, rewritten):
    said = xmp('GCamera:MotionPhoto="1"', "<Container:Directory>2</Container:Directory>")
    second = Image.fromarray(picture[::2, ::2, 0])
    data = saved(picture, "MPO", xmp=said, save_all=True, append_images=[second])
    encoded = rewritten(data + b"\0\0\0\x18ftypmp42")
    assert [("further" in note, "video" in note) for note in encoded.notes] == [(1, 0), (0, 1)]
    assert b"MPF" not in encoded.data
    description = ElementTree.fromstring(read(encoded.data).metadata.xmp)
    assert (description.attrib, [child.text for child in description]) == ({}, ["Kept"])


@pytest.mark.parametrize("format", ["webp", "avif", "heic", "tiff", "bmp", "gif"])
@pytest.mark.parametrize("in_exif", [None, 72])
def test_resolution_survives_or_is_reported(picture, saved, rewritten, format, in_exif):
    exif = turned(6)
    if in_exif:
        exif.update({ExifTags.Base.XResolution: in_exif, ExifTags.Base.YResolution: in_exif})
    there = rewritten(saved(picture, "JPEG", dpi=(300, 150), exif=exif), format)
    if format == "gif":
        assert any("DPI" in note for note in there.notes)
    else:
        dpi = Image.open(io.BytesIO(rewritten(there.data, "png").data)).info["dpi"]
        assert [round(value) for value in dpi] == [150, 300]


def test_no_resolution_is_made_up(picture, saved, rewritten):
    data = saved(picture, "JPEG", exif=turned(1))
    assert "dpi" not in Image.open(io.BytesIO(rewritten(data, "png").data)).info


def test_comments_stay_in_their_format_and_are_missed_aloud_in_others(picture, saved, rewritten):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Someone")
    for data in saved(picture, "PNG", pnginfo=text), saved(picture, "JPEG", comment="Someone"):
        assert (b"Someone" in rewritten(data).data, rewritten(data).notes) == (True, ())
        assert "left out" in rewritten(data, "tiff").notes[0]


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("exif", [b"junk", b"II*\0\xff\xff\0\0", b"MM\0*\0\0\0\x08\xff\xff"])
def test_damaged_metadata_does_not_cost_the_photo(picture, saved, rewritten, exif):
    data = saved(picture, "JPEG", exif=b"Exif\0\0" + exif, icc_profile=bytes(16) + b"RGB junk")
    for format in ("jpeg", "png", "tiff", "webp", "avif", "heic"):
        assert psnr(read(rewritten(data, format).data).to_rgb8(), read(data).pixels) > 30
