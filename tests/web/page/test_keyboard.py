"""Working without a mouse."""

import pytest
from playwright.sync_api import expect


def test_it_works_by_keyboard_alone(page, user, pair, stored):
    def tab_to(control):
        for _ in range(60):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    tab_to(page.get_by_role("button", name="Choose photos"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "two.png", "mimeType": "", "buffer": stored(pair)})
    expect(page.get_by_role("button", name="Face 2")).to_be_visible()
    tab_to(page.get_by_role("button", name="Face 2"))
    page.keyboard.press("Space")
    user.settle()
    tab_to(divider := page.get_by_role("slider", name="Divider"))
    for key in ("End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(divider).to_have_attribute("aria-valuenow", "95")
    for key in ["1", "b", "Space", *["Shift+ArrowLeft"] * 5, "Space"]:
        page.keyboard.press(key)
    changed = user.download()
    assert changed[190:210, 170:230].any() and changed.sum() == changed[170:230, :400].sum()


@pytest.mark.parametrize("key", ["d", "Enter"])
def test_a_key_held_down_gives_one_download(page, user, key):
    user.choose()
    results = []
    page.on("request", lambda sent: "/result?" in sent.url and results.append(sent))
    user.button("Download").focus()
    with page.expect_download():
        for _ in range(4):
            page.keyboard.down(key)
            user.settle()
    assert len(results) == 1
