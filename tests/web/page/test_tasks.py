"""Choosing a task and a method, and what the page says of them."""

from playwright.sync_api import expect


def test_it_starts_with_auto_and_says_what_that_found_and_did(page, user, method):
    method.wall = True
    user.choose()
    expect(page.get_by_role("radio", name="Auto")).to_be_checked()
    outcome = page.locator("#outcome")
    found = "Found a shadow on a face and a shadow in the scene."
    expect(outcome).to_have_text(f"{found} Applied Portrait and Scene.")
    page.get_by_label("Strength").fill("0")
    expect(outcome).to_have_text(f"{found} At strength 0, the photo is unchanged.")


def test_it_says_so_when_there_is_nothing_to_remove(page, user, tiny):
    user.choose({"black.png": tiny[False]})
    expect(page.locator("#outcome")).to_contain_text("nothing to remove")


def test_a_control_has_each_task_s_default_until_it_is_set(page, user, method):
    user.choose()
    soften = page.get_by_label("Soften")
    assert float(soften.input_value()) == method.calls[-1].soften > 0
    user.pick("Portrait")
    assert float(soften.input_value()) == method.calls[-1].soften == 0
    soften.fill("0.25")
    user.pick("Auto")
    assert float(soften.input_value()) == method.calls[-1].soften == 0.25


def test_a_task_shows_its_own_controls_and_sends_their_values(page, user, method):
    user.choose()
    paper, soften = page.get_by_role("group", name="Paper"), page.get_by_label("Soften")
    expect(paper).to_be_hidden()
    page.get_by_role("radio", name="document").check()
    expect(soften).to_be_hidden()
    expect(page.get_by_role("button", name="Mark face")).to_be_hidden()
    paper.get_by_role("radio", name="white").check()
    user.settle()
    assert (method.calls[-1].task, method.calls[-1].paper) == ("document", "white")
    page.get_by_role("radio", name="scene").check()
    user.settle()
    assert (method.calls[-1].task, method.calls[-1].paper) == ("scene", "natural")


def test_soften_and_the_task_reach_the_method(page, user, method):
    user.choose()
    page.get_by_label("Soften").fill("0.5")
    user.settle()
    assert method.calls[-1].soften == 0.5
    for task in ("tattoo", "watermark", "scene"):
        page.get_by_role("radio", name=task).check()
        user.settle()
        assert method.calls[-1].task == task
        expect(page.locator("#status")).to_be_hidden()


def test_a_slow_job_shows_progress_and_can_be_cancelled(page, user, method, eventually):
    user.choose()
    user.pick("Portrait")
    page.get_by_role("radio", name="Invert").check()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#message")).to_have_text("Cancelled.")
    eventually(lambda: not method.waiting)
    method.release.set()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("slider", name="Divider")).to_be_visible()


def test_a_slow_result_returns_without_being_computed_again(page, user, method, tiny):
    method.release.set()
    user.choose({"two.png": user.file, "other.png": tiny[True]})
    user.pick("Portrait", "Invert")
    user.pick("Fast")
    for name in ("other.png", "two.png", "Face 1"):
        user.click(name)
    user.pick("Invert")
    user.click("Face 1")
    assert [call.method for call in method.calls].count("invert") == 2
    assert method.calls[-1].method == "fast" and user.download()[:, :400].any()


def test_a_slow_job_goes_on_while_other_photos_are_checked(page, user, method, tiny):
    user.choose()
    user.pick("Portrait")
    page.get_by_role("radio", name="Invert").check()
    expect(user.button("Cancel")).to_be_visible()
    files = [{"name": f"{n}.png", "mimeType": "", "buffer": tiny[True]} for n in range(2)]
    page.set_input_files("#picker", files)
    expect(page.locator(".verdict")).to_have_text(["Working…", "Changed", "Changed"])
    method.release.set()
    expect(page.locator(".verdict")).to_have_text(["Changed"] * 3)
