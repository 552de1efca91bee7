"""No work is lost: not to another photo's settings, to leaving, or to the server's limits."""

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("choice", [["Scene"], ["Portrait", "Invert"], ["Tattoo"]], ids=str)
def test_a_choice_on_one_photo_reaches_no_other(page, user, method, choice):
    method.release.set()
    user.choose({"a.png": user.file, "b.png": user.file})
    as_opened = user.download_all()["b-unshaded.png"]
    user.pick(*choice)
    page.get_by_label("Strength").fill("0")
    user.choose({"later.png": user.file})
    files = user.download_all()
    assert files["a-unshaded.png"] == user.file != as_opened
    assert files["b-unshaded.png"] == files["later-unshaded.png"] == as_opened


def test_treating_one_photo_as_a_scene_leaves_the_portraits_as_they_are(page, user, tiny):
    user.choose({"wall.png": tiny[True], "two.png": user.file})
    user.pick("Portrait")
    user.click("Apply these settings to all")
    user.click("Treat as a scene")
    assert 0 < user.changed(user.download_all()["two-unshaded.png"]).mean() < 0.5


def test_settings_are_applied_to_all_on_request_and_can_be_taken_back(page, user, tiny):
    user.choose({"a.png": tiny[True], "b.png": tiny[True], "c.png": tiny[True]})
    strength = page.get_by_label("Strength")
    strength.fill("0.5")
    user.click("b.png")
    strength.fill("0")
    for _ in range(2):
        user.click("Apply these settings to all")
    assert user.verdicts() == ["Unchanged"] * 3
    user.click("Take back")
    assert user.verdicts() == ["Changed", "Unchanged", "Changed"]
    user.click("a.png")
    expect(strength).to_have_value("0.5")


@pytest.fixture
def asked(page):
    """The kinds of the questions that the page has asked. The answer is always to stay."""
    kinds = []
    page.on("dialog", lambda dialog: (kinds.append(dialog.type), dialog.dismiss()))
    return kinds


@pytest.mark.parametrize("leave", ["location.reload()", "history.back()"])
def test_it_asks_before_work_is_left_behind(page, user, asked, leave):
    user.choose()
    user.press("b")
    user.drag((-300, 0), (300, 0))
    user.settle()
    with page.expect_event("dialog"):
        page.evaluate(leave)
    assert asked == ["beforeunload"] and 0 < user.download().mean() < 0.1
    user.settle()
    with page.expect_event("framenavigated"):
        page.evaluate(leave)
    assert len(asked) == 1


def test_it_asks_before_a_photo_with_work_is_closed(page, user, asked):
    user.choose()
    user.click("Face 1")
    user.click("Close two.png")
    assert asked == ["confirm"] and user.verdicts() == ["Changed"]


def test_the_link_in_help_leaves_the_page_open(page, user):
    user.choose()
    user.click("Help")
    with page.expect_popup() as popup:
        page.get_by_role("link").click()
    expect(popup.value.locator("body")).to_contain_text("/api/photos")
    expect(page.locator("#name")).to_have_text("two.png")


def test_a_photo_that_the_server_forgot_is_sent_again(page, user, client):
    with page.expect_response("**/api/photos?*") as opened:
        user.choose()
    assert client.delete(f"/api/photos/{opened.value.json()['id']}").is_success
    assert user.download().any()


class TestOnAServerWithRoomForOne:
    @pytest.fixture
    def client(self, serve, method):
        return serve(photos=1)

    def test_edits_and_slow_results_are_all_still_there(self, page, user, method, tiny):
        method.release.set()
        user.choose()
        user.click("Face 2")
        user.pick("Portrait", "Invert")
        user.press("1", "b")
        user.drag((-300, 0), (300, 0))
        expected = user.download()
        user.choose({"b.png": tiny[True], "c.png": tiny[False]})
        method.calls.clear()
        files = user.download_all()
        assert np.array_equal(user.changed(files["two-unshaded.png"]), expected)
        assert len(files) == 3 and "invert" not in [call.method for call in method.calls]
