import hashlib

import pytest
from typer.testing import CliRunner

from unshade.cli.commands import app
from unshade.models import downloads


class Local:
    def download(self, files, into):
        (into / "weights").write_bytes(b"1")


@pytest.fixture(autouse=True)
def one_model(monkeypatch, tmp_path):
    model = downloads.Model(
        "Testing", 7, "MIT", Local(), {"weights": hashlib.sha256(b"1").hexdigest()}
    )
    monkeypatch.setattr(downloads, "MODELS", {"tiny": model})
    monkeypatch.setenv("UNSHADE_MODELS", str(tmp_path / "usual"))


def test_listing_gives_size_and_licence_and_fetches_nothing(tmp_path):
    words = CliRunner().invoke(app, ["models"]).stdout.split()
    assert {"tiny", "7", "MIT", "no"} <= set(words)
    assert not list(tmp_path.iterdir())


def test_fetching_fills_the_chosen_folder(tmp_path):
    shown = CliRunner().invoke(app, ["models", "--fetch", "--folder", str(tmp_path / "chosen")])
    assert "yes" in shown.stdout.split()
    assert (tmp_path / "chosen/tiny/weights").read_bytes() == b"1"
