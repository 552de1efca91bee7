import functools
import signal
import subprocess
import sys

import numpy as np
import onnx
import pytest
from PIL import Image

from unshade.models.network_file import KEY, Card


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A scene network that lifts whatever is dark, so results do not depend on training."""
    network = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        lift (float[1, 3, H, W] photo, float[1, C, H, W] hint) => (float[1, 3, H, W] clean)
        <float floor = {0.5}> { clean = Max(photo, floor) }
    """)
    onnx.helper.set_model_props(network, {KEY: Card(["scene"], 64).dump()})
    path = tmp_path_factory.mktemp("model") / "lift.onnx"
    onnx.save(network, path)
    return path


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Fills the folder "in", below the working folder, with photos that have a dark half."""
    monkeypatch.chdir(tmp_path)

    def fill(names, side=64):
        for index, name in enumerate(names):
            pixels = np.random.default_rng(index).integers(170, 200, (side, side, 3), np.uint8)
            pixels[:, : side // 2] //= 3
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path)

    return fill


@pytest.fixture
def start(model):
    """Starts `unshade scene` as a user would."""
    started = []

    def launch(*arguments):
        command = [sys.executable, "-m", "unshade", "scene", "--model", model, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A test run in a shell's background would pass on its deafness to Ctrl-C.
        hear = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen(command, text=True, preexec_fn=hear, **pipes))
        return started[-1]

    yield launch
    for process in started:
        process.terminate()
        process.communicate()
