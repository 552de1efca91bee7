import hashlib
import zipfile

import pytest

from unshade import models
from unshade.errors import ModelError

CONTENT = b"weights" * 100


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index in a folder, with the one wheel that the model 'toy' comes from."""
    monkeypatch.setenv("UNSHADE_MODELS", str(tmp_path / "store"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    hashes = {"toy/w.bin": hashlib.sha256(CONTENT).hexdigest()}
    toy = models.Model("", 1, "", models.Wheel("toy==1"), hashes)
    monkeypatch.setitem(models.MODELS, "toy", toy)

    def publish(content):
        path = tmp_path / "toy-1-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("toy/w.bin", content)
            wheel.writestr(
                "toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1"
            )
            wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        return path

    return publish


def test_a_fetched_model_works_offline_until_it_is_damaged(index):
    wheel = index(CONTENT)
    models.fetch("toy")
    wheel.unlink()
    path = models.fetch("toy") / "w.bin"
    assert path.read_bytes() == CONTENT
    path.write_bytes(CONTENT[:-1])
    with pytest.raises(ModelError, match="damaged"):
        models.fetch("toy")


def test_a_corrupt_download_leaves_nothing_behind(index):
    index(CONTENT[:50])
    with pytest.raises(ModelError, match="cut or corrupt"):
        models.fetch("toy")
    assert list(models.folder().iterdir()) == []


def test_an_unreachable_model_says_how_to_work_offline(index):
    with pytest.raises(ModelError, match="UNSHADE_MODELS"):
        models.fetch("toy")
