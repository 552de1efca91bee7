"""Looking at a photo and its result."""

import numpy as np
from playwright.sync_api import expect


def test_the_divider_parts_the_photo_from_the_result_as_downloaded(page, user, pair, decoded):
    user.choose()
    with page.expect_download() as event:
        page.get_by_role("button", name="Download", exact=True).click()
    result = decoded(event.value.path().read_bytes())
    assert event.value.suggested_filename == "two-unshaded.png"
    page.get_by_role("button", name="1:1").click()
    user.drag((0, 50), (-200, 50))
    user.settle()
    assert (result != pair)[:, :200].any()
    assert np.array_equal(user.on_screen(), np.hstack([pair[:, :200], result[:, 200:]]))


def test_zoomed_in_the_divider_can_be_dragged_over_a_face(page, user, pair, stored):
    user.choose({"one.png": stored(pair[:, :400])})
    page.keyboard.press("1")
    user.settle()
    user.drag((0, 0), (100, 0))
    expect(page.get_by_role("slider", name="Divider")).to_have_attribute("aria-valuenow", "75")
    expect(page.get_by_role("button", name="Face 1")).to_have_attribute("aria-pressed", "true")


def test_a_large_photo_is_shown_pixel_for_pixel_wherever_it_is_moved(page, user, stored):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 2000, 3), np.uint8)
    user.choose({"noise.bmp": stored(noise, "bmp")})
    page.get_by_label("Strength").fill("0")
    page.keyboard.press("1")
    user.drag((-350, -250), (400, 300))
    user.settle()
    shown = user.on_screen()
    assert np.array_equal(shown, noise[: shown.shape[0], : shown.shape[1]])


def test_strength_acts_before_the_server_answers(page, user, method):
    user.choose()
    page.get_by_label("Result").check()
    page.get_by_label("Strength").focus()
    user.settle()
    page.route("**/preview?*", lambda route: None)  # never answered
    brightness = []
    for strength in ("0", "0.5", "1", "1.5"):
        page.get_by_label("Strength").fill(strength)
        brightness.append(user.on_screen().mean())
    assert (np.diff(brightness) > 0.3).all() and len(method.calls) == 2


def test_two_fingers_zoom(page, user):
    user.choose()
    page.keyboard.press("1")
    touch = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 40), ("touchMove", 80), ("touchMove", 120)):
        points = [{"x": 430 + side * spread, "y": 200} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.get_by_label("Zoom level")).to_have_text("300%")


def test_compare_works_with_a_tool_in_hand(page, user, pair):
    user.choose()
    user.press("1", "r", "b")
    result = user.on_screen()
    user.press("c")
    page.locator("#divider i").hover()
    page.mouse.down()
    page.mouse.move(*user.at((-200, 0)), steps=3)
    page.mouse.up()
    assert (result != pair)[:, :200].any()
    assert np.array_equal(user.on_screen(), np.hstack([pair[:, :200], result[:, 200:]]))
    expect(user.button("Brush")).to_have_attribute("aria-pressed", "true")
    expect(user.button("Undo")).to_be_hidden()
