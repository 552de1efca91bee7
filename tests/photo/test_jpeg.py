import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from unshade.evaluation.metrics import psnr
from unshade.photo import PhotoError, read

END = b"\xff\xd9"
KINDS = {
    "baseline": ("RGB", {}),
    "full chroma": ("RGB", {"subsampling": 0, "quality": 95}),
    "restarts": ("RGB", {"restart_marker_blocks": 2}),
    "progressive": ("RGB", {"progressive": True}),
    "grey": ("L", {"optimize": True}),
    "ink": ("CMYK", {}),
}


@pytest.fixture(params=KINDS)
def jpeg(request, picture, saved):
    mode, options = KINDS[request.param]
    return saved(Image.fromarray(picture[:49, :81]).convert(mode), "JPEG", **options)


@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(500), b"stray" + END, END + b"trailer"])
def test_a_jpeg_with_all_its_pixels_is_read_however_it_ends(jpeg, ending):
    assert np.array_equal(read(jpeg[:-2] + ending).pixels, read(jpeg).pixels)


@pytest.mark.parametrize("ending", [b"", END, bytes(5000)])
def test_a_jpeg_that_lacks_pixels_is_refused_however_it_ends(jpeg, ending):
    for length in range(jpeg.index(b"\xff\xda") + 20, len(jpeg) - 150, 13):
        with pytest.raises(PhotoError, match="cut short"):
            read(jpeg[:length] + ending)


@pytest.mark.parametrize(
    ("options", "marker"),
    [({"progressive": True}, b"\xff\xc4"), ({"restart_marker_rows": 1}, b"\xff\xd1")],
)
def test_a_jpeg_cut_between_two_parts_is_refused(picture, saved, options, marker):
    data = saved(picture, "JPEG", **options)
    with pytest.raises(PhotoError, match="cut short"):
        read(data[: data.rindex(marker)] + END)


def test_a_picture_that_really_ends_in_grey_is_read(picture, saved):
    half = picture.copy()
    half[32:] = 128
    assert psnr(read(saved(half, "JPEG", quality=95)).pixels, half) > 30


@pytest.mark.parametrize("chroma", ["444", "422", "420", "440", "411"])
def test_chroma_resolution_is_kept_or_reported(picture, rewritten, chroma):
    data = bytes(imagecodecs.jpeg8_encode(picture, 90, subsampling=chroma))
    result = rewritten(data)
    before, after = (Image.open(io.BytesIO(file)) for file in (data, result.data))
    assert after.quantization == before.quantization
    assert (after.layer == before.layer) != any("4:4:4" in note for note in result.notes)
    assert (after.layer == before.layer) == (chroma not in ("440", "411"))
