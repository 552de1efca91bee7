import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from PIL import Image

import unshade
from unshade.errors import ModelError, OptionError, OutputError
from unshade.training import checkpoint
from unshade.training.cycle.cast import Adder
from unshade.training.cycle.layouts import Split
from unshade.training.cycle.objective import CycleObjective
from unshade.training.length import Length
from unshade.training.loop import Run
from unshade.training.saved import SavedRun


def open_run(folder, settings, split, accelerator):
    saved = SavedRun(folder, CycleObjective.kind, CycleObjective.files, split.files())
    return Run(saved, CycleObjective(settings, split, accelerator))


def test_a_broken_run_resumes_to_the_same_weights(scenes, small, accelerator, tmp_path):
    def start(name):
        return open_run(tmp_path / name, small(paired=False), scenes, accelerator)

    whole = start("whole")
    list(whole.train(Length(steps=3)))
    next(start("broken").train(Length(steps=3, report_every=0)))
    resumed = start("broken")
    assert [progress.step for progress in resumed.train(Length(steps=3))] == [2, 3]
    torch.testing.assert_close(resumed.objective.state(), whole.objective.state(), rtol=0, atol=0)
    torch.testing.assert_close(resumed.averaged.state_dict(), whole.averaged.state_dict())


def test_another_run_is_never_taken_over(scenes, small, accelerator, tmp_path):
    settings = small(paired=True)
    (tmp_path / "remover.onnx").touch()
    with pytest.raises(OutputError, match=r"remover\.onnx"):
        open_run(tmp_path, settings, scenes, accelerator)
    (tmp_path / "remover.onnx").unlink()
    steps = open_run(tmp_path, settings, scenes, accelerator).train(Length(minutes=1e-6))
    assert len(list(islice(steps, 5))) == 1
    with pytest.raises(OptionError, match="differs in: seed"):
        open_run(tmp_path, replace(settings, seed=1), scenes, accelerator)
    with pytest.raises(OptionError, match="differs in: pictures"):
        open_run(tmp_path, settings, Split(scenes.clean, scenes.shadowed), accelerator)


@pytest.fixture(scope="module")
def trained(scenes, tmp_path_factory):
    """A short run of the command, in two processes under torchrun."""
    folder, data = tmp_path_factory.mktemp("run"), scenes.shadowed.parent
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launch = (
        f"torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    train = "-m unshade train scene --device cpu --steps 30 --batch 2 --size 64"
    words = [*launch.split(), *train.split(), data, "--validate", data, "-o", folder]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1], "OMP_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, "-m", *words], env=os.environ | loopback, check=True, timeout=600
    )
    return folder


def test_two_processes_train_on_different_pictures_and_report(trained):
    buffers = checkpoint.load(trained, CycleObjective.kind)["scheme"]["buffers"]
    first, second = buffers["clean"]
    assert not torch.equal(first, second)
    history = json.loads((trained / "history.json").read_text())
    assert history[-1]["step"] == 30
    assert history[-1]["Lab error"] < history[0]["Lab error"]
    assert history[-1]["LPIPS"] != history[0]["LPIPS"]
    assert all(Image.open(trained / name).width > 600 for name in ("curves.png", "cycle.jpg"))


def test_the_trained_remover_runs_as_a_scene_model(trained, scenes):
    shadowed, clean = (np.array(Image.open(f / "0.png")) for f in (scenes.shadowed, scenes.clean))
    result = unshade.scene(shadowed, model=trained / "remover.onnx")
    assert np.square(result / 1 - clean).mean() < np.square(shadowed / 1 - clean).mean() / 2
    with pytest.raises(ModelError, match="casting shadows"):
        unshade.scene(shadowed, model=trained / "adder.onnx")


@pytest.mark.parametrize(("shape", "dtype"), [((300, 500, 3), np.uint8), ((300, 500), np.uint16)])
def test_the_trained_adder_casts_a_shadow_under_the_mask_alone(trained, shape, dtype):
    clean = np.full(shape, 0.7 * np.iinfo(dtype).max, dtype)
    mask = np.zeros((300, 500), bool)
    mask[51:203, 97:333] = True
    shadowed = Adder(trained / "adder.onnx")(clean, mask)
    assert shadowed.dtype == dtype and np.array_equal(shadowed[~mask], clean[~mask])
    assert (shadowed[mask] < 0.8 * clean[mask]).all()
    with pytest.raises(ModelError, match="not an adder"):
        Adder(trained / "remover.onnx")
