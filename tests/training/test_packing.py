import shutil

import pytest
from typer.testing import CliRunner

from unshade.cli.commands import app
from unshade.errors import OptionError, UnshadeError
from unshade.training.outlines import Outlines
from unshade.training.pack import Pack, write
from unshade.training.packing import is_held_out


def pack(*words):
    return CliRunner().invoke(app, ["train", "pack", *map(str, words)], catch_exceptions=False)


def test_a_portrait_is_left_out_only_on_request_and_by_name(samples, tmp_path):
    (tmp_path / "faces").mkdir()
    path = next(filter(is_held_out, (tmp_path / f"faces/{n}_1.jpg" for n in range(99))))
    shutil.copy(samples / "astronaut.jpg", path)
    pack(tmp_path / "all.zip", "--faces", path.parent)
    assert len(Pack([tmp_path / "all.zip"]).names("faces", ".picture.webp")) == 1
    assert "held out" in pack(tmp_path / "some.zip", "--faces", path.parent, "--hold-out").output
    assert not Pack([tmp_path / "some.zip"]).names("faces", required=False)


def test_a_pack_never_replaces_one_of_its_pictures(samples, tmp_path):
    picture = shutil.copy(samples / "astronaut.jpg", tmp_path)
    with pytest.raises(OptionError, match="is an input"):
        pack(picture, "--photos", tmp_path, "--overwrite")


def test_validation_takes_whole_photos_from_large_groups_alone(tmp_path):
    large = [f"faces/many/{n}.jpg.{part}.webp" for n in range(240) for part in ("picture", "maps")]
    small = [f"faces/few/{n}.jpg.picture.webp" for n in range(20)]
    write(tmp_path / "a.zip", [(name, b"") for name in large + small])
    training, validation = (set(part.files) for part in Pack([tmp_path / "a.zip"]).split())
    assert training & validation == set(small) and training | validation == {*large, *small}
    held_out = validation - training
    assert 20 < len(held_out) < 70
    assert {name.replace("maps", "picture") for name in held_out} <= held_out


def test_an_outline_within_another_is_a_hole(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"photo": "x/a", "skin": [[0,0,9,0,9,9,0,9], [2,2,7,2,7,7,2,7]]}\n')
    skin = Outlines([path]).masks(tmp_path / "x/a.jpg", (12, 12))["skin"]
    assert (skin[1, 1], skin[5, 5], skin[11, 11]) == (255, 0, 0)
    path.write_text("photo,skin")
    with pytest.raises(UnshadeError, match=r"a\.jsonl"):
        Outlines([path])
