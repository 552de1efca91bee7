import pytest
from typer.testing import CliRunner

from unshade.cli.commands import app
from unshade.errors import OptionError, OutputError
from unshade.training import checkpoint
from unshade.training.cycle.layouts import DataError
from unshade.training.cycle.objective import CycleObjective


@pytest.fixture
def train(samples, tmp_path):
    """Runs the command on one pair, in two plain folders."""
    for name in ("dark", "lit"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.jpg").write_bytes((samples / "astronaut.jpg").read_bytes())

    def run(options=""):
        paths = [str(tmp_path / "dark"), str(tmp_path / "lit"), "-o", str(tmp_path / "run")]
        words = ["train", "scene", *paths, "--device", "cpu", *options.split()]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return run


def test_the_options_reach_the_run_and_a_rerun_goes_on(train, tmp_path, monkeypatch):
    monkeypatch.setattr(CycleObjective, "export", lambda *_: None)  # slow, and tested elsewhere
    weights = {f"gamma{n}": n for n in range(1, 6)} | {"beta1": 6, "beta2": 7, "identity": 0}
    options = " ".join(f"--{name} {value}" for name, value in weights.items())
    options += " --size 64 --batch 1 --masks median --no-augment --seed 3"
    (tmp_path / "dark/a.jpg").chmod(0o600)
    train(f"{options} --steps 1")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("run/[!.]*")} == {0o600}
    assert "Resuming after step 1" in train("--steps 2").output
    with pytest.raises(OptionError, match="differs in: batch"):
        train("--steps 3 --batch 2")
    with pytest.raises(OptionError, match="differs in: start"):
        train("--steps 3 --start shipped")
    state = checkpoint.load(tmp_path / "run", CycleObjective.kind)
    expected = {"weights": weights, "size": 64, "mask": "median", "augment": False, "seed": 3}
    assert state["step"] == 2 and {key: state["settings"][key] for key in expected} == expected


def test_a_missing_partner_stops_the_run_before_it_writes(train, tmp_path):
    (tmp_path / "lit/a.jpg").rename(tmp_path / "lit/b.jpg")
    with pytest.raises(DataError, match=r"(?s)--unpaired.*a\.jpg.*b\.jpg"):
        train()
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "options",
    ["--unpaired --beta1 1", "--gamma2 -1", "--minutes 0", "--start shipped --preset paper"],
)
def test_options_that_cannot_work_are_refused(train, options):
    with pytest.raises(OptionError):
        train(options)


@pytest.mark.parametrize("name", ["history.json", "curves.png", "cycle.jpg", "adder.onnx"])
def test_a_users_file_in_the_runs_folder_stops_the_run(train, tmp_path, name):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_bytes(b"mine")
    with pytest.raises(OutputError, match=name):
        train("--steps 1")
    assert [path.read_bytes() for path in (tmp_path / "run").iterdir()] == [b"mine"]
