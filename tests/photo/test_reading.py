import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from unshade.photo import FORMATS, MAX_PIXELS, Photo, PhotoError, encode, read, read_mask


def tiff(*arrays, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=options.pop("bigtiff", False)) as writer:
        for array in arrays:
            writer.write(array, **options)
    return file.getvalue()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_a_cut_file_is_refused(picture, format, share):
    data = encode(Photo.from_array(picture), format).data
    with pytest.raises(PhotoError, match=r"cut short|not a picture"):
        read(data[: int(len(data) * share)])


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>", "not a picture")])
def test_other_content_is_named(data, cause):
    with pytest.raises(PhotoError, match=cause):
        read(data, name="photo.jpg")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PhotoError, match=r"gone\.jpg: No such file"):
        read(tmp_path / "gone.jpg")


def test_the_format_comes_from_the_content(picture, saved):
    assert np.array_equal(read(saved(picture, "PNG"), name="photo.JPG").pixels, picture)


def test_raw_is_refused_by_name_and_by_content(picture, saved):
    with tifffile.TiffWriter(nef := io.BytesIO()) as writer:
        writer.write(picture, subifds=1, subfiletype=1)
        writer.write(np.zeros((128, 192), np.uint16), photometric="cfa")
    dng = tiff(picture, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    cr2 = b"II*\0\x10\0\0\0CR\2\0" + bytes(64)
    files = [
        (saved(picture, "TIFF"), "a.NEF"),
        (nef.getvalue(), "a.tif"),
        (dng, "a.jpg"),
        (cr2, ""),
    ]
    for data, name in files:
        with pytest.raises(PhotoError, match="camera RAW"):
            read(data, name=name)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_several_frames_are_refused_rather_than_lost(picture, saved, format):
    data = saved(picture, format, save_all=True, append_images=[Image.fromarray(~picture)])
    with pytest.raises(PhotoError, match=r"animation|2 pages"):
        read(data)


def test_too_many_pixels_are_refused_from_the_header(picture, saved):
    side = int(MAX_PIXELS**0.5) + 1
    png = bytearray(saved(picture, "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    size = struct.pack(">HH", *picture.shape[:2])
    jpeg = saved(picture, "JPEG").replace(b"\x08" + size, b"\x08" + side.to_bytes(2) * 2, 1)
    tif = saved(picture, "TIFF")
    for tag, length in ((256, 96), (257, 64)):
        tif = tif.replace(*(struct.pack("<HHII", tag, 4, 1, n) for n in (length, side)), 1)
    sizes = (b"ispe" + struct.pack(">III", 0, *pair) for pair in ((96, 64), (side, side)))
    for data in (bytes(png), jpeg, tif, saved(picture, "AVIF").replace(*sizes)):
        with pytest.raises(PhotoError, match=f"too large: {side}x{side}"):
            read(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", FORMATS)
def test_pillows_lower_pixel_limit_neither_applies_nor_changes(picture, format, monkeypatch):
    data = encode(Photo.from_array(picture), format).data
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    photo = read(data)
    assert read(encode(photo.with_pixels(photo.pixels)).data).pixels.shape == picture.shape
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize(
    ("format", "mode", "options", "shown"),
    [
        ("PNG", "1", {}, "L"),
        ("PNG", "P", {}, "RGB"),
        ("PNG", "P", {"transparency": 0}, "RGBA"),
        ("PNG", "RGB", {"transparency": (0, 0, 0)}, "RGBA"),
        ("PNG", "L", {"transparency": 0}, "LA"),
        ("PNG", "LA", {}, "LA"),
        ("TIFF", "1", {"compression": "group4"}, "L"),
        ("TIFF", "P", {}, "RGB"),
        ("TIFF", "RGBA", {"compression": "tiff_lzw"}, "RGBA"),
        ("TIFF", "YCbCr", {"compression": "jpeg"}, "RGB"),
        ("JPEG", "RGB", {"progressive": True}, "RGB"),
        ("JPEG", "RGB", {"keep_rgb": True}, "RGB"),
        ("JPEG", "L", {}, "L"),
        ("GIF", "P", {"transparency": 0}, "RGBA"),
        ("BMP", "P", {}, "RGB"),
    ],
)
def test_pixels_are_those_that_pillow_shows(picture, saved, format, mode, options, shown):
    data = saved(Image.fromarray(picture).convert(mode), format, **options)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert(shown))
    assert np.array_equal(read(data).to_array(), expected)


@pytest.mark.parametrize(
    "options", [{"planarconfig": "separate"}, {"tile": (32, 32)}, {"bigtiff": True}]
)
def test_tiff_layouts_keep_sixteen_bits(picture, options):
    deep = picture * np.uint16(251)
    stored = np.moveaxis(deep, 2, 0) if "planarconfig" in options else deep
    assert np.array_equal(read(tiff(stored, photometric="rgb", **options)).pixels, deep)


def test_premultiplied_and_inverted_tiff_are_undone():
    half = np.full((4, 4, 4), (50, 25, 0, 128), np.uint8)
    assert read(tiff(half, photometric="rgb", extrasamples=[1])).to_array()[0, 0].tolist() == [
        100,
        50,
        0,
        128,
    ]
    assert read(tiff(half[..., 0], photometric="miniswhite")).pixels.max() == 205


def test_float_tiff_is_refused_with_a_remedy():
    with pytest.raises(PhotoError, match="16 bits"):
        read(tiff(np.zeros((8, 8), np.float32)))


@pytest.mark.parametrize(
    ("outside", "inside"),
    [
        (np.uint8(0), 255),
        (np.uint8(0), 1),
        (np.uint16(0), 65535),
        (np.uint8([0, 0, 0]), (255, 0, 0)),
        (np.uint8([0, 0, 0, 255]), (255, 255, 255, 255)),
        (np.uint8([255, 255, 255, 0]), (255, 255, 255, 255)),
        (np.uint8([0, 0, 0, 0]), (0, 0, 128, 255)),
        (np.uint8([0, 0, 0, 0]), (0, 0, 0, 255)),
    ],
)
def test_masks_mean_the_same_however_they_were_painted(saved, outside, inside):
    expected = np.zeros((6, 8), np.uint8)
    expected[1:3, 2:7] = 255
    mask = np.full((6, 8, *outside.shape), outside)
    mask[expected > 0] = inside
    for source in (mask, Image.fromarray(mask), saved(mask, "PNG"), expected > 0, expected / 255):
        assert np.array_equal(read_mask(source), expected)


def test_a_mask_of_the_wrong_size_gives_both_sizes(picture):
    with pytest.raises(PhotoError, match=r"64x96.*96x64"):
        read_mask(np.zeros((96, 64), bool), Photo.from_array(picture))
