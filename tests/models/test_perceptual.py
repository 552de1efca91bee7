import numpy as np
import pytest
import torch
from PIL import Image

from unshade.models.perceptual import Lpips, Vgg


def read(path):
    return torch.tensor(np.array(Image.open(path).convert("RGB"))).movedim(2, 0)[None] / 255


def test_each_stage_halves_the_size():
    shapes = [tuple(x.shape[1:]) for x in Vgg(3)(torch.zeros(2, 3, 16, 32))]
    assert shapes == [(64, 16, 32), (128, 8, 16), (256, 4, 8)]


def test_distance_grows_with_damage_and_passes_gradients_only_to_its_input(samples):
    lpips, photo = Lpips(), read(samples / "astronaut.jpg")[..., 64:128, 192:256]
    noise = torch.randn(photo.shape, generator=torch.Generator().manual_seed(0))
    spoiled = torch.cat([photo + level * noise for level in (0, 0.02, 0.1)]).requires_grad_()
    same, slight, strong = lpips(spoiled, photo)
    assert same.item() == pytest.approx(0, abs=1e-6)
    assert 0.001 < slight < strong
    strong.backward()
    assert spoiled.grad[2].abs().min() > 0
    assert all(weight.grad is None for weight in lpips.parameters())
