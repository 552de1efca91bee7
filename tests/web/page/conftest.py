"""The page in a real browser, and a user for it."""

import io
import shutil
import zipfile
from base64 import b64decode
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def device():
    return {"viewport": {"width": 1200, "height": 800}}


@pytest.fixture
def page(browser, client, device):
    """The page. A script error, a breach of its policy or an outside request fails the test."""
    faults, home = [], str(client.base_url)
    page = browser.new_context(**device).new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: home in sent.url or faults.append(sent.url))
    page.on("filechooser", lambda _: None)  # from the start, or a quick key press outruns it
    page.goto(home)
    yield page
    page.context.close()
    assert not faults


@dataclass
class User:
    page: Page
    pair: np.ndarray
    file: bytes  # of `pair`

    def choose(self, files=None):
        """Open files: (name, contents) pairs or a dict, by default the photo of two faces."""
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(".add:visible").click()
        files = files or {"two.png": self.file}
        pairs = files.items() if isinstance(files, dict) else files
        chooser.value.set_files([{"name": n, "mimeType": "", "buffer": data} for n, data in pairs])
        self.settle()

    def settle(self):
        """Wait until the page has no request left to make. `expect` would poll too seldom."""
        assert self.page.evaluate(
            """async () => {
                const idle = () => document.querySelector("#editor").ariaBusy === "false";
                const end = performance.now() + 60_000;
                while (!idle() && performance.now() < end) await new Promise(requestAnimationFrame);
                return idle();
            }"""
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()
        self.settle()

    def pick(self, *names):
        for name in names:
            self.page.get_by_role("radio", name=name).check()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def at(self, offset):
        """The point of the window at an offset from the middle of the stage."""
        box = self.page.locator("#stage").bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]) + offset

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*self.at(start))
        mouse.down()
        mouse.move(*self.at(end), steps=3)
        mouse.up()

    def on_screen(self):
        """The canvas's pixels, cut to the photo."""
        url = self.page.evaluate(
            """async () => {
                await new Promise(requestAnimationFrame);
                return document.querySelector("#stage canvas").toDataURL();
            }"""
        )
        image = Image.open(io.BytesIO(b64decode(url.partition(",")[2])))
        return np.asarray(image.crop(image.getbbox()))[..., :3].astype(int)

    def verdicts(self):
        return self.page.locator("#strip li:visible .verdict").all_inner_texts()

    def changed(self, data):
        """Which pixels of the photo of two faces a file has changed."""
        return (np.asarray(Image.open(io.BytesIO(data))) != self.pair).any(axis=2)

    def download(self):
        """Download the result, and return which pixels it changed."""
        with self.page.expect_download() as event:
            self.page.keyboard.press("d")
        return self.changed(event.value.path().read_bytes())

    def download_all(self):
        """The ZIP's files by name."""
        with self.page.expect_download() as event:
            self.click("Download all")
        with zipfile.ZipFile(event.value.path()) as made:
            return {name: made.read(name) for name in made.namelist()}


@pytest.fixture
def user(page, pair, stored):
    return User(page, pair, stored(pair))


@pytest.fixture(scope="session")
def tiny(stored):
    """Small files, by whether the stand-in method changes them: it cannot brighten black."""
    return {level > 0: stored(np.full((12, 12, 3), level, np.uint8)) for level in (0, 120)}
