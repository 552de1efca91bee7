import dataclasses
import io

import numpy as np
import pytest
from PIL import Image

from unshade.errors import OutputError
from unshade.evaluation.metrics import psnr
from unshade.photo import FORMATS, Photo, PhotoError, encode, read, write
from unshade.photo.metadata import Metadata
from unshade.photo.pixels import rescale


def test_every_sample_file_survives_an_edit(data):
    for path in sorted((data / "files").iterdir()):
        before = read(path)
        if before.pixels.size > 10**7:  # HEVC takes seconds to encode a phone's photo
            small = np.ascontiguousarray(before.pixels[:512, :512])
            before = dataclasses.replace(before, pixels=small)
        after = read(encode(before.with_pixels(before.pixels)).data)
        assert (after.pixels.shape, after.bits) == (before.pixels.shape, before.bits), path
        assert (after.alpha is None) == (before.alpha is None), path
        assert after.source.format is before.source.format, path
        assert after.metadata.icc == before.metadata.icc, path
        assert after.metadata.iptc == before.metadata.iptc, path
        assert psnr(after.to_rgb8(), before.to_rgb8()) > 40, path


@pytest.mark.parametrize("format", FORMATS)
def test_an_unchanged_photo_is_copied(picture, format):
    data = encode(Photo.from_array(picture), format).data + b"anything after the picture"
    assert encode(read(data)).data == data


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 700, 4), (700, 1, 1), (3, 5, 2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_any_layout_goes_into_any_format(format, shape, dtype):
    photo = Photo.from_array(np.full(shape, np.iinfo(dtype).max * 0.6, dtype))
    photo = dataclasses.replace(photo, alpha=None if photo.alpha is None else ~(photo.alpha * 0))
    after = read(encode(photo, format).data)
    assert after.pixels.shape[:2] == shape[:2]
    assert np.abs(after.to_rgb8().astype(int) - 153).max() <= 2


@pytest.mark.parametrize("options", [{"quality": 60}, {"quality": 97, "subsampling": 0}])
def test_a_jpeg_keeps_its_tables(picture, saved, rewritten, options):
    data = saved(picture, "JPEG", **options)
    before, after = (Image.open(io.BytesIO(file)) for file in (data, rewritten(data).data))
    assert (after.quantization, after.layer) == (before.quantization, before.layer)
    assert psnr(np.asarray(after), np.asarray(before)) > 42


@pytest.mark.parametrize(("format", "options"), [("WEBP", {"lossless": True}), ("GIF", {})])
def test_webp_and_gif_keep_untouched_pixels(picture, saved, format, options):
    photo = read(saved(np.dstack([picture, picture[..., 0] // 128 * 255]), format, **options))
    edited = photo.pixels.copy()
    edited[:20] //= 2
    after = read(encode(photo.with_pixels(edited)).data)
    assert np.array_equal(after.channels()[20:], photo.channels()[20:])
    assert np.array_equal(after.alpha, photo.alpha)
    assert psnr(after.pixels, edited) > psnr(photo.pixels, edited) + 3


@pytest.mark.parametrize("format", ["avif", "heic"])
@pytest.mark.parametrize("cicp", [(12, 13), (9, 16)])
def test_ten_bits_and_their_colour_codes_are_kept(rewritten, format, cicp):
    ramp = np.tile(np.arange(256, 512)[None, :, None], (64, 1, 3))
    photo = Photo(rescale(ramp, 10, 16), metadata=Metadata(cicp=cicp), bits=10)
    data = encode(photo, format).data
    after = read(rewritten(data).data)
    assert (after.bits, len(np.unique(after.pixels)) > 128) == (10, True)
    assert np.abs(rescale(after.pixels, 16, 10) - ramp).max() <= 3
    assert after.metadata.cicp == read(rewritten(data, "png").data).metadata.cicp == cicp
    if cicp[1] == 16:
        assert any("HDR" in note for note in rewritten(data, "jpeg").notes)


def test_what_a_format_cannot_hold_is_reported():
    encoded = encode(Photo.from_array(np.zeros((8, 8, 4), np.uint16)), "jpg")
    assert [("transparency" in note, "8 bits" in note) for note in encoded.notes] == [
        (1, 0),
        (0, 1),
    ]
    assert read(encoded.data).pixels.min() == 255


def test_a_picture_too_long_for_the_format_is_refused():
    with pytest.raises(PhotoError, match="at most 16383"):
        encode(Photo.from_array(np.zeros((1, 20000), np.uint8)), "webp")


def test_a_misnamed_file_keeps_its_true_format(picture, saved, tmp_path):
    photo = read(saved(picture, "PNG"), name="a.jpg")
    assert "PNG despite its name" in write(photo, tmp_path / "b.jpg").notes[0]
    write(photo, tmp_path / "c.jpg", format="jpeg")
    assert [read(tmp_path / n).source.format.name for n in ("b.jpg", "c.jpg")] == ["png", "jpeg"]


def test_a_full_disk_leaves_nothing(picture, tmp_path, monkeypatch):
    def fill(access, partial):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("unshade.storage.files.Access.restrict", fill)
    with pytest.raises(OutputError, match=r"a\.png: No space"):
        write(Photo.from_array(picture), tmp_path / "a.png")
    assert not list(tmp_path.iterdir())
