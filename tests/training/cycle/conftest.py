from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from unshade.training.cycle import objective, settings
from unshade.training.cycle.layouts import Split


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Six pairs: grainy coloured grounds, and the same with a dark block."""
    root, random = tmp_path_factory.mktemp("scenes"), np.random.default_rng(0)
    split = Split(root / "shadow", root / "free")
    for number in range(6):
        clean = random.uniform(130, 220, 3) + random.normal(0, 4, (80, 120, 1))
        shadowed, (top, left) = clean.copy(), random.integers(0, 40, 2)
        shadowed[top : top + 36, left : left + 60] *= 0.5
        for folder, pixels in ((split.shadowed, shadowed), (split.clean, clean)):
            folder.mkdir(exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    return split


@pytest.fixture(scope="session")
def small():
    """The default preset, with cheap steps."""

    def make(*, paired, **changes):
        cheap = {"size": 64, "crop": 64, "batch": 2, "vgg_size": 16, "buffer": 6}
        return replace(settings.preset("default", paired=paired), **cheap | changes)

    return make


@pytest.fixture(scope="session")
def accelerator():
    return objective.join(cpu=True)
