import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from unshade.evaluation.metrics import psnr
from unshade.photo import Photo, encode, read
from unshade.photo.codecs.heif_container import Item, Property, parse, serialise
from unshade.photo.metadata import Metadata


def avif(picture, bits=8, **options):
    pixels = picture if bits == 8 else picture.astype(np.uint16) << (bits - 8)
    return bytes(imagecodecs.avif_encode(pixels, 95, speed=10, bitspersample=bits, **options))


def av1_bits(data):
    """The start of the AV1 stream, where its sequence header is, as a string of 0 and 1."""
    return "".join(f"{byte:08b}" for byte in parse(data).picture.data[:20])


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("chroma", ["yuv444", "yuv422", "yuv420"])
def test_avif_keeps_its_depth_and_chroma_resolution(picture, rewritten, bits, chroma):
    data = avif(picture, bits, pixelformat=chroma)
    result = rewritten(data)
    assert parse(result.data).find(b"av1C")[2] == parse(data).find(b"av1C")[2]
    assert psnr(np.asarray(Image.open(io.BytesIO(result.data))), read(data).to_rgb8()) > 35
    assert result.notes == ()


@pytest.mark.parametrize(("bits", "codes"), [(10, (9, 16, 9)), (12, (9, 18, 9)), (8, (12, 13, 6))])
def test_the_av1_stream_and_the_container_give_the_same_colours(picture, rewritten, bits, codes):
    names = dict(zip(("primaries", "transfer", "matrix"), codes, strict=True))
    result = rewritten(avif(picture, bits, **names)).data
    assert b"colrnclx" + struct.pack(">3H", *codes) in result
    assert "1{:08b}{:08b}{:08b}".format(*codes) in av1_bits(result)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("turns", [0, 1])
def test_avif_shows_its_crop_and_then_turns(picture, rewritten, bits, turns):
    container = parse(whole := avif(picture, bits))
    container.picture.properties += [
        Property(b"clap", struct.pack(">IIIIiIiI", 40, 1, 60, 2, -36, 2, 5, 1), essential=True),
        Property(b"irot", bytes([turns]), essential=True),
    ]
    expected = np.rot90(read(whole).to_rgb8()[22:52, 10:50], turns)
    assert np.array_equal(read(serialise(container)).to_rgb8(), expected)
    result = Image.open(io.BytesIO(rewritten(serialise(container)).data))
    assert psnr(np.asarray(result), expected) > 35


@pytest.mark.parametrize("told_by", ["xmp", "role", "tmap", "nothing"])
def test_a_second_picture_in_avif_is_dropped_aloud(picture, rewritten, told_by):
    container = parse(avif(picture))
    container.items[2] = second = parse(avif(picture[::2, ::2].copy())).picture
    if told_by == "xmp":
        said = b'<rdf:Description xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'
        container.items[3] = Item(b"mime", b"\0application/rdf+xml\0", said)
        container.links.append((b"cdsc", 3, [2]))
    elif told_by == "role":
        second.properties.append(Property(b"auxC", bytes(4) + b"urn:com:photo:aux:hdrgainmap\0"))
        container.links.append((b"auxl", 2, [1]))
    elif told_by == "tmap":
        container.items[3] = Item(b"tmap", data=bytes(62))
        container.links.append((b"dimg", 3, [1, 2]))
    result = rewritten(serialise(container))
    assert ["gain map" in note for note in result.notes] == [told_by != "nothing"]
    assert b"hdrgm" not in result.data


@pytest.mark.parametrize("format", ["HEIC", "AVIF"])
def test_premultiplied_alpha_is_undone(saved, rewritten, format):
    straight = np.full((64, 64, 4), (200, 120, 60, 128), np.uint8)
    if format == "HEIC":
        darkened = Image.fromarray(straight).convert("RGBa").tobytes()
        pillow_heif.encode("RGBa", (64, 64), darkened, file := io.BytesIO(), quality=95)
        data = file.getvalue()
    else:
        data = saved(straight, "AVIF", alpha_premultiplied=True, quality=95)
    for result in (data, rewritten(data).data, rewritten(data, "png").data):
        assert np.abs(read(result).to_array().astype(int) - straight).max() <= 4


@pytest.mark.parametrize("format", ["heic", "avif", "png"])
def test_hdr_codes_outlast_a_profile_beside_them(picture, format):
    metadata = Metadata(icc=imagecodecs.cms_profile("adobergb"), cicp=(9, 16))
    photo = Photo(picture * np.uint16(150), metadata=metadata, bits=10)
    assert read(encode(photo, format).data).metadata.cicp == (9, 16)
