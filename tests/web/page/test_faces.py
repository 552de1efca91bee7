"""Switching faces off, and marking those that were missed."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect


def test_a_face_clicked_off_is_left_alone_and_leaves_the_mask(page, user):
    user.choose()
    user.press("1")
    page.mouse.click(*user.at((-240, 0)))
    expect(user.button("Face 1")).to_have_attribute("aria-pressed", "false")
    changed = user.download()
    assert changed[:, 400:].any() and not changed[:, :400].any()
    page.get_by_label("Mask").check()
    user.settle()
    left, right = np.array_split(user.on_screen()[..., 0], 2, axis=1)
    assert left.max() < 80 and right.max() > 120
    page.get_by_role("button", name="Face 2").click()
    assert not user.download().any()


def test_with_every_face_off_auto_still_corrects_the_scene(page, user, method):
    method.wall = True
    user.choose()
    user.click("Face 1")
    user.click("Face 2")
    expect(page.locator("#outcome")).to_contain_text("Applied Scene. 2 faces switched off.")
    assert user.download().mean() > 0.9


def test_a_lone_face_is_not_switched_off_by_a_slip(page, user, pair, stored):
    user.choose({"one.png": stored(pair[:, :400])})
    page.mouse.click(*user.at((50, 0)))
    user.drag((0, 0), (2, 0))
    user.drag((-50, 0), (50, 0))
    user.settle()
    assert user.verdicts() == ["Changed"]
    user.click("Face 1")
    expect(page.locator("#outcome")).to_contain_text("1 face switched off. The photo is unchanged.")
    assert user.verdicts() == ["Unchanged"]


def test_a_drag_over_a_face_in_a_group_switches_nothing(page, user):
    user.choose()
    user.press("1")
    user.drag((-240, 0), (-160, 0))
    expect(page.locator("#switches [aria-pressed=true]")).to_have_count(2)


def mark_the_left_face(user):
    user.press("1", "f")
    user.drag((-280, -90), (-120, 110))
    user.settle()


@pytest.mark.parametrize("task", ["Auto", "Portrait"])
def test_a_marked_face_is_added_to_those_found(page, user, method, task):
    method.overlooked = 0
    user.choose()
    user.pick(task)
    assert not user.download()[:, :400].any()
    for _ in range(2):
        mark_the_left_face(user)
        expect(page.locator("#switches button")).to_have_count(2)
    changed = user.download()
    assert changed[:, :400].any() and changed[:, 400:].any()


@pytest.mark.parametrize("method_name", ["Fast", "Invert"])
def test_a_face_stays_off_when_a_box_is_marked_and_undone(page, user, method, method_name):
    method.overlooked = 0
    method.release.set()
    user.choose()
    user.click("Face 1")
    user.pick("Portrait", method_name)
    mark_the_left_face(user)
    expect(user.button("Face 2")).to_have_attribute("aria-pressed", "false")
    changed = user.download()
    assert changed[:, :400].any() and not changed[:, 400:].any()
    user.press("z")
    expect(user.button("Face 1")).to_have_attribute("aria-pressed", "false")
    assert not user.download().any()
    slow = [call.faces for call in method.calls if call.method == "invert"]
    assert slow == ([(1,)] if method_name == "Invert" else [])


def test_without_a_face_it_offers_a_box_and_the_scene_task(page, user, method, stored):
    user.choose({"wall.png": stored(np.full((400, 400, 3), 120, np.uint8))})
    user.pick("Portrait")
    expect(page.locator("#message")).to_contain_text("No face")
    for key in "1f":
        page.keyboard.press(key)
    with page.expect_request("**/job?*missed=*") as sent:
        user.drag((-100, -100), (100, 120))
    box = re.search(r"missed=([^&]*)", sent.value.url)[1].split("%2C")
    assert np.allclose(np.array(box, int), (100, 100, 200, 220), atol=1)
    user.settle()
    expect(page.get_by_role("button", name="Face 1")).to_be_visible()
    assert user.verdicts() == ["Changed"]
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Treat as a scene").click()
    user.settle()
    assert method.calls[-1].task == "scene"
