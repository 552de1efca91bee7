import numpy as np
import pytest

from unshade.photo import Photo
from unshade.render.view import affine, grid, square, view


@pytest.mark.parametrize("side", [40, 64, 150, 700])
def test_working_pixels_come_from_where_the_map_says(side):
    y, x = np.indices((1201, 1403))
    photo = Photo.from_array(np.dstack([x * 40, y * 40, x * 0]).astype(np.uint16))
    seen = view(photo, square(np.array([690.3, 610.8]), side, 0.4, 64), (64, 64))
    found = seen.pixels[..., :2] * 65535 / 40
    assert np.abs(found - grid(seen.to_photo, seen.size)).max() < 0.1 + 0.1 * side / 64


def test_fine_stripes_do_not_alias():
    stripes = np.tile(np.array([0, 255, 0], np.uint8), (900, 300))
    seen = view(Photo.from_array(stripes), affine(900 / 64), (64, 64))
    assert np.abs(seen.pixels - 1 / 3).max() < 0.05


def test_what_lies_past_the_frame_is_marked():
    seen = view(Photo.from_array(np.zeros((20, 20), np.uint8)), affine(1, (-5, 0)), (20, 20))
    assert not seen.inside[:, :5].any()
    assert seen.inside[:, 5:].all()
