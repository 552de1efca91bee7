import io
import itertools
import struct

import pytest
from PIL import ExifTags, Image

from unshade.photo.exif import Exif, Field

LENS = b"A lens with a long name\0"
FORMATS = ["jpeg", "png", "tiff", "webp", "avif", "heic"]


def camera_exif(order, signature, *, absolute, gap=0):
    """EXIF for a turned photo, whose maker note points to LENS from the block or from itself."""
    exif = Exif({"<": b"II*\0", ">": b"MM\0*"}[order] + bytes(4))
    at = exif.append(bytes(100 + gap)) + 100 + gap
    pointer = at * absolute + len(signature) + 18
    note = signature + struct.pack(order + "HHHIII", 1, 0x95, 2, len(LENS), pointer, 0) + LENS
    inner = {ExifTags.Base.MakerNote: Field(7, note, offset=exif.append(note))}
    first = {
        ExifTags.Base.Orientation: exif.field(3, 6),
        ExifTags.IFD.Exif: exif.field(4, exif.append_directory(inner)),
    }
    exif.set_first(first)
    return b"Exif\0\0" + bytes(exif)


def lens_in(file, order, signature, *, absolute):
    """What a reader finds by following the note's pointer."""
    block = file[file.index({"<": b"II*\0", ">": b"MM\0*"}[order]) :]
    directory = block.index(struct.pack(order + "HHHI", 1, 0x95, 2, len(LENS)))
    (pointer,) = struct.unpack_from(order + "I", block, directory + 10)
    return block[pointer + (0 if absolute else directory - len(signature)) :][: len(LENS)]


@pytest.mark.parametrize(
    ("order", "signature", "absolute"),
    [("<", b"", True), (">", b"SONY DSC \0\0\0", True), ("<", b"FUJIFILM\x0c\0\0\0", False)],
)
def test_a_maker_note_stays_valid_through_any_two_formats(
    picture, saved, rewritten, order, signature, absolute
):
    exif = camera_exif(order, signature, absolute=absolute)
    data = saved(picture[:16, :16], "JPEG", exif=exif, dpi=(300, 300))
    for first, second in itertools.product(FORMATS, ["jpeg", "tiff", "avif"]):
        result = rewritten(rewritten(data, first).data, second).data
        assert lens_in(result, order, signature, absolute=absolute) == LENS, (first, second)


def test_a_maker_note_deep_in_a_tiff_fits_into_a_jpeg(picture, saved, rewritten):
    data = saved(picture, "PNG", exif=camera_exif("<", b"", absolute=True, gap=200_000))
    result = rewritten(rewritten(data, "tiff").data, "jpeg")
    assert (lens_in(result.data, "<", b"", absolute=True), result.notes) == (LENS, ())
    inner = Image.open(io.BytesIO(result.data)).getexif().get_ifd(ExifTags.IFD.Exif)
    assert inner[ExifTags.Base.MakerNote].endswith(LENS)
