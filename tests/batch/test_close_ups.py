import numpy as np
import pytest

from unshade import Estimate, Photo
from unshade.batch.close_ups import close_up
from unshade.render.correction import relight
from unshade.render.view import square, view


def with_dark_spots(shape, spots, dtype=np.uint8):
    """An estimate that lifts a spot 60 pixels wide at each (x, y, score), in a turned view."""
    pixels = np.full(shape, 0.8 * np.iinfo(dtype).max, dtype)
    for x, y, _ in spots:
        pixels[max(y - 30, 0) : y + 30, max(x - 30, 0) : x + 30] //= 3
    photo = Photo.from_array(pixels)
    views = [view(photo, square(np.array([x, y]), 160, 0.3, 64), (64, 64)) for x, y, _ in spots]
    corrections = [
        relight(seen, seen.pixels.clip(0.79), score=spot[2])
        for seen, spot in zip(views, spots, strict=True)
    ]
    return Estimate(photo, [], corrections, [None] * len(spots))


@pytest.mark.parametrize(("channels", "dtype"), [(3, np.uint8), (1, np.uint16), (4, np.uint8)])
def test_a_small_change_in_a_large_photo_fills_the_picture(channels, dtype):
    shown = close_up(with_dark_spots((1000, 2000, channels), [(1700, 200, 0.9)], dtype))
    assert 0.15 < (shown.before < 100).mean() < 0.6
    assert (shown.after < 150).mean() < 0.02


def test_near_places_are_shown_with_the_worst_and_far_ones_are_counted():
    spots = [(1800, 800, 0.6), (200, 200, 0.9), (370, 200, 0.7)]
    shown = close_up(with_dark_spots((1000, 2000, 3), spots))
    assert (shown.shown, shown.places) == (2, 3)
    dark = shown.before[len(shown.before) // 2, :, 0] < 100
    assert np.count_nonzero(np.diff(dark)) == 4


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3000, 3), (3000, 1, 3)])
def test_a_photo_of_any_shape_has_one(shape):
    shown = close_up(with_dark_spots(shape, [(0, 0, 0.9)]))
    assert shown.after.mean() > shown.before.mean()
