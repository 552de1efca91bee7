import dataclasses
import zipfile

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import unshade
from unshade.cli.commands import app
from unshade.errors import ModelError, OptionError, UnshadeError
from unshade.tasks.table import TASKS
from unshade.training import checkpoint, supervised
from unshade.training.export import export, load_corrector
from unshade.training.length import Length
from unshade.training.loop import Run
from unshade.training.network import Shape
from unshade.training.pack import Pack
from unshade.training.recipes import RECIPES
from unshade.training.saved import SavedRun, StartingModel
from unshade.training.synthesis.batch_random import BatchRandom


@pytest.fixture(autouse=True)
def small_crops(monkeypatch):
    monkeypatch.setattr(supervised, "_CALIBRATION", 2)
    for name, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, name, dataclasses.replace(recipe, crops=(64,)))


def open_run(pack_file, folder):
    name, pack = "scene-synthetic", Pack([pack_file])
    settings = supervised.SupervisedSettings(batch=4, variety=12)
    network = supervised.starting_network(name, pack, None, 0)
    objective = supervised.SupervisedObjective(name, pack, settings, network, "cpu")
    objective.export = lambda *_: None  # slow, and tested through the command
    return Run(SavedRun(folder, name, objective.files, []), objective)


def test_training_lowers_the_error(pack_file, tmp_path):
    run = open_run(pack_file, tmp_path)
    torch.manual_seed(0)
    batch = run.objective.training(BatchRandom(4, 64, torch.device("cpu")))
    run.objective.training, run.objective.warm_up = lambda random: batch, 5
    list(run.train(Length(steps=40)))
    result = run.averaged(batch.photo, batch.hint).clean
    assert (result - batch.clean).abs().mean() < 0.6 * (batch.photo - batch.clean).abs().mean()


def test_an_interrupted_run_ends_as_an_unbroken_one(pack_file, tmp_path):
    whole = open_run(pack_file, tmp_path / "whole")
    list(whole.train(Length(steps=3)))
    next(open_run(pack_file, tmp_path / "cut").train(Length(steps=3, report_every=0)))
    resumed = open_run(pack_file, tmp_path / "cut")
    assert [progress.step for progress in resumed.train(Length(steps=3))] == [2, 3]
    torch.testing.assert_close(resumed.averaged.state_dict(), whole.averaged.state_dict())


def test_a_resumed_run_keeps_its_settings_and_may_be_lengthened(pack_file, tmp_path, monkeypatch):
    monkeypatch.setattr(supervised.SupervisedObjective, "export", lambda *_: None)

    def train(options):
        words = ["train", "marks", str(pack_file), "-o", str(tmp_path), *options.split()]
        CliRunner().invoke(app, words, catch_exceptions=False)
        return checkpoint.load(tmp_path, "marks")

    first = train("--steps 1 --batch 2 --variety 12 --rate 0.0001")
    assert train("")["step"] == 1
    longer = train("--steps 2 --batch 2")
    assert (longer["step"], longer["settings"]) == (2, first["settings"])
    with pytest.raises(OptionError, match="differs in: rate"):
        train("--steps 3 --rate 0.001")


def test_the_command_goes_on_from_the_shipped_network(pack_file, samples, tmp_path):
    arguments = ["train", "portrait", str(pack_file), "-o", str(tmp_path), "--start", "shipped"]
    done = CliRunner().invoke(app, [*arguments, "--steps=1", "--batch=2", "--variety=6"])
    assert done.exit_code == 0, done.output
    assert {"curves.png", "samples.jpg"} < {path.name for path in tmp_path.iterdir()}
    photo = unshade.read(samples / "portrait.jpg").pixels
    ours, theirs = unshade.portrait(photo), unshade.portrait(photo, model=tmp_path / "model.onnx")
    assert np.abs(theirs - ours.astype(int)).mean() < 0.3 * np.abs(photo - ours.astype(int)).mean()


def test_several_starting_models_are_averaged_and_the_first_keeps_its_outputs(tmp_path):
    shipped = load_corrector(TASKS["portrait"].weights)[0]
    other = shipped.with_outputs_of(Shape())
    other.head.bias.data += 1
    export(other, tmp_path / "other.onnx", tasks=["portrait"], size=256)
    mean = StartingModel(["shipped", str(tmp_path / "other.onnx")], "portrait").network
    torch.testing.assert_close(mean.head.bias, shipped.head.bias + 0.5)
    torch.testing.assert_close(mean.scorer.state_dict(), shipped.scorer.state_dict())


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_each_shipped_network_loads_back_for_its_recipe(recipe):
    network, card = load_corrector(TASKS[recipe.tasks[0]].weights)
    assert (network.shape, card.tasks, card.size) == (recipe.shape, list(recipe.tasks), recipe.size)


def test_files_from_a_newer_release_are_refused(tmp_path):
    torch.save({"format": checkpoint.FORMAT + 1, "kind": "portrait"}, tmp_path / checkpoint.NAME)
    with pytest.raises(ModelError, match="newer"):
        checkpoint.load(tmp_path, "portrait")
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        archive.comment = b"unshade-pack 99"
    with pytest.raises(UnshadeError, match="newer"):
        Pack([tmp_path / "new.zip"])
