"""What holds for any photo, from its file to its result's file."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from unshade.api import estimating
from unshade.batch.jobs import BatchSettings, Job, correct
from unshade.photo import Photo, encode, read, write
from unshade.tasks.options import Options

seeded = settings(max_examples=40, derandomize=True, database=None, deadline=None)
sides = st.one_of(st.integers(1, 3), st.integers(4, 200))


@st.composite
def dark_photos(draw, formats):
    """A file's suffix and bytes: any size, depth, channels and orientation, all of it dark."""
    shape = draw(sides), draw(sides), draw(st.integers(1, 4))
    dtype = draw(st.sampled_from([np.uint8, np.uint16]))
    white = np.iinfo(dtype).max
    random = np.random.default_rng(draw(st.integers(0, 99)))
    photo = Photo.from_array(random.integers(white // 8, white // 4, shape, dtype))
    if photo.alpha is not None:
        photo = replace(photo, alpha=~photo.alpha)  # mostly opaque
    format = draw(st.sampled_from(formats))
    exif = Image.Exif()
    exif[0x0112] = draw(st.integers(1, 8))
    # A photo that is written in its source's format is stored turned, as its tag says.
    photo = read(encode(photo, format).data)
    photo = replace(photo, metadata=replace(photo.metadata, exif=exif.tobytes()[6:]))
    encoded = encode(photo.with_pixels(photo.pixels))
    return encoded.suffix, encoded.data


def corrected(file, options, mask=None):
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder, f"in{file[0]}"), Path(folder, f"out{file[0]}"))
        job.source.write_bytes(file[1])
        return correct(job, BatchSettings(options, mask)).result


@seeded
@given(dark_photos(["jpeg", "png", "tiff", "webp", "avif"]))
def test_strength_0_changes_nothing(model, file):
    assert corrected(file, Options("scene", model=model, strength=0)) == file[1]


@seeded
@given(dark_photos(["jpeg", "png", "tiff", "webp", "avif"]), st.floats(0.8, 2))
def test_size_depth_and_alpha_are_kept(model, file, strength):
    before = read(file[1])
    after = read(corrected(file, Options("scene", model=model, strength=strength)))
    assert after.pixels.mean() > 1.05 * before.pixels.mean()
    assert (after.channels().shape, after.bits) == (before.channels().shape, before.bits)
    if file[0] != ".avif":  # whose alpha is lossy too
        assert np.array_equal(after.alpha, before.alpha)


@seeded
@given(dark_photos(["png", "tiff"]), st.floats(0, 0.9), st.floats(0, 0.9))
def test_lossless_files_are_identical_outside_the_mask(model, file, top, left):
    before = read(file[1]).pixels
    mask = np.zeros(before.shape[:2], np.uint8)
    mask[int(top * mask.shape[0]) :, int(left * mask.shape[1]) :] = 255
    changed = (read(corrected(file, Options("scene", model=model), mask)).pixels != before).any(
        axis=2
    )
    assert changed[mask > 0].any()
    assert not changed[mask == 0].any()


@pytest.mark.parametrize("task", ["portrait", "scene", "tattoo", "watermark"])
def test_shipped_networks_change_only_what_their_mask_shows(samples, tmp_path, task):
    pixels = read(samples / "portrait-clean.jpg").pixels * np.uint16(257)
    height, width = pixels.shape[:2]
    if task in ("portrait", "scene"):
        light = np.interp(np.arange(width), [width / 2 - 12, width / 2 + 12], [0.5, 1])
        pixels = (pixels * light[:, None]).astype(np.uint16)
    else:
        for left in range(width * 45 // 100, width * 55 // 100, 14):  # bars on the forehead
            pixels[height * 32 // 100 : height * 36 // 100, left : left + 4] //= 4
    before = Photo.from_array(np.dstack([pixels, pixels[..., 0]]))
    found = estimating.estimate(write(before, tmp_path / "in.tif").path, Options(task))
    after = read(write(found.apply(), tmp_path / "out.tif").path)
    changed = (after.pixels != before.pixels).any(axis=2)
    assert changed.any()
    assert not changed.all()
    assert np.array_equal(changed, found.mask() > 0)
    assert np.array_equal(after.alpha, before.alpha)
    assert found.apply(0) is found.photo
