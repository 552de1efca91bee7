"""The main path in Firefox. Playwright drives only its own build, so this speaks Marionette."""

import json
import os
import shutil
import socket
import subprocess
import zipfile
from base64 import b64decode

import numpy as np
import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")


class Marionette:
    """Firefox's own remote protocol: WebDriver's commands, each sent as `length:JSON`."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))

    def find(self, selector):
        (id,) = self.send("FindElement", using="css selector", value=selector).values()
        return id

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def drag(self, start, end):
        """Between two offsets from the middle of the stage."""
        stage = self.send("FindElement", using="css selector", value="#stage")
        there = [{"type": "pointerMove", "origin": stage, "x": x, "y": y} for x, y in (start, end)]
        down, up = ({"type": type, "button": 0} for type in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [there[0], down, there[1], up]}
        self.send("PerformActions", actions=[mouse])


@pytest.fixture
def firefox(client, tmp_path, eventually):
    """Firefox at the page. It downloads to the test's folder."""
    (profile := tmp_path / "profile").mkdir()
    settings = {
        "marionette.port": 0,
        "network.dns.disabled": True,  # with no proxy either, it cannot call home
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    command += ["--width", "1280", "--height", "900"]
    with subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}) as process:
        try:
            port = profile / "MarionetteActivePort"
            eventually(lambda: port.exists() and port.read_text(), seconds=90)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 90) as connection:
                browser = Marionette(connection)
                browser.send("Navigate", url=str(client.base_url))
                yield browser
        finally:
            process.terminate()


def test_photos_are_opened_compared_edited_and_downloaded(
    firefox, tmp_path, eventually, pair, stored, decoded, tiny
):
    def settle():
        eventually(
            lambda: firefox.evaluate("document.querySelector('#editor').ariaBusy") == "false"
        )

    def text(selector):
        return firefox.send("GetElementText", id=firefox.find(selector))

    def downloaded(name):
        path = tmp_path / name
        eventually(
            lambda: path.exists() and path.stat().st_size and not any(tmp_path.glob("*.part"))
        )
        return path

    files = {tmp_path / "two.png": stored(pair), tmp_path / "black.png": tiny[False]}
    for path, data in files.items():
        path.write_bytes(data)
    eventually(lambda: firefox.evaluate("document.querySelector('#tasks label') !== null"))
    firefox.send("ElementSendKeys", id=firefox.find("#picker"), text="\n".join(map(str, files)))
    settle()
    assert text("#outcome") == "Found a shadow on a face. Applied Portrait."
    assert text("#strip").split()[-2:] == ["Changed", "Unchanged"]

    for control in ("[aria-label='Face 1']", "#actual", "[data-tool=brush]"):
        firefox.click(control)
    firefox.drag((-300, 0), (300, 0))
    firefox.click("#download")
    result = downloaded("two-unshaded.png").read_bytes()
    changed = (decoded(result) != pair).any(axis=2)
    assert 0 < changed.sum() == changed[170:230, 400:].sum()

    firefox.click("[data-tool=brush]")
    firefox.drag((0, 100), (200, 100))
    settle()
    canvas = firefox.send("TakeScreenshot", id=firefox.find("#stage canvas"), full=False)
    shown = decoded(b64decode(canvas))[..., :3]
    top, left = (np.subtract(shown.shape[:2], pair.shape[:2]) + 1) // 2
    row = shown[top + 200, left : left + 800]
    assert np.array_equal(row[400:595], pair[200, 400:595]) and changed[200, 605:].any()
    assert np.array_equal(row[605:], decoded(result)[200, 605:])

    firefox.click("#download-all")
    with zipfile.ZipFile(downloaded("unshaded.zip")) as made:
        assert [made.read(name) for name in made.namelist()] == [result, tiny[False]]
    settle()
    assert text("#headline") == "The ZIP has 2 of 2 photos: 1 changed, 1 unchanged."
