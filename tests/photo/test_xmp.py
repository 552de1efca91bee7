import hashlib
import io
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import ExifTags, Image

from unshade.photo import read

SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "note": "http://ns.adobe.com/xmp/note/",
    "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "area": "http://ns.adobe.com/xmp/sType/Area#",
    "dim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "ms": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "iptc": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
}
EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
LONG = "A long story. " * 10_000


def packet(attributes="", elements=""):
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in SPACES.items())
    body = f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
    root = f"<rdf:RDF {spaces}>{body}</rdf:RDF>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{root}</x:xmpmeta>'.encode()


def values(xmp):
    """Every attribute and element by its `prefix:name`."""
    found = {}
    for element in ElementTree.fromstring(xmp).iter():
        found |= {element.tag: element.text, **element.attrib}
    prefixes = {"{" + name: prefix for prefix, name in SPACES.items()}
    names = (name.split("}") for name in found)
    return {f"{prefixes.get(space)}:{name}": found[f"{space}}}{name}"] for space, name in names}


def with_extension(saved, picture, extended):
    """A JPEG with a title in its standard XMP, and `extended` in segments that are out of order."""
    digest = hashlib.md5(extended).hexdigest().upper()
    segments = b""
    for at in range(0, len(extended), 60_000):
        head = EXTENSION + struct.pack(">32sII", digest.encode(), len(extended), at)
        content = head + extended[at : at + 60_000]
        segments = b"\xff\xe1" + (len(content) + 2).to_bytes(2) + content + segments
    standard = packet(f'note:HasExtendedXMP="{digest}" dc:title="Two&#xA;lines"')
    return saved(picture, "JPEG", xmp=standard, extra=segments)


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif", "heic"])
@pytest.mark.parametrize(
    "extended",
    [packet(f'dc:source="{LONG}"'), packet(elements=f"<dc:source>{LONG}</dc:source>")],
    ids=["attribute", "element"],
)
def test_extended_xmp_is_kept_in_any_format(picture, saved, rewritten, format, extended):
    there = rewritten(with_extension(saved, picture, extended), format)
    kept = values(read(there.data).metadata.xmp)
    assert (kept["dc:source"], kept["dc:title"], there.notes) == (LONG, "Two\nlines", ())
    assert "note:HasExtendedXMP" not in kept

    back = Image.open(io.BytesIO(rewritten(there.data, "jpeg").data))
    pieces = [content for _, content in back.applist if content.startswith(EXTENSION)]
    whole = b"".join(piece[len(EXTENSION) + 40 :] for piece in pieces)
    standard = values(back.info["xmp"])
    assert standard["note:HasExtendedXMP"] == hashlib.md5(whole).hexdigest().upper()
    assert (values(whole)["dc:source"], standard["dc:title"]) == (LONG, "Two\nlines")


@pytest.mark.parametrize(
    ("extended", "note"), [(packet(f'GImage:Data="{LONG}"'), "unedited"), (b"<cut", "damaged")]
)
def test_extended_xmp_that_cannot_stay_is_reported(picture, saved, rewritten, extended, note):
    result = rewritten(with_extension(saved, picture, extended))
    assert [note in text for text in result.notes] == [True]
    assert b"long story" not in result.data
    assert values(read(result.data).metadata.xmp)["dc:title"] == "Two\nlines"


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("format", "to"), [("JPEG", "png"), ("AVIF", "avif"), ("JPEG", "jpeg")])
def test_regions_stay_on_what_they_mark(saved, rewritten, orientation, format, to):
    stored = np.zeros((50, 100, 3), np.uint8)
    stored[10:20, 10:40] = 255
    regions = """<rs:AppliedToDimensions dim:w="100" dim:h="50"/>
        <rs:Area rdf:parseType="Resource"><area:x>0.25</area:x><area:y>0.3</area:y>
        <area:w>0.3</area:w><area:h>0.2</area:h></rs:Area>
        <rdf:li ms:Rectangle="0.1, 0.2, 0.3, 0.2"/>
        <rdf:li iptc:rbUnit="pixel" iptc:rbX="10" iptc:rbY="10" iptc:rbW="30" iptc:rbH="10"/>"""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.Exif] = {0x9214: (25, 15, 30, 10)}  # the subject's area
    data = saved(stored, format, exif=exif, xmp=packet(elements=regions), quality=95)

    result = Image.open(io.BytesIO(rewritten(data, to).data))
    left, top, right, bottom = result.convert("L").point(lambda v: v > 128).getbbox()
    box, size = np.array([left, top, right - left, bottom - top]), np.array(result.size * 2)
    centred = box + np.array([*box[2:] / 2, 0, 0])
    said = values(result.info["xmp"])
    assert [float(said[f"area:{name}"]) for name in "xywh"] == pytest.approx(centred / size)
    assert [float(part) for part in said["ms:Rectangle"].split(",")] == pytest.approx(box / size)
    assert [float(said[f"iptc:rb{name}"]) for name in "XYWH"] == pytest.approx(box)
    assert (int(said["dim:w"]), int(said["dim:h"])) == result.size
    assert result.getexif().get_ifd(ExifTags.IFD.Exif)[0x9214] == tuple(centred)
