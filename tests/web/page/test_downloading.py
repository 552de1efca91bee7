"""Download and Download all."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect


def test_many_photos_come_as_one_zip(page, user, tiny, client):
    downloads = []
    page.on("download", lambda event: downloads.append(event.suggested_filename))
    user.choose([("same é.png", tiny[n < 10]) for n in range(15)])
    files = user.download_all()
    assert downloads == ["unshaded.zip"] and len(files) == 15
    assert files["same é-unshaded (15).png"] == tiny[False]
    assert files["same é-unshaded.png"] != tiny[True]
    summary = "The ZIP has 15 of 15 photos: 10 changed, 5 unchanged."
    expect(page.locator("#headline")).to_have_text(summary)
    expect(page.get_by_role("img", name="Downloaded")).to_have_count(15)
    assert client.get("/api/info").json()["open_photos"] == 1


def test_the_summary_names_each_photo_left_out_and_why(page, user, tiny):
    markup = "<img src=x onerror=alert(1)>.png"
    user.choose({"wall.png": tiny[True], markup: b"words", "two.png": user.file})
    user.pick("Portrait")
    assert list(user.download_all()) == ["two-unshaded.png"]
    reasons = ["Left out wall.png: No face was found.", f"Left out {markup}: Not a picture"]
    expect(page.locator("#details li")).to_contain_text(reasons)
    expect(page.get_by_role("img", name="Downloaded")).to_have_count(1)


def test_with_no_result_there_is_no_zip(page, user):
    user.choose({"a.png": b"words", "b.png": b"words"})
    user.click("Download all")
    expect(page.locator("#headline")).to_have_text("No ZIP was saved. No photo has a result.")


@pytest.mark.parametrize("stopped_in", ["page", "browser"])
def test_a_zip_shows_progress_and_ticks_nothing_if_it_is_stopped(
    page, user, method, tiny, stopped_in
):
    user.choose({"a.png": tiny[True], "two.png": user.file})
    user.click("two.png")
    user.pick("Portrait")
    page.get_by_role("radio", name="Invert").check()
    with page.expect_download() as event:
        user.button("Download all").click()
    progress = page.get_by_role("progressbar", name="Adding photo 2 of 2")
    expect(progress).to_have_attribute("value", "0.5")
    (user.button("Cancel the ZIP").click if stopped_in == "page" else event.value.cancel)()
    assert event.value.failure()
    method.release.set()
    expect(page.locator("#headline")).to_contain_text("No ZIP was saved")
    expect(page.get_by_role("img", name="Downloaded")).to_have_count(0)


def test_a_tick_goes_when_the_photo_is_edited_again(page, user):
    user.choose()
    user.download()
    expect(page.get_by_role("img", name="Downloaded")).to_be_visible()
    user.click("Face 1")
    expect(page.get_by_role("img", name="Downloaded")).to_be_hidden()


def test_each_note_is_a_sentence_of_its_own(page, user, stored):
    file = stored(np.full((8, 8, 4), 100, np.uint8), dpi=(300, 300))
    user.choose({"a.png": file, "b.png": file})
    page.get_by_label("Format").select_option("gif")
    user.click("Download")
    notes = page.locator("#message li").all_inner_texts()
    assert len(notes) > 1 and all(re.fullmatch(r"[A-Z].*\.", note) for note in notes)
    user.download_all()
    named = [f"{name}: {note}" for name in ("a.png", "b.png") for note in notes]
    expect(page.locator("#details li")).to_have_text(named)
