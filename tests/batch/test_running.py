import json
import os
import signal
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from unshade import batch
from unshade.photo import read
from unshade.tasks.options import Options


@pytest.fixture
def run(model):
    def outcomes(output="out", **settings):
        jobs = batch.plan([Path("in")], output)
        return list(batch.run(jobs, batch.BatchSettings(Options("scene", model=model), **settings)))

    return outcomes


def test_a_bad_file_is_named_and_the_rest_go_on(photos, start):
    photos(["a.jpg", "sub/[red]é 1.PNG"])
    Path("in/cut\x1b[2J.jpg").write_bytes(Path("in/a.jpg").read_bytes()[:900])
    process = start("in", "gone.jpg", "-o", "out", "--report", "report.json", "--layers", "layers")
    shown, errors = process.communicate()

    assert process.returncode == 1
    assert errors.splitlines() == [
        "Failed: gone.jpg: no such file or folder",
        r"Failed: in/cut\x1b[2J.jpg: the JPEG file is cut short",
    ]
    assert "out/sub/[red]é 1.PNG" in shown
    for name in ("a.jpg", "sub/[red]é 1.PNG"):
        assert read(Path("out", name)).pixels[:, :16].mean() > 100
    assert Path("layers/sub/[red]é 1-mask.png").is_file()
    counts = json.loads(Path("report.json").read_text())["counts"]
    assert counts == {"done": 2, "unchanged": 0, "kept": 0, "failed": 2}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--strength", "9"],
        ["--format", "psd"],
        ["-o", "in/a.png"],
        ["--report", "in/a.png"],
        ["--nope"],
    ],
)
def test_wrong_usage_exits_with_2(photos, start, arguments):
    photos(["a.png"])
    before = Path("in/a.png").read_bytes()
    process = start("in/a.png", "--overwrite", *arguments)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 2
    assert [path.read_bytes() for path in Path("in").iterdir()] == [before]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_batch_leaves_whole_files_and_a_rerun_continues(photos, start, run, stop):
    photos([f"{index}.bmp" for index in range(60)], side=400)
    process = start("in", "-o", "out")
    process.stdout.readline()
    for _ in range(3):
        process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]

    finished = list(Path("out").glob("*.bmp"))
    assert stop == signal.SIGKILL or not list(Path("out").glob("*.part"))
    assert 0 < len(finished) < 60
    assert all(read(path).pixels.shape == (400, 400, 3) for path in finished)
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    (abandoned := Path("out/.unshade-0.part")).touch()
    os.utime(abandoned, (0, 0))
    statuses = [outcome.status for outcome in run()]
    assert statuses == ["kept"] * len(finished) + ["done"] * (60 - len(finished))
    assert not abandoned.exists()


def test_photos_overlap_but_few_are_held_at_once(photos, run, monkeypatch):
    photos([f"{index}.png" for index in range(40)])
    held, counts, second = weakref.WeakSet(), [], threading.Event()

    def watched(path):
        held.add(photo := read(path))
        counts.append(len(held))
        if len(held) > 1:
            second.set()
        second.wait(10)
        return photo

    monkeypatch.setattr("unshade.batch.jobs.read", watched)
    assert {outcome.status for outcome in run()} == {"done"}
    assert 2 <= max(counts) <= 8


def test_a_read_only_folder_is_named(photos, run, monkeypatch):
    photos(["a.png"])
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    assert run()[0].error == "cannot write out/a.png: the folder is read-only"


def test_a_mask_fails_only_the_photos_of_another_size(photos, run):
    photos(["a.png"])
    Image.new("RGB", (9, 9)).save("in/b.png")
    errors = {o.job.source.name: o.error for o in run(mask=np.full((64, 64), 255, np.uint8))}
    assert errors["a.png"] is None
    assert "the mask is 64x64" in errors["b.png"]
