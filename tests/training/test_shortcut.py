import numpy as np
import pytest
import torch

from unshade.faces import find_faces
from unshade.faces.face import HEAD
from unshade.models.network import Network
from unshade.photo import read
from unshade.render.view import affine, view
from unshade.tasks.table import TASKS
from unshade.training.export import load_corrector


@pytest.mark.parametrize(("light", "stage"), [(0.45, "clean"), (1, "coarse")])
def test_the_second_stage_runs_only_on_a_face_with_a_shadow(samples, light, stage):
    photo = read(samples / "portrait-clean.jpg")
    seen = view(photo, find_faces(photo)[0].alignment(256, HEAD), (256, 256))
    seen.pixels[100:135] *= light
    weights = TASKS["portrait"].weights
    pixels = torch.tensor(seen.pixels.transpose(2, 0, 1) * seen.inside)[None]
    with torch.no_grad():
        stages = load_corrector(weights)[0].eval()(pixels, torch.zeros(1, 1, 256, 256))

    found = Network(weights, "cpu")(seen, None, "portrait").clean.transpose(2, 0, 1)
    errors = {
        name: np.abs(found - getattr(stages, name)[0].numpy()).max() for name in ("clean", "coarse")
    }
    assert min(errors, key=errors.get) == stage
    assert errors[stage] < 1e-3


@pytest.mark.parametrize("masked", [False, True])
def test_the_scenes_second_stage_runs_only_under_a_mask(samples, masked):
    seen = view(read(samples / "astronaut.jpg"), affine(4), (96, 96))
    seen.pixels[:, :40] *= 0.45
    weights = TASKS["scene"].weights
    pixels = torch.tensor(seen.pixels.transpose(2, 0, 1))[None]
    with torch.no_grad():
        stages = load_corrector(weights)[0].eval()(pixels, torch.full((1, 1, 96, 96), 1.0 * masked))

    found = Network(weights, "cpu")(seen, seen.inside if masked else None, "scene").clean
    expected, other = (stages.clean, stages.coarse) if masked else (stages.coarse, stages.clean)
    assert np.abs(found.transpose(2, 0, 1) - expected[0].numpy()).max() < 1e-3
    assert (expected - other).abs().max() > 3e-3
