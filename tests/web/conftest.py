"""A real server on a free port. A stand-in method makes the results known and the work pausable."""

import io
import threading
import time
import zlib
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from PIL import Image

from unshade.api import estimating
from unshade.faces import find_faces
from unshade.render.correction import relight
from unshade.render.view import affine, view
from unshade.tasks import subjects
from unshade.tasks.auto import AutoMethod
from unshade.tasks.options import Options
from unshade.tasks.subjects import Subject, correct_each
from unshade.web.app import create_app
from unshade.web.limits import Limits
from unshade.web.server import Server, address, listen

_FACES = {}  # by photo: the search would be most of these tests' time


@dataclass
class _Auto(AutoMethod):
    each: object
    wall: bool

    def correct_all(self, photo, faces, mask, options, progress):
        people = [Subject(mask, face, number) for number, face in enumerate(faces, 1)]
        portrait = Options("portrait", soften=options.soften)
        found = correct_each(self.each, photo, people, faces, portrait, progress)
        frame = [Subject(mask)] if self.wall or not faces else []
        return found + correct_each(self.each, photo, frame, [], Options("scene"), progress)


@dataclass
class Brighten:
    """Brightens a face's crop, or the whole photo. As `invert`, it waits for `release` halfway.

    As `auto`, it brightens the faces, and the whole photo if there is none or `wall` is set.
    """

    release: threading.Event = field(default_factory=threading.Event)
    waiting: int = 0
    calls: list = field(default_factory=list)
    wall: bool = False
    overlooked: int | None = None  # the index of a face that the search does not find

    def load(self, options):
        def correct(photo, face, *, mask, options, progress):
            self.calls.append(options)
            if options.method == "invert":
                self._pause(progress)
            whole = affine(np.array(photo.pixels.shape[1::-1]) / 64)
            seen = view(photo, face.alignment(64, 0.7) if face else whole, (64, 64))
            return relight(seen, seen.pixels * (1.3 + options.soften / 2))

        each = SimpleNamespace(correct=correct)
        return _Auto(each, self.wall) if options.row.chooses_from else each

    def find_faces(self, photo):
        key = photo.pixels.shape, zlib.crc32(np.ascontiguousarray(photo.pixels))
        if key not in _FACES:
            _FACES[key] = find_faces(photo)
        return [face for index, face in enumerate(_FACES[key]) if index != self.overlooked]

    def _pause(self, progress):
        self.waiting += 1
        try:
            while not self.release.wait(0.01):
                progress("fitting", 0.5)
        finally:
            self.waiting -= 1


@pytest.fixture
def method(monkeypatch):
    stand_in = Brighten()
    monkeypatch.setattr(estimating, "load", stand_in.load)
    monkeypatch.setattr(subjects, "find_faces", stand_in.find_faces)
    yield stand_in
    stand_in.release.set()


@pytest.fixture
def serve():
    """Start a server with the given limits, and return a client for it."""
    with ExitStack() as stack:

        def start(**limits):
            listener = stack.enter_context(listen(0))
            running = Server(create_app(Limits(**limits)))
            thread = threading.Thread(target=running.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, running, "should_exit", True)
            client = httpx.Client(base_url=address(listener), timeout=60, trust_env=False)
            client.server = running
            return stack.enter_context(client)

        yield start


@pytest.fixture
def client(serve, method):
    return serve()


@pytest.fixture
def opened(pair, stored):
    """Open the photo of two faces on a server, and return its path."""
    photo = stored(pair)

    def open_on(client, name=""):
        status = client.post("/api/photos", params={"name": name}, content=photo).json()
        return f"/api/photos/{status['id']}"

    return open_on


@pytest.fixture(scope="session")
def eventually():
    def wait_for(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)

    return wait_for


@pytest.fixture(scope="session")
def stored():
    """An array or a Pillow image as a file's bytes."""

    def store(picture, format="png", **settings):
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        image.save(file := io.BytesIO(), format, **settings)
        return file.getvalue()

    return store


@pytest.fixture(scope="session")
def decoded():
    """A file's pixels, as integers that can be subtracted."""
    return lambda data: np.asarray(Image.open(io.BytesIO(data))).astype(int)


@pytest.fixture(scope="session")
def pair(samples):
    """Two faces side by side, 800 x 400."""
    one = np.asarray(Image.open(samples / "portrait-clean.jpg").resize((400, 400)))
    return np.hstack([one, one])
