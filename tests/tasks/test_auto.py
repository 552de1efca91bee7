"""`auto` gives each photo the tasks that it needs, and no others."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import unshade
from unshade.evaluation.metrics import psnr
from unshade.faces import person_matte

AUTO = unshade.Options("auto")


def shaded(clean, hidden, sigma=5):
    hidden = cv2.GaussianBlur(hidden.astype("f"), (0, 0), sigma)
    return np.rint(clean * (1 - 0.4 * hidden[..., None])).astype("B")


@pytest.fixture(scope="module")
def clean(samples):
    return unshade.read(samples / "portrait-clean.jpg").pixels


@pytest.fixture(scope="module")
def on_wall(clean):
    """Where the person's shadow falls on the wall behind."""
    person = person_matte(clean / np.float32(255)) > 0.5
    hidden = cv2.GaussianBlur(np.roll(person, 70, axis=1).astype("f"), (0, 0), 5) * ~person
    hidden[:, :70] = 0
    return hidden


@pytest.fixture(scope="module")
def on_face(clean):
    """It reaches the cheek's outline, where it meets the one on the wall."""
    return cv2.ellipse(np.zeros(clean.shape[:2], "f"), (540, 480), (70, 110), 10, 0, 360, 1, -1)


@pytest.fixture(scope="module")
def page(samples):
    """With a small portrait printed on it."""
    page = Image.new("RGB", (900, 1200), (225, 220, 205))
    for row in range(80, 880, 36):
        words = "The quick brown fox jumps over the lazy dog, and pays 12.50 for it"
        ImageDraw.Draw(page).text((80, row), words[: 66 - row % 23], (35, 35, 45), font_size=23)
    page.paste(Image.open(samples / "portrait-clean.jpg").resize((240, 240)), (120, 900))
    return np.array(page)


def test_a_shadow_on_a_face_gets_the_portrait_task_alone(samples):
    found = unshade.estimate(samples / "portrait.jpg", AUTO)
    assert (found.tasks, found.findings) == (("portrait",), ("a shadow on a face",))
    assert np.array_equal(found.apply().pixels, unshade.portrait(found.photo.pixels))


def test_a_page_is_evened_as_by_the_document_task(page):
    shadowed = shaded(page, np.indices(page.shape[:2]).sum(axis=0) > 1100, 25)
    found = unshade.estimate(shadowed, AUTO)
    assert found.tasks == ("document",)
    assert np.array_equal(found.apply().pixels, unshade.document(shadowed))


def test_an_evenly_lit_page_is_copied(page):
    found = unshade.estimate(page, AUTO)
    assert found.apply() is found.photo


def test_a_photo_with_no_face_gets_the_scene_task():
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 25, (480, 640)), (0, 0), 1.2)
    ground = grain[..., None] + (190, 170, 140)
    arm = cv2.line(np.zeros((480, 640), "f"), (0, 420), (380, 200), 1, 130)
    found = unshade.estimate(shadowed := shaded(ground, arm, 3), AUTO)
    assert found.tasks == ("scene",)
    assert np.array_equal(found.apply().pixels, unshade.scene(shadowed))


def test_the_face_and_the_wall_are_both_corrected_and_no_pixel_twice(clean, on_wall, on_face):
    shadowed = shaded(clean, np.maximum(on_wall, on_face), 2)
    found = unshade.estimate(shadowed, AUTO)
    assert found.tasks == ("portrait", "scene")
    assert psnr(found.apply().pixels, clean) > psnr(shadowed, clean) + 8
    result, from_one = found.apply().pixels, []
    for correction in found.corrections:
        correction.apply(found.photo, alone := shadowed.copy(), 1)
        from_one.append((alone == result).all(axis=2))
    assert np.any(from_one, axis=0).all()


def test_a_mask_settles_the_doubt_and_confines_the_change(clean, on_wall):
    faint = shaded(clean, 0.25 * on_wall)
    mask = np.zeros(clean.shape[:2], "B")
    mask[300:600, 560:] = 255
    result = unshade.auto(faint, mask=mask)
    assert np.array_equal(result[mask == 0], faint[mask == 0])
    errors = [np.abs(each / 1 - clean)[400:500, 560:].mean() for each in (faint, result)]
    assert errors[1] < 0.6 * errors[0]


def test_hard_sun_gets_a_fill_light_unless_it_is_turned_off(samples):
    found = unshade.estimate(samples / "hard-sun.jpg", AUTO)
    assert found.findings == ("hard sun on a face",) and found.score > 0.5
    before = found.photo.pixels
    assert np.array_equal(found.apply().pixels, unshade.portrait(before, soften=AUTO.soften))
    assert np.array_equal(unshade.auto(before, soften=0), before)


def test_soft_light_gets_no_fill_light_at_any_setting(clean):
    assert np.array_equal(unshade.auto(clean, soften=1), clean)


def test_a_tattoo_and_a_watermark_stay(clean):
    marked = Image.fromarray(clean)
    ImageDraw.Draw(marked).text((385, 290), "Forever", (40, 45, 60), font_size=40)
    ImageDraw.Draw(marked).text((300, 480), "PROOF", (255, 255, 255), font_size=90)
    assert not np.array_equal(unshade.tattoo(marked), marked)
    assert np.array_equal(unshade.auto(marked), marked)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (16, 16)])
def test_a_speck_of_a_photo_is_copied(size):
    found = unshade.estimate(np.full((*size, 3), 128, "B"), AUTO)
    assert found.apply() is found.photo and found.tasks == ()
