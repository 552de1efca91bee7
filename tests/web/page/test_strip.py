"""The row of open photos."""

from playwright.sync_api import expect


def test_it_shows_which_photos_changed_and_can_show_only_those(page, user, tiny):
    contents = [tiny[False], tiny[True], b"words", tiny[False], tiny[True]]
    user.choose({f"{n}.png": data for n, data in enumerate(contents)})
    assert user.verdicts() == ["Unchanged", "Changed", "Failed", "Unchanged", "Changed"]
    page.get_by_label("Only changed").check()
    expect(page.locator("#name")).to_have_text("1.png")
    user.press("n")
    expect(page.locator("#name")).to_have_text("4.png")
    assert user.verdicts() == ["Changed"] * 2
    page.get_by_label("Only changed").uncheck()
    assert len(user.verdicts()) == 5


def test_it_scrolls_to_the_photo_on_show(page, user, tiny):
    user.choose({f"{n}.png": tiny[True] for n in range(12)})
    user.choose({"last.png": tiny[True]})
    expect(user.button("last.png")).to_be_in_viewport(ratio=1)
    expect(user.button("0.png")).not_to_be_in_viewport()
    user.press(*"p" * 12)
    expect(user.button("0.png")).to_be_in_viewport(ratio=1)
