"""Brush, Erase, and their history."""

import numpy as np
import pytest
from playwright.sync_api import expect


def test_the_brush_confines_the_change_and_can_be_undone(page, user):
    user.choose()
    page.get_by_role("radio", name="Scene").check()
    for key in "1b":
        page.keyboard.press(key)
    user.drag((-300, -100), (300, -100))
    page.keyboard.press("e")
    user.drag((0, -150), (0, 0))
    changed = user.download()
    assert changed[90:110, 100:370].mean() > 0.9
    assert not (changed[:70].any() or changed[130:].any() or changed[:, 380:420].any())
    page.keyboard.press("z")
    assert user.download()[90:110, 380:420].mean() > 0.9


def test_a_mark_away_from_the_faces_can_be_brushed(page, user, pair, stored):
    user.choose({"tall.png": stored(np.pad(pair, ((0, 800), (0, 0), (0, 0)), "edge"))})
    page.get_by_role("radio", name="Tattoo").check()
    page.keyboard.press("b")
    user.drag((-20, 230), (20, 230))
    user.settle()
    page.keyboard.press("Escape")
    expect(page.get_by_role("slider", name="Divider")).to_be_visible()
    expect(page.get_by_role("button", name="Face 1")).to_have_count(0)


def test_redo_brings_back_what_undo_took_and_undo_what_clear_took(page, user):
    user.choose()
    user.pick("Scene")
    user.press("1", "b")
    for y in (-100, 100):
        user.drag((-300, y), (300, y))
    both = user.download()
    user.click("Clear")
    assert user.download().mean() > 0.9
    user.press("z")
    assert np.array_equal(user.download(), both)
    user.press("z", "z", "z")
    user.click("Redo")
    assert not user.download()[200:].any()
    user.press("Control+Shift+z")
    assert np.array_equal(user.download(), both)


@pytest.mark.parametrize(("rows", "words"), [(400, "none under the brush"), (30, "No face")])
def test_portrait_says_why_a_brush_away_from_faces_does_nothing(
    page, user, pair, stored, rows, words
):
    user.choose(
        {"tall.png": stored(np.pad(pair[:rows], ((0, 1200 - rows), (0, 0), (0, 0)), "edge"))}
    )
    user.pick("Portrait")
    user.press("b")
    user.drag((-20, 230), (20, 230))
    user.settle()
    expect(page.locator("#message")).to_contain_text(words)
    assert user.verdicts() != ["Changed"]
    user.click("Treat as a scene")
    assert user.verdicts() == ["Changed"]


def test_a_quick_stroke_across_a_face_gets_no_such_word(page, user):
    user.choose()
    user.pick("Portrait")
    user.press("1", "b")
    page.mouse.move(*user.at((-390, 0)))
    page.mouse.down()
    page.mouse.move(*user.at((0, 0)))
    page.mouse.up()
    user.settle()
    expect(page.locator("#status")).to_be_hidden()


def test_erasing_first_protects_a_part_and_changes_nothing_else(page, user, method):
    method.release.set()
    user.choose()
    user.pick("Portrait", "Invert")
    whole = user.download()
    method.calls.clear()
    user.press("1", "e")
    user.drag((-300, 0), (300, 0))
    rest = user.download()
    assert whole[190:210].any() and not rest[190:210].any()
    assert np.array_equal(rest[:170], whole[:170]) and not method.calls


def test_the_hint_after_erase_describes_erase(page, user):
    user.choose()
    user.press("e")
    user.drag((-100, 0), (100, 0))
    user.press("Escape")
    expect(page.locator("#scope")).to_have_text("The erased region stays as it is.")
