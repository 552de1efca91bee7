"""The page in a real browser, used as a person would."""

import io
import re
import shutil
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser, client):
    """The page. A script error, a breach of its policy or an outside request fails the test."""
    faults, home = [], str(client.base_url)
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: home in sent.url or faults.append(sent.url))
    page.on("filechooser", lambda _: None)  # from the start, or a quick key press outruns it
    page.goto(home)
    yield page
    page.close()
    assert not faults


@pytest.fixture
def choose(page, pair, stored):
    """Open files in the page: names and contents, by default the photo of two faces."""

    def choose(files=None):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose photos").click()
        files = files or {"two.png": stored(pair)}
        chooser.value.set_files(
            [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        )
        settle(page)

    return choose


@pytest.fixture
def downloaded(page, pair, decoded):
    """Download the result, and return which of the photo's pixels it changed."""

    def download():
        with page.expect_download() as event:
            page.keyboard.press("d")
        return (decoded(event.value.path().read_bytes()) != pair).any(axis=2)

    return download


def settle(page):
    expect(page.locator("#editor")).to_have_attribute("aria-busy", "false")


def on_screen(page):
    """The canvas's pixels, cut to the photo."""
    url = page.evaluate(
        """async () => {
            await new Promise(requestAnimationFrame);
            return document.querySelector("#stage canvas").toDataURL();
        }"""
    )
    image = Image.open(io.BytesIO(b64decode(url.partition(",")[2])))
    return np.asarray(image.crop(image.getbbox()))[..., :3].astype(int)


def drag(page, start, end):
    """Drag between two points given as offsets from the middle of the stage."""
    box = page.locator("#stage").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    page.mouse.move(*(middle + start))
    page.mouse.down()
    page.mouse.move(*(middle + end), steps=3)
    page.mouse.up()


def test_the_divider_parts_the_photo_from_the_result_as_downloaded(page, choose, pair, decoded):
    choose()
    with page.expect_download() as event:
        page.get_by_role("button", name="Download", exact=True).click()
    result = decoded(event.value.path().read_bytes())
    assert event.value.suggested_filename == "two-unshaded.png"
    page.get_by_role("button", name="1:1").click()
    drag(page, (0, 50), (-200, 50))
    settle(page)
    assert (result != pair)[:, :200].any()
    assert np.array_equal(on_screen(page), np.hstack([pair[:, :200], result[:, 200:]]))


def test_zoomed_in_the_divider_can_be_dragged_over_a_face(page, choose, pair, stored):
    choose({"one.png": stored(pair[:, :400])})
    page.keyboard.press("1")
    settle(page)
    drag(page, (0, 0), (100, 0))
    expect(page.get_by_role("slider", name="Divider")).to_have_attribute("aria-valuenow", "75")
    expect(page.get_by_role("button", name="Face 1")).to_have_attribute("aria-pressed", "true")


def test_a_large_photo_is_shown_pixel_for_pixel_wherever_it_is_moved(page, choose, stored):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 2000, 3), np.uint8)
    choose({"noise.bmp": stored(noise, "bmp")})
    page.keyboard.press("1")
    drag(page, (-350, -250), (400, 300))
    settle(page)
    shown = on_screen(page)
    assert np.array_equal(shown, noise[: shown.shape[0], : shown.shape[1]])


def test_strength_acts_before_the_server_answers(page, choose, method):
    choose()
    page.get_by_label("Result").check()
    page.get_by_label("Strength").focus()
    settle(page)
    page.route("**/preview?*", lambda route: None)  # never answered
    brightness = []
    for strength in ("0", "0.5", "1", "1.5"):
        page.get_by_label("Strength").fill(strength)
        brightness.append(on_screen(page).mean())
    assert (np.diff(brightness) > 0.3).all() and len(method.calls) == 2


def test_a_task_shows_its_own_controls_and_sends_their_values(page, choose, method):
    choose()
    paper, soften = page.get_by_role("group", name="Paper"), page.get_by_label("Soften")
    expect(paper).to_be_hidden()
    page.get_by_role("radio", name="document").check()
    expect(soften).to_be_hidden()
    expect(page.get_by_role("button", name="Mark face")).to_be_hidden()
    paper.get_by_role("radio", name="white").check()
    settle(page)
    assert (method.calls[-1].task, method.calls[-1].paper) == ("document", "white")
    page.get_by_role("radio", name="scene").check()
    settle(page)
    assert (method.calls[-1].task, method.calls[-1].paper) == ("scene", "natural")


def test_soften_and_the_task_reach_the_method(page, choose, method):
    choose()
    page.get_by_label("Soften").fill("0.5")
    settle(page)
    assert method.calls[-1].soften == 0.5
    for task in ("tattoo", "watermark", "scene"):
        page.get_by_role("radio", name=task).check()
        settle(page)
        assert method.calls[-1].task == task
        expect(page.locator("#status")).to_be_hidden()


def test_a_face_clicked_off_is_left_alone_and_leaves_the_mask(page, choose, downloaded):
    choose()
    page.get_by_role("button", name="Face 1").click()
    changed = downloaded()
    assert changed[:, 400:].any() and not changed[:, :400].any()
    page.get_by_label("Mask").check()
    settle(page)
    left, right = np.array_split(on_screen(page)[..., 0], 2, axis=1)
    assert left.max() < 80 and right.max() > 120
    page.get_by_role("button", name="Face 2").click()
    assert not downloaded().any()


def test_the_brush_confines_the_change_and_can_be_undone(page, choose, downloaded):
    choose()
    page.get_by_role("radio", name="Scene").check()
    for key in "1b":
        page.keyboard.press(key)
    drag(page, (-300, -100), (300, -100))
    page.keyboard.press("e")
    drag(page, (0, -150), (0, 0))
    changed = downloaded()
    assert changed[90:110, 100:370].mean() > 0.9
    assert not (changed[:70].any() or changed[130:].any() or changed[:, 380:420].any())
    page.keyboard.press("z")
    assert downloaded()[90:110, 380:420].mean() > 0.9


def test_it_works_by_keyboard_alone(page, pair, stored, downloaded):
    def tab_to(control):
        for _ in range(40):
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
    tab_to(divider := page.get_by_role("slider", name="Divider"))
    for key in ("End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(divider).to_have_attribute("aria-valuenow", "95")
    for key in ["1", "b", "Space", *["Shift+ArrowLeft"] * 5, "Space"]:
        page.keyboard.press(key)
    changed = downloaded()
    assert changed[190:210, 170:230].any() and changed.sum() == changed[170:230, :400].sum()


def test_a_slow_job_shows_progress_and_can_be_cancelled(page, choose, method, eventually):
    choose()
    page.get_by_role("radio", name="Invert").check()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#message")).to_have_text("Cancelled.")
    eventually(lambda: not method.waiting)
    method.release.set()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("slider", name="Divider")).to_be_visible()


def test_without_a_face_it_offers_a_box_and_the_scene_task(page, choose, method, stored):
    choose({"wall.png": stored(np.full((400, 400, 3), 120, np.uint8))})
    expect(page.locator("#message")).to_contain_text("No face")
    for key in "1f":
        page.keyboard.press(key)
    drag(page, (-100, -100), (100, 120))
    expect(page.get_by_role("button", name="Face 1")).to_be_visible()
    assert np.allclose(method.calls[-1].box, (100, 100, 200, 220), atol=1)
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Treat as a scene").click()
    settle(page)
    assert method.calls[-1].task == "scene"


def test_a_bad_file_is_explained_and_the_rest_download(page, choose, pair, stored, client):
    markup, saved = "<img src=x onerror=alert(1)>.png", []
    choose({markup: b"words", "a.png": stored(pair), "b é.jpg": stored(pair, "jpeg")})
    expect(page.locator("#message")).to_contain_text("not a picture")
    expect(page.locator("#name")).to_have_text(markup)
    page.on("download", lambda event: saved.append(event.suggested_filename))
    with page.expect_download(lambda event: event.suggested_filename.startswith("b")):
        page.get_by_role("button", name="Download all").click()
    settle(page)
    assert saved == ["a-unshaded.png", "b é-unshaded.jpg"]
    assert client.get("/api/info").json()["open_photos"] == 0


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


def test_the_server_holds_a_photo_only_while_the_page_does(page, choose, client, eventually):
    def held():
        return client.get("/api/info").json()["open_photos"]

    for leave in (page.get_by_role("button", name="Close two.png").click, page.reload):
        choose()
        assert held() == 1
        leave()
        eventually(lambda: held() == 0)


def test_a_photo_that_the_server_forgot_is_sent_again(page, choose, client, downloaded):
    with page.expect_response("**/api/photos?*") as opened:
        choose()
    assert client.delete(f"/api/photos/{opened.value.json()['id']}").is_success
    assert downloaded().any()


def test_a_server_that_is_gone_is_reported_and_tried_again(page, choose):
    page.route("**/api/photos?*", lambda route: route.abort(), times=1)
    choose()
    expect(page.locator("#message")).to_contain_text("does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("button", name="Face 1")).to_be_visible()


def test_a_photo_that_download_all_had_to_skip_stays_marked(page, choose, pair, stored):
    choose({"two.png": stored(pair), "wall.png": stored(pair[:30, :30])})
    page.get_by_role("button", name="Download all").click()
    settle(page)
    badges = [item.get_attribute("data-badge") for item in page.locator("#strip li").all()]
    assert badges == ["✓", "!"]


def test_it_says_so_when_there_is_nothing_to_remove(page, choose, stored):
    choose({"black.png": stored(np.zeros((64, 64, 3), np.uint8))})
    page.get_by_role("radio", name="Scene").check()
    expect(page.locator("#message")).to_contain_text("nothing to remove")


def test_a_mark_away_from_the_faces_can_be_brushed(page, choose, pair, stored):
    choose({"tall.png": stored(np.pad(pair, ((0, 800), (0, 0), (0, 0)), "edge"))})
    page.get_by_role("radio", name="Tattoo").check()
    page.keyboard.press("b")
    drag(page, (-20, 230), (20, 230))
    settle(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("slider", name="Divider")).to_be_visible()
    expect(page.get_by_role("button", name="Face 1")).to_have_count(0)


def test_two_fingers_zoom(page, choose):
    choose()
    page.keyboard.press("1")
    touch = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 40), ("touchMove", 80), ("touchMove", 120)):
        points = [{"x": 430 + side * spread, "y": 200} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.get_by_label("Zoom level")).to_have_text("300%")


def test_a_file_that_has_gone_is_not_blamed_on_the_server(page, pair, stored, tmp_path):
    paths = [tmp_path / name for name in ("a.png", "b.png")]
    for path in paths:
        path.write_bytes(stored(pair[:8]))
    page.set_input_files("#picker", paths)
    settle(page)
    paths[1].unlink()
    page.get_by_role("button", name="b.png", exact=True).click()
    expect(page.locator("#message")).to_contain_text("has moved")


def test_it_fits_a_phone(page, choose, pair, stored):
    page.set_viewport_size({"width": 340, "height": 700})
    choose({"a very long name " * 9 + ".png": stored(pair)})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    with page.expect_download():
        page.get_by_role("button", name="Download", exact=True).click()
    expect(page.locator("#stage")).to_be_in_viewport(ratio=0.99)
