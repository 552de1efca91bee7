import io
import re

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from unshade.photo import encode, read

SHADOW = np.s_[100:156, 100:156]
ADOBE = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description'
    b' xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"%b/>'
    b"</rdf:RDF></x:xmpmeta>"
)


@pytest.fixture(scope="module")
def lit(samples):
    return np.asarray(Image.open(samples / "portrait-clean.jpg").resize((256, 256)))


@pytest.fixture(scope="module")
def shade():
    square = np.zeros((256, 256), np.float32)
    square[90:166, 90:166] = 1
    return cv2.GaussianBlur(square, (0, 0), 3)[..., None]


def on_an_hdr_screen(data):
    return imagecodecs.ultrahdr_decode(data)[..., :3].astype(np.float32)


def stops(a, b):
    return np.abs(np.log2((a.mean(axis=2) + 0.02) / (b.mean(axis=2) + 0.02))).mean()


def ultra_hdr(saved, picture, gains, **options):
    """As phones write it: a grey map of up to two stops, described in XMP."""
    second = saved(
        gains, "JPEG", quality=95, xmp=ADOBE % b' hdrgm:GainMapMax="2" hdrgm:HDRCapacityMax="2"'
    )
    return saved(picture, "JPEG", quality=95, xmp=ADOBE % b"", **options) + second


@pytest.mark.parametrize("scale", [1, 4])
def test_the_shadow_does_not_return_on_an_hdr_screen(lit, shade, scale):
    def photographed(light):
        rgba = np.dstack([light, np.ones((256, 256))]).astype(np.float16)
        return bytes(imagecodecs.ultrahdr_encode(rgba, scale=scale))

    light = (lit / 255) ** 2.2 * 8
    clean, shadowed = photographed(light), photographed(light * (1 - 0.8 * shade))
    photo = read(shadowed)
    result = encode(photo.with_pixels(np.where(shade > 0, read(clean).pixels, photo.pixels)))
    unmended = (
        clean[: clean.index(b"\xff\xd8\xff", 2)] + shadowed[shadowed.index(b"\xff\xd8\xff", 2) :]
    )

    truth, shown = on_an_hdr_screen(clean), on_an_hdr_screen(result.data)
    assert stops(on_an_hdr_screen(unmended)[SHADOW], truth[SHADOW]) > 0.5
    assert stops(shown[SHADOW], truth[SHADOW]) < 0.08
    assert stops(shown[:64], truth[:64]) < 0.02
    assert result.notes == ()


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_map_that_outlines_the_shadow_is_mended_where_it_is_stored(
    lit, shade, saved, orientation
):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    shade, inside = np.roll(shade, 40, axis=0), np.s_[140:196, 100:156]
    even = np.linspace(140, 220, 64)[None].repeat(64, axis=0)
    gains = even * (1 - 0.8 * shade[2::4, 2::4, 0])
    clean = ultra_hdr(saved, lit, even.astype(np.uint8), exif=exif)
    dark = (lit * (1 - 0.5 * shade)).astype(np.uint8)
    photo = read(ultra_hdr(saved, dark, gains.astype(np.uint8), exif=exif))
    result = encode(photo.with_pixels(read(clean).pixels)).data
    assert stops(on_an_hdr_screen(result)[inside], on_an_hdr_screen(clean)[inside]) < 0.08


def test_the_index_and_the_xmp_lead_to_the_map(lit, saved, rewritten):
    video = b"\0\0\0\x18ftypmp42\xff\xd8\xff\xe0"
    result = rewritten(ultra_hdr(saved, lit, lit[::4, ::4, 0]) + video)
    assert ["video" in note for note in result.notes] == [True]
    image = Image.open(io.BytesIO(result.data))
    main, second = image._getmp()[0xB002]
    assert main["Size"] + second["Size"] == len(result.data)
    assert result.data.index(b"MPF\0") + 4 + second["DataOffset"] == main["Size"]
    assert re.findall(rb'Item:Length="(\d+)"', image.info["xmp"]) == [b"%d" % second["Size"]]
    gains = Image.open(io.BytesIO(result.data[main["Size"] :]))
    assert (gains.size, b'GainMapMax="2"' in gains.info["xmp"]) == ((64, 64), True)


def test_a_map_that_cannot_be_kept_is_reported(lit, saved, rewritten):
    data = ultra_hdr(saved, lit, lit[::4, ::4, 0])
    for result in rewritten(data, "png"), rewritten(data[:-300]):
        assert ["gain map" in note for note in result.notes] == [True]
        assert b"hdrgm:Version" not in result.data
