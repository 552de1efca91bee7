import numpy as np
import pytest
from PIL import Image

from unshade.photo import Photo, PhotoError


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 1), (5, 7, 2), (5, 7, 3), (5, 7, 4)])
def test_an_array_comes_back_as_it_went_in(dtype, shape):
    values = np.random.default_rng(0).random(shape)
    array = (values if "f" in dtype else values * np.iinfo(dtype).max).astype(dtype)[::-1]
    photo = Photo.from_array(array)
    edited = photo.pixels.copy()
    edited[0] = 0
    result = photo.with_pixels(edited).to_array()
    assert (result.dtype, result.shape) == (array.dtype, array.shape)
    assert np.array_equal(result[1:], array[1:])
    assert not np.atleast_3d(result)[0, :, 0].any()


@pytest.mark.parametrize(
    "array",
    [
        np.zeros(3),
        np.zeros((3, 9, 9)),
        np.zeros((0, 4)),
        np.eye(2, dtype=int),
        np.eye(2) * 255,
        np.eye(2) * np.nan,
    ],
)
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(PhotoError):
        Photo.from_array(array)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16"])
def test_a_pillow_image_keeps_its_mode_and_info(picture, mode):
    image = Image.fromarray(picture[..., 0]).convert(mode)
    image.info = {"dpi": (300, 300), "comment": b"kept"}
    result = Photo.from_pil(image).to_pil()
    assert (result.mode, result.info, result.tobytes()) == (mode, image.info, image.tobytes())
