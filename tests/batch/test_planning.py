from pathlib import Path

import pytest

from unshade.batch import plan
from unshade.errors import OptionError


@pytest.fixture
def targets(tmp_path, monkeypatch):
    """Makes empty `files`, plans `inputs`, and gives the results' paths. Both are words."""
    monkeypatch.chdir(tmp_path)

    def planned(files, inputs, output=None, **options):
        for file in map(Path, files.split()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        jobs = plan([Path(name) for name in inputs.split()], output, **options)
        return " ".join(job.problem or job.target.as_posix() for job in jobs)

    return planned


@pytest.mark.parametrize(
    ("files", "inputs", "output", "format", "expected"),
    [
        ("a.JPG", "a.JPG", None, None, "a-unshaded.JPG"),
        ("a.b.jpg", "a.b.jpg a.b.jpg .", None, "png", "a.b-unshaded.png"),
        ("a.jpg", "a.jpg", "b.png", None, "b.png"),
        ("a.jpg", "a.jpg", "out", None, "out/a.jpg"),
        ("a.jpg", "a.jpg", "v1.2/", None, "v1.2/a.jpg"),
        ("i/a.jpeg i/s/b.png i/c.txt i/._d.jpg", "i", "o", "jpg", "o/a.jpeg o/s/b.jpg"),
        ("i/a.jpg i/a.png", "i", "o", None, "o/a.jpg o/a.png"),
        ("i/a.jpg i/a.png i/b.jpg", "i", "o", "webp", "o/a.jpg.webp o/a.png.webp o/b.webp"),
        ("i/A.jpg i/a.png", "i", "o", "png", "o/A.jpg.png o/a.png"),
        ("i/a.jpg i/a.jpg.png i/a.png", "i", "o", "png", "o/a.jpg.png.png o/a.jpg.png o/a.png"),
        ("a.jpg a.png", ".", None, "png", "a-unshaded.jpg.png a-unshaded.png"),
        ("x/a.jpg y/a.jpg", "x y", "o", None, "o/x/a.jpg o/y/a.jpg"),
        ("a.jpg a-unshaded.jpg a-unshaded.jpg.png", ".", None, None, "a-unshaded.jpg"),
        ("a.jpg a-unshaded.jpg", "a.jpg a-unshaded.jpg", None, None, "a-unshaded.jpg"),
        ("a.jpg out/a.jpg", ".", "out", None, "out/a.jpg"),
        ("i/a.txt", "i", "o", None, "the folder holds no photos"),
    ],
)
def test_results_get_their_own_names(targets, files, inputs, output, format, expected):
    assert targets(files, inputs, output, format=format) == expected


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        ("a.jpg", {"output": "./a.jpg"}, "never overwritten"),
        (".", {"output": "."}, "never overwritten"),
        ("a.jpg a-unshaded.jpg", {"overwrite": True}, "never overwritten"),
        ("a.jpg", {"output": "a-mask.png", "mask": Path("a-mask.png")}, "never overwritten"),
        ("a.jpg", {"layers": Path(), "mask": Path("a-mask.png")}, "would replace"),
        (".", {"output": "b.jpg"}, "need a folder"),
        ("a.jpg", {"output": "b.jpg", "format": "png"}, "does not go with"),
        ("a.jpg", {"output": "b.xyz"}, "choose from"),
    ],
)
def test_a_plan_that_would_lose_a_file_is_refused(targets, inputs, options, cause):
    with pytest.raises(OptionError, match=cause):
        targets("a.jpg a-unshaded.jpg a-mask.png", inputs, **options)


def test_an_input_is_safe_under_another_name(targets, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(OptionError, match="never overwritten"):
        targets("in/a.jpg", "in", "link")


def test_layers_of_namesakes_stay_apart(tmp_path):
    photos = [tmp_path / name for name in ("a.jpg", "a.png", "b.jpg")]
    assert [job.layers.name for job in plan(photos, layers=tmp_path)] == ["a.jpg", "a.png", "b"]
