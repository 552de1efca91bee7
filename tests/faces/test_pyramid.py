import cv2
import numpy as np
import pytest

from unshade.faces.pyramid import Pyramid
from unshade.photo import Photo
from unshade.render.view import move


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("channels", "dtype"), [(3, np.uint8), (1, np.uint16)])
def test_a_part_maps_back_to_the_photo_however_it_is_turned(turns, channels, dtype):
    pixels = np.zeros((1001, 1503, channels), dtype)
    pixels[500:541, 700:741] = np.iinfo(dtype).max
    pyramid = Pyramid(Photo.from_array(pixels))
    picture, to_photo = pyramid.part(np.array([333.3, 101]), np.array([900, 600]), 0.21, turns)
    sums = cv2.moments((picture[..., 0] > 0.7).astype(np.uint8))
    centre = np.array([sums["m10"], sums["m01"]]) / sums["m00"]
    assert np.allclose(move(centre, to_photo), (720, 520), atol=3)
