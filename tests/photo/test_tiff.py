import io

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile

from unshade.evaluation.metrics import psnr
from unshade.photo import PhotoError, read


def tiff(*pages, bigtiff=False, byteorder="<", **options):
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=bigtiff, byteorder=byteorder) as writer:
        for page in pages:
            writer.write(page, metadata=None, **options)
    return file.getvalue()


def shrunk(picture, factor):
    return cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("byteorder", "<>")
def test_any_header_keeps_sixteen_bits_and_the_tags(picture, rewritten, bigtiff, byteorder):
    deep, artist = picture * np.uint16(251), [(315, "s", 0, "The photographer")]
    data = tiff(deep, bigtiff=bigtiff, byteorder=byteorder, extratags=artist, resolution=(300, 300))
    page = tifffile.TiffFile(io.BytesIO(result := rewritten(data).data)).pages.first
    assert (page.tags["Artist"].value, page.resolution) == ("The photographer", (300, 300))
    assert np.array_equal(page.asarray(), deep)
    assert np.array_equal(imagecodecs.tiff_decode(result), deep)  # libtiff


@pytest.mark.parametrize("factors", [(1, 2, 4, 8, 16), (1, 3), (4, 1, 2)])
@pytest.mark.parametrize("options", [{}, {"compression": "jpeg", "tile": (32, 32)}])
def test_a_pyramid_is_its_largest_page(picture, rewritten, factors, options):
    odd = picture[:63, :95]
    data = tiff(*(shrunk(odd, factor) for factor in factors), photometric="rgb", **options)
    assert np.array_equal(read(data).pixels, read(tiff(odd, photometric="rgb", **options)).pixels)
    assert "smaller copies" in rewritten(data).notes[0]


def test_different_pages_are_refused_even_at_a_pyramids_sizes(picture):
    first, second = np.full((2, 400, 300), 255, np.uint8)
    cv2.putText(first, "Page one", (20, 60), 0, 1, 0, 2)
    cv2.putText(second, "Overleaf", (20, 60), 0, 1, 0, 2)
    for pages in (picture, shrunk(picture[::-1], 2)), (first, shrunk(second, 2)), (first, first):
        with pytest.raises(PhotoError, match="2 pages"):
            read(tiff(*pages))


@pytest.mark.parametrize("photometric", ["rgb", "ycbcr"])
def test_jpeg_planes_are_put_together(picture, photometric):
    ycbcr = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
    planes = cv2.split(picture if photometric == "rgb" else ycbcr)
    data = tiff(
        (bytes(imagecodecs.jpeg8_encode(plane, 98)) for plane in planes),
        shape=(3, 64, 96),
        dtype=np.uint8,
        photometric=photometric,
        planarconfig="separate",
        compression="jpeg",
        subsampling=(1, 1),
    )
    assert psnr(read(data).pixels, picture) > 38
