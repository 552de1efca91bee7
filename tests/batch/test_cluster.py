import json
import shutil
import socket
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from unshade.batch import BatchSettings
from unshade.batch.cluster import _check, connect, joined
from unshade.errors import MissingExtraError
from unshade.models.network_file import shipped
from unshade.tasks.options import Options


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


def verdicts(report):
    photos = json.loads(Path(report).read_text())["photos"]
    return [(photo["score"], photo["tasks"]) for photo in photos]


def busy_worker(command):
    """A worker of the command's own cluster that is in the middle of a photo."""
    while command.poll() is None:
        for child in psutil.Process(command.pid).children(recursive=True):
            with suppress(psutil.Error):
                if " ".join(child.cmdline()).startswith("ray::_correct"):
                    return child
    pytest.fail("the batch ended before a worker was seen at work")


def test_ray_gives_the_same_results_though_a_worker_is_killed(photos, start):
    photos([f"{index % 2}/{index}.{('jpg', 'png')[index % 2]}" for index in range(12)], side=600)
    Path("in/empty.jpg").touch()
    Path("in/0/0.jpg").chmod(0o600)
    start("in", "-o", "here/results", "--layers", "here/layers", "--report", "h").communicate()

    on_ray = "--ray", "local", "--report", "r"
    command = start("in", "-o", "ray/results", "--layers", "ray/layers", *on_ray)
    busy_worker(command).kill()
    errors = command.communicate(timeout=300)[1]

    failures = [line for line in errors.splitlines() if line.startswith("Failed")]
    assert (command.returncode, failures) == (1, ["Failed: in/empty.jpg: the file is empty"])
    assert len(files("ray/results")) == 12
    assert files("ray") == files("here")
    assert verdicts("r") == verdicts("h")
    assert [tasks for _, tasks in verdicts("r")] == [["scene"]] * 12 + [[]]
    assert {path.stat().st_mode & 0o777 for path in Path("ray").glob("*/0/0*")} == {0o600}
    again = start("in", "-o", "ray/results", "--layers", "ray/layers").communicate()[0]
    assert "12 kept" in again


def test_without_ray_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match="'ray' extra"), joined("local"):
        pass


def test_an_address_where_nothing_listens_fails_at_once(photos, start):
    photos(["a.png"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        command = start("in", "--ray", f"127.0.0.1:{closed.getsockname()[1]}")
        assert "Connection refused" in command.communicate(timeout=60)[1]
    assert command.returncode == 1


def test_a_gpu_worker_keeps_its_model_between_photos(model, monkeypatch):
    ray = Mock(cluster_resources=lambda: {"GPU": 1}, get=lambda pending: None)
    monkeypatch.setattr("unshade.batch.cluster.joined", lambda address: nullcontext(ray))
    with connect("auto", BatchSettings(Options("scene", model=model, device="cuda"))):
        assert ray.remote.call_args.kwargs.items() >= {"num_gpus": 1, "max_calls": 0}.items()


def test_a_worker_with_another_model_file_is_refused(model, tmp_path):
    settings = BatchSettings(Options("scene", model=shutil.copy(model, tmp_path)))
    shutil.copy(shipped("scene"), settings.options.model)
    assert "not the one that the command started with" in _check(settings)
