"""Opening photos, and what goes wrong with files and the server."""

import re

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: files, bubbles: true})",
        "new ClipboardEvent('paste', {clipboardData: files, bubbles: true})",
    ],
    ids=["drop", "paste"],
)
def test_a_photo_can_be_dropped_or_pasted(page, pair, stored, event):
    page.evaluate(
        f"""bytes => {{
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], "two.jpg"));
            document.body.dispatchEvent({event});
        }}""",
        list(stored(pair, "jpeg")),
    )
    expect(page.get_by_role("button", name=re.compile(r"^Face \d"))).to_have_count(2)


def test_the_server_holds_a_photo_only_while_the_page_does(page, user, client, eventually):
    def held():
        return client.get("/api/info").json()["open_photos"]

    for leave in (page.get_by_role("button", name="Close two.png").click, page.reload):
        user.choose()
        assert held() == 1
        leave()
        eventually(lambda: held() == 0)


def test_a_server_that_is_gone_is_reported_and_tried_again(page, user):
    page.route("**/api/photos?*", lambda route: route.abort(), times=1)
    user.choose()
    expect(page.locator("#message")).to_contain_text("does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("button", name="Face 1")).to_be_visible()


def test_a_file_that_has_gone_is_not_blamed_on_the_server(page, user, pair, stored, tmp_path):
    paths = [tmp_path / name for name in ("a.png", "b.png")]
    for path in paths:
        path.write_bytes(stored(pair[:8]))
    page.set_input_files("#picker", paths)
    user.settle()
    paths[1].unlink()
    page.get_by_role("button", name="b.png", exact=True).click()
    expect(page.locator("#message")).to_contain_text("has moved")


def test_a_bad_file_is_explained_and_its_name_stays_text(page, user):
    markup = "<img src=x onerror=alert(1)>.png"
    user.choose({markup: b"words"})
    expect(page.locator("#message")).to_contain_text("Not a picture")
    expect(page.locator("#name")).to_have_text(markup)
