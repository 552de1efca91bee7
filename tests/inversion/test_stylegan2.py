import argparse
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from unshade.errors import ModelError
from unshade.inversion.stylegan2 import StyleGan2


def filled(key, shape):
    if key.endswith("kernel"):
        return torch.tensor(np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 16).float()
    values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    scale = 100 if key.startswith("style.") and key.endswith(".weight") else 1
    return torch.tensor(values).float() * scale


def test_gives_the_known_answer(data, tmp_path):
    layout = json.loads((data / "stylegan2/layout.json").read_text())
    expected = np.load(data / "stylegan2/expected.npz")
    torch.save({"g_ema": {key: filled(key, layout[key]) for key in layout}}, tmp_path / "g.pt")
    prior = StyleGan2.load(tmp_path / "g.pt")
    w = prior.map(torch.tensor(np.random.RandomState(0).standard_normal((1, 512))).float())
    image = prior.synthesise(w[:, None].expand(-1, prior.styles, -1), 256, prior.noise())
    np.testing.assert_allclose(w.flatten(), expected["w"].flatten(), atol=1e-4)
    np.testing.assert_allclose(image[0, :, ::4, ::4], expected["image"], atol=2e-3)


def test_reads_a_training_checkpoint_without_noise_maps(tiny_stylegan2, tmp_path):
    torch.save({"g_ema": tiny_stylegan2, "args": argparse.Namespace(size=8)}, tmp_path / "g.pt")
    prior = StyleGan2.load(tmp_path / "g.pt")
    faces = prior.draw(prior.map(torch.eye(2, 512)), 16)
    assert faces.shape == (2, 3, 16, 16)
    assert not torch.equal(*faces)


@pytest.mark.parametrize("fault", ["missing", "cut", "object", "layer", "shape", "nan"])
def test_a_bad_checkpoint_is_named(fault, tiny_stylegan2, tmp_path):
    path = tmp_path / "broken.pt"
    checkpoint = {"g_ema": tiny_stylegan2}
    if fault == "object":
        checkpoint["extra"] = Path("only tensors are loaded")
    elif fault == "layer":
        del tiny_stylegan2["convs.1.conv.weight"]
    elif fault == "shape":
        tiny_stylegan2["input.input"] = torch.ones(1, 5, 4, 4)
    elif fault == "nan":
        tiny_stylegan2["input.input"] *= torch.nan
    if fault != "missing":
        torch.save(checkpoint, path)
    if fault == "cut":
        path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ModelError, match=r"broken\.pt"):
        StyleGan2.load(path)
