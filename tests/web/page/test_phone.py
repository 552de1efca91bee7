"""The page on a touch screen, upright and sideways."""

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.fixture
def device():
    return {"viewport": {"width": 340, "height": 700}, "has_touch": True, "is_mobile": True}


def swipe(page, start, way):
    touch = page.context.new_cdp_session(page)
    for step in range(9):
        x, y = np.add(start, np.multiply(way, step / 8))
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def along(slider, share):
    slider.evaluate("slider => slider.scrollIntoView({block: 'end'})")
    box = slider.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def test_it_fits_a_phone(page, user, pair, stored):
    user.choose({"a very long name " * 9 + ".png": stored(pair)})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    with page.expect_download():
        page.get_by_role("button", name="Download", exact=True).click()
    expect(page.locator("#stage")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("share", [0.15, 0.5], ids=["track", "thumb"])
def test_a_finger_that_lands_on_a_slider_scrolls_the_page(page, user, share):
    user.choose()
    strength = page.get_by_label("Strength")
    start, scrolled = along(strength, share), page.evaluate("scrollY")
    swipe(page, start, (12, -150))
    user.settle()
    assert page.evaluate("scrollY") > scrolled + 50
    assert strength.input_value() == "1"


def test_a_slider_still_follows_a_tap_and_a_sideways_drag(page, user):
    user.choose()
    strength, shown = page.get_by_label("Strength"), page.locator("output[for=strength]")
    page.touchscreen.tap(*along(strength, 0.99))
    expect(shown).to_have_text("200%")
    swipe(page, along(strength, 0.98), (-310, 5))
    expect(shown).to_have_text("0%")


def test_nothing_covers_a_face(page, user, decoded):
    user.choose()
    user.press("r")
    user.button("Face 1").tap()
    user.settle()
    frames = page.locator("#faces > *")
    expect(frames).to_have_count(2)
    boxes = [frame.bounding_box() for frame in frames.all()]
    shown = [decoded(page.screenshot(clip=box)) for box in boxes]
    page.locator("#faces").evaluate("faces => (faces.hidden = true)")
    assert all(map(np.array_equal, shown, (decoded(page.screenshot(clip=box)) for box in boxes)))


@pytest.mark.parametrize(("width", "height"), [(667, 320), (844, 390)])
def test_held_sideways_the_photo_gets_the_height(page, user, width, height):
    page.set_viewport_size({"width": width, "height": height})
    user.choose()
    with page.expect_download():
        user.button("Download").tap()
    stage = page.locator("#stage")
    box = stage.bounding_box()
    assert box["height"] > 0.85 * height and box["width"] > 0.5 * width
    expect(stage).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == width
