"""Photos that need nothing come back as they were. No network was trained on any of them."""

import numpy as np
import pytest
from everyday import visibly_changed

import unshade

TASKS = ["auto", "portrait", "scene", "tattoo", "watermark"]


def is_visibly_changed(task, path):
    before = np.asarray(unshade.read(path).to_pil().convert("RGB"))
    try:
        after = getattr(unshade, task)(before)
    except unshade.NoFaceError:
        return False
    return visibly_changed(before, after)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", ["even-dark-skin", "even-dark-room", "portrait-truth"])
def test_an_evenly_lit_person_scores_low_and_is_copied(samples, task, name):
    found = unshade.estimate(samples / f"{name}.jpg", unshade.Options(task))
    assert found.score < 0.5
    assert found.apply() is found.photo


@pytest.mark.parametrize(
    ("task", "folder", "most"),
    [
        ("portrait", "faces/measure/even", 7),
        ("portrait", "wild/mixed", 1),
        ("scene", "faces/measure/even", 4),
        ("scene", "everyday/measure", 9),
        ("auto", "everyday/measure", 8),
    ],
)
def test_few_everyday_photos_change(data, task, folder, most):
    paths = sorted((data / folder).iterdir())
    changed = [path.name for path in paths if is_visibly_changed(task, path)]
    assert len(changed) <= most, changed


@pytest.mark.parametrize("task", ["tattoo", "watermark"])
def test_few_everyday_faces_are_taken_for_marked(data, task):
    paths = sorted((data / "faces/measure/even").iterdir())[::3]
    assert sum(is_visibly_changed(task, path) for path in paths) <= 1
