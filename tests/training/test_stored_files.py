"""Files that release 0.1.0 wrote, by its own code from the repository's history, open whole."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageFont
from typer.testing import CliRunner

import unshade
from unshade.cli.commands import app
from unshade.evaluation import metrics
from unshade.training import checkpoint
from unshade.training.cycle.objective import CycleObjective
from unshade.training.pack import Pack
from unshade.training.supervised import SupervisedObjective

RELEASE = "b465df6"
OLD_COMMANDS = """
import shlex, sys
from unshade.training import export
export.export = lambda *_, **__: None  # slow, and the release's own models are tested
from unshade.cli import app
for command in sys.argv[1:]:
    app(shlex.split(command), standalone_mode=False)
"""
PAIRS = "pairs/shadow pairs/free --device cpu --batch 1"


@pytest.fixture(scope="module")
def old(samples, tmp_path_factory):
    """A folder with the release's source, and with what its commands wrote."""
    root, folder = Path(__file__).parents[2], tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=root, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")
    for name, sample in (("shadow", "portrait.jpg"), ("free", "portrait-truth.jpg")):
        (folder / "pairs" / name).mkdir(parents=True)
        Image.open(samples / sample).save(folder / "pairs" / name / "a.png")
    (folder / "font.ttf").write_bytes(ImageFont.load_default(20).path.getvalue())
    commands = [
        "train pack pack.zip --faces pairs/free --backdrops pairs/free --font font.ttf",
        "train portrait pack.zip -o portrait --start shipped --steps 1 --batch 2 --variety 6",
        f"train scene {PAIRS} -o cycle --steps 1 --size 64 --seed 4",
        f"train scene {PAIRS} -o tuned --steps 1 --start shipped",
        "portrait pairs/shadow/a.png -o result.png --layers layers",
    ]
    subprocess.run(
        [sys.executable, "-c", OLD_COMMANDS, *commands],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder / "src")},
        check=True,
    )
    return folder


@pytest.fixture
def train(old, monkeypatch):
    monkeypatch.chdir(old)
    for objective in (SupervisedObjective, CycleObjective):
        monkeypatch.setattr(objective, "export", lambda *_: None)
    return lambda words: CliRunner().invoke(app, f"train {words}", catch_exceptions=False).output


@pytest.mark.parametrize("options", [{}, {"soften": 0.3}])
def test_its_model_still_corrects(old, options):
    shadowed, clean = (np.array(Image.open(old / f"pairs/{x}/a.png")) for x in ("shadow", "free"))
    result = unshade.portrait(shadowed, model=old / "src/unshade/weights/portrait.onnx", **options)
    assert metrics.psnr(result, clean) > metrics.psnr(shadowed, clean) + 8


@pytest.mark.parametrize("name", ["portrait", "marks", "scene-synthetic"])
def test_its_pack_trains(old, train, name):
    assert not Pack([old / "pack.zip"]).names("faces", ".bare.webp", required=False)
    train(f"{name} pack.zip -o new-{name} --steps 1 --batch 6 --variety 12")
    assert checkpoint.load(old / f"new-{name}", name)["history"][-1]["absolute"] > 0


@pytest.mark.parametrize(
    ("folder", "kind", "command"),
    [
        ("portrait", "portrait", "portrait pack.zip"),
        ("cycle", "cycle", f"scene {PAIRS}"),
        ("tuned", "cycle", f"scene {PAIRS} --start shipped"),
    ],
)
def test_its_checkpoint_resumes_with_its_settings_and_weights(old, train, folder, kind, command):
    assert torch.load(old / folder / checkpoint.NAME)["format"] == 1
    before = checkpoint.load(old / folder, kind)
    assert "Resuming after step 1" in train(f"{command} -o {folder} --steps 2")
    after = checkpoint.load(old / folder, kind)
    assert (after["step"], after["settings"]) == (2, before["settings"])
    moved = (after["averaged"]["up8.below.weight"] - before["averaged"]["up8.below.weight"]).abs()
    assert 0 < moved.max() < 1e-3


def test_its_layers_have_todays_names_and_version_and_serve_as_a_mask(old, tmp_path):
    photo = shutil.copy(old / "pairs/shadow/a.png", tmp_path)
    found = unshade.estimate(photo, unshade.Options("portrait"), mask=old / "layers/a-mask.png")
    assert found.mask().any()
    for path in found.save_layers(tmp_path / "layers", "a"):
        assert Image.open(old / "layers" / path.name).text == Image.open(path).text
