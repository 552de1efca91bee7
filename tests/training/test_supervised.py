import dataclasses
import zipfile

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import unshade
from unshade.cli.commands import app
from unshade.errors import ModelError, UnshadeError
from unshade.network_file import shipped
from unshade.training import checkpoint, supervised
from unshade.training.export import load_corrector
from unshade.training.pack import Pack
from unshade.training.recipes import RECIPES


@pytest.fixture(autouse=True)
def small_crops(monkeypatch):
    for name, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, name, dataclasses.replace(recipe, crop=64))


def trainer(pack_file, folder, **settings):
    settings = supervised.Settings(**{"batch": 4, "variety": 12} | settings)
    return supervised.Trainer("scene-synthetic", Pack([pack_file]), folder, settings)


def test_training_lowers_the_error(pack_file, tmp_path, monkeypatch):
    monkeypatch.setattr(supervised, "_WARM_UP", 5)
    run = trainer(pack_file, tmp_path, steps=30)
    batch = run._batch(1)
    run._batch = lambda step: batch
    network = run.run(lambda done: None).train()
    result = network(batch.photo, batch.hint).clean
    assert (result - batch.clean).abs().mean() < 0.6 * (batch.photo - batch.clean).abs().mean()


def test_an_interrupted_run_ends_as_an_unbroken_one(pack_file, tmp_path, monkeypatch):
    whole = trainer(pack_file, tmp_path / "whole", steps=3).run(lambda done: None)

    def interrupt(done):
        if done > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(supervised, "_SAVE_EVERY", 0)
    with pytest.raises(KeyboardInterrupt):
        trainer(pack_file, tmp_path / "cut", steps=3).run(interrupt)
    resumed = trainer(pack_file, tmp_path / "cut", steps=3)
    assert resumed.step == 2
    torch.testing.assert_close(resumed.run(lambda done: None).state_dict(), whole.state_dict())


def test_the_command_goes_on_from_the_shipped_network(pack_file, samples, tmp_path):
    arguments = ["train", "portrait", str(pack_file), "-o", str(tmp_path), "--start", "shipped"]
    done = CliRunner().invoke(app, [*arguments, "--steps=1", "--batch=2", "--variety=6"])
    assert done.exit_code == 0, done.output
    assert {"curves.png", "samples.jpg"} < {path.name for path in tmp_path.iterdir()}
    photo = unshade.read(samples / "portrait.jpg").pixels
    ours, theirs = unshade.portrait(photo), unshade.portrait(photo, model=tmp_path / "model.onnx")
    assert np.abs(theirs - ours.astype(int)).mean() < 0.3 * np.abs(photo - ours.astype(int)).mean()


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_each_shipped_network_loads_back_for_its_recipe(recipe):
    network, card = load_corrector(shipped(recipe.tasks[0]))
    assert (network.shape, card.tasks, card.size) == (recipe.shape, list(recipe.tasks), recipe.size)


def test_files_from_a_newer_release_are_refused(tmp_path):
    torch.save({"format": checkpoint.FORMAT + 1, "kind": "portrait"}, tmp_path / "new.pt")
    with pytest.raises(ModelError, match="newer"):
        checkpoint.load(tmp_path / "new.pt", "portrait")
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        archive.comment = b"unshade-pack 99"
    with pytest.raises(UnshadeError, match="newer"):
        Pack([tmp_path / "new.zip"])
