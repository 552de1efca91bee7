"""What the command replaces, keeps and refuses."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import unshade
from unshade.cli.commands import app
from unshade.errors import OptionError
from unshade.models.network_file import shipped
from unshade.render.correction import Correction
from unshade.storage import record

LOAD = unshade.load


@pytest.fixture
def scene(model, photos):
    """Runs the command on a.bmp and b.bmp in "in", which have one size and different pixels."""
    photos(["a.bmp", "b.bmp"])
    shutil.copy(model, "model.onnx")
    Image.new("L", (64, 64), 255).save("mask.bmp")
    before = os.umask(0o022)

    def run(arguments):
        words = ["scene", "--model", "model.onnx", *arguments.split()]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    yield run
    os.umask(before)


@pytest.fixture
def no_work(monkeypatch):
    """After a call, loading a model fails the test."""
    return lambda: monkeypatch.setattr(
        "unshade.api.estimating.load", lambda _: pytest.fail("work began")
    )


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def mode(path):
    return Path(path).stat().st_mode & 0o777


def swap_content(path, data):
    """Change the file in place, and put its modification time back."""
    before = Path(path).stat()
    Path(path).write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_rerun_reads_no_photo_and_writes_nothing(scene, no_work, monkeypatch):
    scene("in -o out --layers layers --mask mask.bmp")
    before = files()
    no_work()
    monkeypatch.setattr("unshade.storage.outputs.digest", lambda path: pytest.fail(f"read {path}"))
    again = scene("in -o out --layers layers --mask mask.bmp")
    assert (again.exit_code, "2 kept" in again.stdout) == (0, True)
    assert files() == before


def told(report="r.json"):
    photos = json.loads(Path(report).read_text())["photos"]
    return [(photo["score"], photo["tasks"], photo["findings"]) for photo in photos]


def test_a_kept_photo_is_told_of_as_it_was_when_it_was_done(scene, no_work):
    Image.new("RGB", (64, 64), "white").save("in/b.bmp")
    first = scene("in -o out --report first.json").stdout
    no_work()
    again = scene("in -o out --report r.json").stdout
    assert told() == told("first.json")
    assert [each[1:] for each in told()] == [(["scene"], ["a shadow in the scene"]), ([], [])]
    assert all(0 <= each[0] <= 1 for each in told())
    for words in ("(corrected by scene: a shadow in the scene)", "(unchanged)"):
        assert words in first and words in again


def test_a_record_without_verdicts_still_keeps_its_results(scene):
    scene("in/a.bmp -o out")
    file = Path("out", record.NAME)
    lines = [json.loads(line) for line in file.read_text().splitlines() if line]
    assert all(line.pop("verdict") for line in lines)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert scene("in/a.bmp -o out --report r.json").stdout.endswith("with these options\n")
    assert told() == [(None, [], [])]


def test_results_are_kept_in_a_copy_of_the_folders(scene, no_work, monkeypatch):
    scene("in -o out")
    for folder in ("in", "out"):
        shutil.copytree(folder, f"copy/{folder}")
    Path("model.onnx").touch()
    no_work()
    assert "2 kept" in scene("copy/in -o copy/out").stdout
    monkeypatch.setattr(
        "unshade.storage.outputs.digest", lambda path: pytest.fail(f"read {path} again")
    )
    assert "2 kept" in scene("copy/in -o copy/out").stdout


CHANGES = {
    "photo": lambda: swap_content("in/a.bmp", Path("in/b.bmp").read_bytes()),
    "result": lambda: swap_content("out/a.bmp", Path("out/a.bmp").read_bytes()[:-1] + b"!"),
    "emptied": lambda: Path("out/a.bmp").write_bytes(b""),
    "mask": lambda: Image.new("L", (64, 64), 200).save("mask.bmp"),
    "model": lambda: shutil.copy(shipped("scene"), "model.onnx"),
    "record": lambda: Path("out", record.NAME).write_bytes(b"\xff\0[1]\n{}\n7\n"),
    "option": lambda: None,
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_any_change_the_result_is_a_named_failure(scene, no_work, monkeypatch, change):
    command = "in/a.bmp -o out --mask mask.bmp --report r.json"
    scene(command)
    CHANGES[change]()
    command += " --strength 0.5" * (change == "option")
    before = Path("out/a.bmp").read_bytes()
    no_work()
    refused = scene(command)
    assert refused.exit_code == 1
    assert "out/a.bmp" in refused.stderr and "--overwrite" in refused.stderr
    assert Path("out/a.bmp").read_bytes() == before
    assert json.loads(Path("r.json").read_text())["photos"][0]["status"] == "failed"
    monkeypatch.setattr("unshade.api.estimating.load", LOAD)
    assert scene(f"{command} --overwrite").exit_code == 0
    assert "is kept" in scene(command).stdout


def test_new_shipped_weights_end_the_proof(scene, monkeypatch):
    def run():
        return CliRunner().invoke(app, ["scene", "in/a.bmp"]).exit_code

    assert (run(), run()) == (0, 0)
    monkeypatch.setattr("unshade.tasks.table.shipped", lambda name: Path("model.onnx"))
    assert run() == 1


def test_a_second_cards_namesake_is_not_taken_for_done(scene):
    for card, name in (("card1", "a"), ("card2", "b")):
        Path(card).mkdir()
        shutil.copy(f"in/{name}.bmp", f"{card}/IMG_1.bmp")
    shutil.copy("in/a.bmp", "card2/IMG_2.bmp")
    scene("card1 -o out")
    first = Path("out/IMG_1.bmp").read_bytes()
    second = scene("card2 -o out")
    assert (second.exit_code, "card2/IMG_1.bmp" in second.stderr) == (1, True)
    assert Path("out/IMG_1.bmp").read_bytes() == first
    assert Path("out/IMG_2.bmp").is_file()


def test_an_unchanged_photo_is_copied_and_then_kept(scene):
    scene("in/a.bmp --strength 0")
    assert Path("in/a-unshaded.bmp").read_bytes() == Path("in/a.bmp").read_bytes()
    assert "is kept" in scene("in/a.bmp --strength 0").stdout


@pytest.mark.parametrize(("output", "option"), [(None, ""), ("b.png", "-o b.png")])
def test_the_command_keeps_what_the_library_made(scene, output, option):
    unshade.scene("in/a.bmp", output, model="model.onnx", mask="mask.bmp", strength=1)
    shown = scene(f"in/a.bmp --mask mask.bmp {option}").stdout
    assert "is kept" in shown and "corrected by scene" in shown


def test_a_file_that_appears_during_the_work_stays(scene, monkeypatch):
    def intrude(options):
        Path("in/a-unshaded.bmp").write_bytes(b"mine")
        return LOAD(options)

    monkeypatch.setattr("unshade.api.estimating.load", intrude)
    assert scene("in/a.bmp").exit_code == 1
    assert Path("in/a-unshaded.bmp").read_bytes() == b"mine"


@pytest.mark.parametrize(
    "arguments",
    [
        "--report in/b.bmp",
        "--report new.jpg",
        "--report notes.json",
        "--report empty",
        "--report pipe",
        "--report ring",
        "--report model.onnx",
        "--report new/../notes.json",
        "--report notes.json/r.json",
        "--report out -o out",
        f"--report in/{record.NAME}",
        "-o new/../in/a.bmp",
        "-o soft.bmp",
        "-o hard.bmp",
        "-o mask.bmp --mask mask.bmp",
        "-o a-mask.png --layers .",
        "--layers -",
        "--report -",
        "-",
    ],
)
def test_a_slip_is_refused_before_any_work_even_with_overwrite(scene, no_work, arguments):
    Path("notes.json").write_text('{"format": 1, "photos": []}')
    Path("empty").touch()
    os.mkfifo("pipe")
    Path("ring").symlink_to("ring")
    Path("soft.bmp").symlink_to("in/a.bmp")
    Path("hard.bmp").hardlink_to("in/a.bmp")
    before, names = files(), set(Path().iterdir())
    no_work()
    with pytest.raises(OptionError):
        scene(f"in/a.bmp --overwrite {arguments}")
    assert (files(), set(Path().iterdir())) == (before, names)


@pytest.mark.parametrize(
    "arguments",
    ["ring/a.bmp", "ring", "in -o ring", "in/a.bmp -o ring/b.png", "in --layers ring/layers"],
)
def test_a_loop_of_links_is_named(scene, no_work, arguments):
    Path("ring").symlink_to("ring")
    no_work()
    refused = scene(arguments)
    assert (refused.exit_code, "ring" in refused.stderr) == (1, True)


def test_overwriting_a_link_spares_the_file_behind_it(scene):
    before = Path("in/b.bmp").read_bytes()
    Path("out.bmp").symlink_to("in/b.bmp")
    assert scene("in/a.bmp -o out.bmp").exit_code == 1
    assert scene("in/a.bmp -o out.bmp --overwrite").exit_code == 0
    assert Path("in/b.bmp").read_bytes() == before


@pytest.mark.parametrize("name", ["a-mask.png", "a-part1-sheet.png"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_layer_never_replaces_a_users_file(scene, no_work, name, edited):
    if edited:
        scene("in/a.bmp --layers .")
    Image.new("L", (64, 64)).save(name)
    before = files()
    no_work()
    refused = scene("in/a.bmp --layers . --overwrite")
    assert (refused.exit_code, name in refused.stderr) == (1, True)
    assert files() == before


def test_a_rerun_makes_the_layers_that_are_missing(scene):
    scene("in/a.bmp")
    assert scene("in/a.bmp --layers layers").exit_code == 0
    whole = {path: data for path, data in files().items() if path.name != record.NAME}
    assert Path("layers/a-part1-clean.png") in whole
    Path("layers/a-part1-clean.png").unlink()
    assert scene("in/a.bmp --layers layers").exit_code == 0
    assert whole.items() <= files().items()


def test_another_jobs_layers_need_overwrite(scene):
    scene("in/a.bmp --layers layers")
    assert scene("in/a.bmp --layers layers -o weak --strength 0.5").exit_code == 1
    assert scene("in/a.bmp --layers layers -o weak --strength 0.5 --overwrite").exit_code == 0


def test_a_layer_never_replaces_another_photos_result(scene):
    scene("in/b.bmp -o out/a-mask.png")
    before = files()
    assert scene("in/a.bmp --layers out --overwrite").exit_code == 1
    assert files() == before


def test_layers_beside_their_photos_are_not_taken_for_photos(scene):
    scene("in --layers in")
    assert "2 photos: 2 kept" in scene("in --layers in").stdout


def test_layers_apply_the_correction_once(scene, monkeypatch):
    calls, apply = [], Correction.apply
    monkeypatch.setattr(Correction, "apply", lambda *given: calls.append(apply(*given)))
    scene("in/a.bmp --layers layers")
    before, after = (np.asarray(Image.open(f"in/{name}.bmp")) for name in ("a", "a-unshaded"))
    assert len(calls) == 1
    assert np.array_equal(np.asarray(Image.open("layers/a-mask.png")) > 0, (before != after).any(2))


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o777, 0o644)])
def test_no_picture_is_more_open_than_its_photo(scene, given, expected):
    Path("in/a.bmp").chmod(given)
    scene("in/a.bmp -o out --layers out")
    assert {mode(path) for path in Path("out").glob("a*")} == {expected}


def test_a_kept_result_follows_its_photo_into_privacy(scene):
    scene("in/a.bmp -o out --layers out")
    Path("in/a.bmp").chmod(0o600)
    assert "is kept" in scene("in/a.bmp -o out --layers out").stdout
    assert {mode(path) for path in Path("out").glob("a*")} == {0o600}


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to give a file to another group")
def test_a_groups_photo_is_not_opened_to_another_group(scene):
    os.chown("in/a.bmp", -1, 4321)
    Path("in/a.bmp").chmod(0o640)
    scene("in/a.bmp")
    assert mode("in/a-unshaded.bmp") == 0o600


def test_a_file_servers_own_folders_are_passed_over(scene, photos):
    photos(["@eaDir/a.bmp/SYNOPHOTO_THUMB_XL.jpg", "#recycle/c.jpg", "$RECYCLE.BIN/d.jpg"])
    assert "2 photos: 2 done" in scene("in").stdout


def test_commands_that_share_a_folder_all_leave_their_proof(scene, photos, start):
    photos([f"{part}/{part}{index}.bmp" for part in "xy" for index in range(20)])
    for process in [start(f"in/{part}", "-o", "out") for part in "xyx"]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert "40 kept" in scene("in/x in/y -o out").stdout
