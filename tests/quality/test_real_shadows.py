"""Real shadows and real ink go. No network was trained on any of these photos."""

import cv2
import numpy as np
import pytest
from skimage.color import deltaE_cie76, rgb2lab

import unshade
from unshade.evaluation import metrics
from unshade.faces import person_matte


def patch(pixels, x, y):
    return rgb2lab(pixels[y - 3 : y + 4, x - 3 : x + 4]).mean((0, 1))


def share_closed(before, after, dark, lit):
    gaps = [deltaE_cie76(patch(each, *dark), patch(each, *lit)) for each in (before, after)]
    return 1 - gaps[1] / gaps[0]


def test_a_hats_real_shadow_is_lightened_and_the_hat_stays(samples):
    found = unshade.estimate(samples / "hat-shadow.jpg", unshade.Options("portrait"))
    before, after = found.photo.pixels, found.apply().pixels
    assert found.score > 0.5
    assert share_closed(before, after, (202, 144), (309, 213)) > 0.3
    assert np.array_equal(before[:95], after[:95])


def test_hard_sun_stays_unless_softened_and_then_keeps_the_skins_colour(samples):
    before = unshade.read(samples / "hard-sun.jpg").pixels
    assert np.array_equal(unshade.portrait(before), before)
    after = unshade.portrait(before, soften=1)
    assert share_closed(before, after, (282, 224), (170, 218)) > 0.35
    hues = [np.arctan2(*patch(after, *place)[:0:-1]) for place in ((282, 224), (170, 218))]
    assert abs(np.degrees(hues[0] - hues[1])) < 8
    assert np.array_equal(before[:, 350:], after[:, 350:])
    assert np.array_equal(before[400:], after[400:])


def test_the_samples_shadow_goes_from_dark_skin(samples):
    shadowed, truth = (
        unshade.read(samples / f"{x}.jpg").pixels for x in ("portrait", "portrait-truth")
    )
    assert metrics.psnr(unshade.portrait(shadowed), truth) > metrics.psnr(shadowed, truth) + 8


@pytest.fixture(scope="module")
def wall(samples):
    """A person before a wall: with her shadow on it, without, and where she is."""
    clean = unshade.read(samples / "portrait-clean.jpg").pixels
    person = person_matte(clean / np.float32(255)) > 0.5
    hidden = cv2.GaussianBlur(np.roll(person, 70, axis=1).astype("f"), (0, 0), 5) * ~person
    hidden[:, :70] = 0
    return np.rint(clean * (1 - 0.4 * hidden[..., None])).astype("B"), clean, person


def test_a_shadow_on_the_wall_goes_and_the_person_stays(wall):
    shadowed, clean, person = wall
    result = unshade.scene(shadowed)
    assert metrics.psnr(result, clean) > metrics.psnr(shadowed, clean) + 8
    within = cv2.erode(person.astype("B"), np.ones((31, 31))) > 0
    assert np.abs(result[within] / 1 - shadowed[within]).mean() < 0.5


def test_a_dab_takes_the_shadow_under_it_and_leaves_no_edge(wall):
    shadowed, clean, _ = wall
    column = int(np.argmax((clean[400] / 1 - shadowed[400])[:, 0]) + 15)
    mask = cv2.circle(np.zeros(clean.shape[:2], "B"), (column, 400), 80, 255, -1)
    gained = (unshade.scene(shadowed, mask=mask) / 1 - shadowed)[:, column].mean(axis=1)
    assert gained[400] > 0.7 * (clean / 1 - shadowed)[400, column].mean()
    assert np.abs(np.diff(gained)).max() < 0.2 * gained[400]


@pytest.mark.parametrize(
    ("task", "folder", "least"),
    [
        ("portrait", "portraits/pairs", 25),
        ("scene", "scenes/test", 27.3),
        ("scene", "scenes/srd/test", 28.3),
    ],
)
def test_real_pairs_come_close_to_their_truth(data, task, folder, least):
    scores = []
    for path in sorted((data / folder / "shadow").iterdir()):
        result = getattr(unshade, task)(unshade.read(path).pixels)
        truth = unshade.read(data / folder / "free" / path.name).pixels
        scores.append(metrics.psnr(metrics.to_protocol(result), metrics.to_protocol(truth)))
    assert np.mean(scores) > least


def test_real_ink_goes_and_the_beard_stays(data):
    before = unshade.read(data / "wild/tattoo/face_t1_2.jpg").pixels
    after = unshade.tattoo(before)
    assert share_closed(before, after, (115, 66), (116, 110)) > 0.5
    assert deltaE_cie76(patch(before, 116, 271), patch(after, 116, 271)) < 2
