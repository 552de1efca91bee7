import cv2
import numpy as np
import pytest

from unshade.api.result import Estimate
from unshade.photo import Photo
from unshade.render.correction import relight, replace
from unshade.render.view import affine, view

SIZE = 1024


def skin(dtype=np.uint8, grain=0.015):
    noise = np.random.default_rng(0).normal(0, grain, (SIZE, SIZE, 1))
    return np.rint((np.array([0.8, 0.6, 0.5]) + noise) * np.iinfo(dtype).max).astype(dtype)


def in_shadow(clean, sigma):
    disc = cv2.circle(np.zeros((SIZE, SIZE), "f"), (500, 500), 250, 1, -1)
    gain = 1 - 0.55 * cv2.GaussianBlur(disc, (0, 0), sigma)[..., None]
    pedestal = 0.055 * np.iinfo(clean.dtype).max
    return np.rint((clean + pedestal) * gain - pedestal).astype(clean.dtype)


def small(pixels):
    return view(Photo.from_array(pixels), affine(SIZE / 128), (128, 128))


def applied(pixels, correction, strength=1.0):
    return Estimate(Photo.from_array(pixels), [], [correction], [None]).apply(strength).pixels


def error(a, b):
    return np.abs(a.astype(float) - b) / np.iinfo(a.dtype).max


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_small_gain_brings_back_full_size_texture_and_leaves_the_rest(dtype):
    clean = skin(dtype)
    shadowed = in_shadow(clean, 12)
    result = applied(shadowed, relight(small(shadowed), small(clean).pixels))
    assert error(result, clean)[400:600, 400:600].mean() < 0.005  # the grain itself is 0.012
    assert np.array_equal(result[:150], shadowed[:150])


def test_an_edge_sharper_than_the_working_picture_is_followed():
    clean = skin(grain=0.003)
    shadowed = in_shadow(clean, 2)
    result = applied(shadowed, relight(small(shadowed), small(clean).pixels))
    gain = (small(clean).pixels + 0.055) / (small(shadowed).pixels + 0.055)
    plain = (shadowed + 14.0) * cv2.resize(gain, (SIZE, SIZE)) - 14
    assert error(result, clean).mean() < 0.7 * error(clean, plain).mean()


def test_colour_noise_is_not_amplified():
    noise = np.random.default_rng(1).normal(0, 3, (SIZE, SIZE, 3))
    dark = np.rint(50 + noise).astype(np.uint8)
    result = applied(dark, relight(small(dark), small(dark).pixels * 3))
    assert result.mean() == pytest.approx(150, abs=1)
    assert np.diff(result.astype(int)).std() < 1.6 * np.diff(dark.astype(int)).std()


def test_strength_scales_the_light_that_is_added():
    dark = np.full((SIZE, SIZE, 3), 50, np.uint8)
    correction = relight(small(dark), np.full((128, 128, 3), 130 / 255))
    levels = [np.unique(applied(dark, correction, s)).tolist() for s in (0, 0.5, 1, 2)]
    assert levels == [[50], [82], [130], [255]]


def test_a_fill_takes_the_grain_of_the_skin_around_it():
    clean = skin()
    marked = clean.copy()
    marked[480:520, 200:800] = 20
    alpha = np.zeros((128, 128))
    alpha[58:67, 23:102] = 1
    result = applied(marked, replace(small(marked), small(clean).pixels, alpha))
    patch = result[480:520, 200:800, 1]
    assert patch.mean() == pytest.approx(clean[..., 1].mean(), abs=1)
    assert patch.std() == pytest.approx(clean[..., 1].std(), rel=0.25)
    assert np.array_equal(result[:450], marked[:450])


def test_a_lifted_subject_leaves_no_halo_on_a_bright_background():
    subject = cv2.circle(np.zeros((SIZE, SIZE, 1), np.uint8), (500, 500), 250, 1, -1)
    shadowed, clean = (np.where(subject, x, 220).repeat(3, 2).astype(np.uint8) for x in (30, 90))
    result = applied(shadowed, relight(small(shadowed), small(clean).pixels))
    assert result[500, 500, 0] == 90
    assert result[cv2.dilate(subject, np.ones((7, 7))) == 0].max() < 224
