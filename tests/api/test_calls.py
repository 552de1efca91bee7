"""What the library's calls take and refuse, and what they leave alone."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import unshade
from unshade.errors import OptionError, OutputError

SCENE = unshade.Options("scene")


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, level in (("a.png", 90), ("b.png", 120), ("a-mask.png", 255)):
        Image.new("RGB", (32, 32), (level,) * 3).save(name)
    Path("ring").symlink_to("ring")


def files():
    return {path: path.read_bytes() for path in Path().glob("*.png")}


@pytest.mark.parametrize(
    "keywords",
    [
        *({"faces": value} for value in ("1", 1.5, [None], [[1]], b"\1")),
        *({"box": value} for value in (5, "1,2,3,4", (1, 2, 3), (0, 0, None, 9), {})),
        *({"box": (value, 0, 9, 9)} for value in (float("nan"), float("inf"), 1e30, 10**400)),
        *({"strength": value} for value in ("1", None, [1], 1j, np.ones(2))),
        {"soften": "0.5"},
        {"seed": 1.5},
        {"method": np.ones(2)},
        {"model": 5},
        {"prior": [], "method": "invert"},
        {"mask": 5},
        {"mask": [[1]]},
        {"overwrite": "no"},
        {"strenght": 1},
        {"task": "scene"},
        *({"output": value} for value in (5, "-", "", "c.xyz", "c", "c\0.png", "ring/c.png")),
        {"output": "c" * 300 + ".png"},
        {"output": "b.png"},
        {"output": "new/../a.png", "overwrite": True},
        {"output": "a-mask.png", "mask": "a-mask.png", "overwrite": True},
    ],
    ids=lambda keywords: repr(keywords)[:40],
)
def test_a_wrong_keyword_is_refused_before_any_work(monkeypatch, keywords):
    monkeypatch.setattr("unshade.api.estimating.load", lambda _: pytest.fail("work began"))
    before = files()
    with pytest.raises(unshade.UnshadeError):
        unshade.portrait("a.png", **keywords)
    assert files() == before


@pytest.mark.parametrize("source", [None, 5, ["a.png"], "", ".", "..", "-", "ring", "ring/a.png"])
def test_a_wrong_source_is_refused(source):
    with pytest.raises(unshade.UnshadeError):
        unshade.scene(source)


@pytest.mark.parametrize(
    "call",
    [
        lambda found: unshade.estimate("a.png", "scene"),
        lambda found: unshade.estimate("a.png", SCENE, progress=1),
        lambda found: unshade.read(None),
        lambda found: unshade.write(found, "c.png"),
        lambda found: unshade.write(found.photo, None),
        lambda found: unshade.write(found.photo, "c.png", format=1),
        lambda found: found.apply("1"),
        lambda found: found.only("1"),
        lambda found: found.save_layers(None, "a"),
    ],
)
def test_the_other_calls_check_their_types_too(call):
    found = unshade.estimate("a.png", SCENE)
    with pytest.raises(OptionError):
        call(found)


def test_each_spelling_of_a_value_gives_the_same_options():
    plain = unshade.Options("portrait", faces=(1,), strength=1.0)
    for faces in (1, [1, 1], np.array([1]), range(1, 2), np.int64(1)):
        assert repr(unshade.Options("portrait", faces=faces, strength=np.float32(1))) == repr(plain)
    assert unshade.Options("portrait", box=np.array([1.0, 2, 3, 4.5])).box == (1, 2, 3, 4.5)


def test_every_picture_of_a_private_photo_is_private():
    Path("b.png").chmod(0o600)
    found = unshade.estimate("b.png", SCENE)
    written = [unshade.scene("b.png"), unshade.write(found.apply(), "c.jpg").path]
    written += found.save_layers("layers", "b")
    assert {path.stat().st_mode & 0o777 for path in written} == {0o600}


def test_write_replaces_its_own_file_of_the_same_photo():
    a, b = unshade.read("a.png"), unshade.read("b.png")
    unshade.write(a, "c.png")
    unshade.write(a.with_pixels(a.pixels // 2), "c.png")
    for name in ("c.png", "a-mask.png"):
        with pytest.raises(OutputError, match="overwrite=True"):
            unshade.write(b, name)
    with pytest.raises(OptionError, match="is an input"):
        unshade.write(b, "b.png", overwrite=True)
    assert unshade.read("c.png").pixels.max() == 45
    unshade.write(b, "c.png", overwrite=True)
    assert unshade.read("c.png").pixels.max() == 120


def test_saved_layers_replace_only_layers():
    found, before = unshade.estimate("a.png", SCENE), files()
    with pytest.raises(OutputError, match=r"a-mask\.png"):
        found.save_layers(".", "a", overwrite=True)
    assert files() == before
    assert found.save_layers(".", "x") == found.save_layers(".", "x")
    with pytest.raises(OptionError, match="is an input"):
        unshade.estimate("a.png", SCENE, mask="x-mask.png").save_layers(".", "x", overwrite=True)
    with pytest.raises(OutputError, match="another photo"):
        unshade.estimate("b.png", SCENE).save_layers(".", "x")


@pytest.fixture
def tagged(samples):
    """A shadowed portrait as a JPEG file's bytes, with its author in the EXIF data."""
    exif = Image.Exif()
    exif[0x013B] = "Ada"
    Image.open(samples / "portrait.jpg").reduce(2).save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, io.BytesIO])
def test_bytes_come_back_as_the_file_that_a_path_gives(tagged, kind):
    Path("photo.jpg").write_bytes(tagged)
    Image.new("L", Image.open("photo.jpg").size, 255).save("mask.png")
    result = unshade.document(kind(tagged), mask=kind(Path("mask.png").read_bytes()))
    assert type(result) is bytes and result != tagged
    assert result == unshade.document("photo.jpg", mask="mask.png").read_bytes()
    assert Image.open(io.BytesIO(result)).getexif()[0x013B] == "Ada"
    assert unshade.scene(kind(tagged), strength=0) == tagged


def test_an_open_file_is_read_from_its_position_and_left_open():
    with Path("a.png").open("rb") as file:
        assert unshade.estimate(file, SCENE).photo.pixels.max() == 90
        with pytest.raises(unshade.UnshadeError, match=r"seek\(0\)"):
            unshade.read(file)
    with pytest.raises(unshade.UnshadeError, match="closed"):
        unshade.read(file)
    stream = io.BytesIO(b"header" + Path("b.png").read_bytes())
    stream.seek(6)
    assert unshade.read(stream).pixels.max() == 120


def test_an_open_raw_file_is_refused_by_its_name():
    Image.open("a.png").save("a.dng", "TIFF")
    with Path("a.dng").open("rb") as file, pytest.raises(unshade.UnshadeError, match="RAW"):
        unshade.scene(file)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_file_in_text_mode_is_refused(encoding):
    for call in (unshade.scene, unshade.read, lambda file: unshade.scene("a.png", mask=file)):
        with Path("a.png").open(encoding=encoding) as file, pytest.raises(OptionError, match="rb"):
            call(file)


def test_bytes_take_no_output_and_warn_of_what_is_lost(tagged):
    with pytest.raises(OptionError, match="output goes with a path"):
        unshade.scene(tagged, "c.jpg")
    Image.open(io.BytesIO(tagged)).convert("CMYK").save(file := io.BytesIO(), "JPEG")
    with pytest.warns(UserWarning, match="CMYK") as caught:
        unshade.document(file.getvalue(), paper="white")
    assert caught[0].filename == __file__
