"""`unshade check`. Most tests replace the networks, so that a photo's darkness is its score."""

import json
import os
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import unshade
from unshade.batch import checking
from unshade.cli.commands import app
from unshade.errors import OptionError
from unshade.photo import FORMATS
from unshade.render.correction import Correction, relight
from unshade.render.view import affine, view

LEVELS = {"in/a.png": 90, "in/b.png": 200, "in/deep/c.png": 30, "in/d.png": 60}


def run(words, **keywords):
    return CliRunner().invoke(app, words.split(), catch_exceptions=False, **keywords)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def save(name, level):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (48, 32), (level,) * 3).save(name)


def lift_the_dark(photo, options, **_):
    size = 12, 8
    seen = view(photo, affine(np.divide(photo.pixels.shape[1::-1], size)), size)
    lifted = relight(seen, seen.pixels.clip(0.5), score=1 - float(seen.pixels.mean()))
    return unshade.Estimate(photo, [], [replace(lifted, task="scene", findings=("dark",))], [None])


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def roll(monkeypatch):
    monkeypatch.setattr("unshade.api.estimating.load", lambda options: None)
    monkeypatch.setattr("unshade.api.estimating.estimate", lift_the_dark)
    for name, level in LEVELS.items():
        save(name, level)


def test_it_tells_what_auto_then_does(samples):
    save("in/blank.png", 200)
    shutil.copy(samples / "portrait.jpg", "in")
    checked, corrected = run("check in --report check.json"), run("in --report auto.json")
    assert (checked.exit_code, corrected.exit_code) == (0, 0)
    foretold, done = (
        [[photo[key] for key in ("input", "status", "score", "tasks")] for photo in photos]
        for photos in (
            json.loads(Path(f).read_text())["photos"] for f in ("check.json", "auto.json")
        )
    )
    assert foretold == done[::-1]
    assert "portrait" in foretold[0][3] and foretold[1][3] == []
    assert "in/blank-unshaded.png (unchanged)" in corrected.stdout
    assert "2 photos: 1 done, 1 unchanged" in corrected.stdout
    assert Path("in/blank-unshaded.png").read_bytes() == Path("in/blank.png").read_bytes()


def test_the_worst_comes_first_and_needing_work_is_no_failure(roll):
    result = run("check in")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "0.88  in/deep/c.png (scene: dark)",
        "0.76  in/d.png (scene: dark)",
        "0.65  in/a.png (scene: dark)",
        "4 photos: 3 need work, 1 needs nothing",
    ]


def test_the_report_has_every_photo_and_a_bad_one_fails_alone(roll):
    Path("in/0.jpg").touch()
    result = run("check in gone.jpg --report r.json")
    assert (result.exit_code, result.stderr.count("Failed: ")) == (1, 2)
    report = json.loads(Path("r.json").read_text())
    assert (report["format"], report["counts"]["failed"]) == (1, 2)
    scores = [photo["score"] and round(photo["score"], 2) for photo in report["photos"]]
    assert scores == [0.88, 0.76, 0.65, 0.22, None, None]
    assert [photo["tasks"] for photo in report["photos"]] == [["scene"]] * 3 + [[]] * 3
    assert {photo["output"] for photo in report["photos"]} == {None}


def test_it_writes_only_what_is_asked_for_even_among_the_photos(roll):
    before = files()
    for _ in range(2):
        assert "4 photos" in run("check in --report in/r.json --sheet in/s.jpg").stdout
        assert set(files()) - set(before) == {Path("in/r.json"), Path("in/s.jpg")}
    assert before.items() <= files().items()


def test_the_photos_folder_may_be_read_only(roll, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: "in" not in Path(path).parts)
    assert run("check in --sheet s.png").exit_code == 0
    with pytest.raises(OptionError, match="read-only"):
        run("check in --sheet in/s.png")


def test_earlier_results_layers_and_sheets_are_no_photos(roll):
    run("check in --sheet in/s.png")
    assert "4 photos" in run("in").stdout
    assert "4 photos" in run("in -o in/out --layers in/layers").stdout
    assert "4 photos" in run("check in").stdout
    assert "3 photos" in run(f"check {' '.join(map(str, Path('in').glob('*.png')))}").stdout
    assert "4 photos" in run("check in/out").stdout


@pytest.mark.parametrize(
    "options",
    [
        "--sheet in/a.png",
        "--sheet mine.png",
        "--sheet edited.png",
        "--sheet link.png",
        "--sheet s.pdf",
        "--sheet -",
        "--report -",
        "--report in/a.png",
        "--report notes.json",
    ],
)
def test_a_user_s_file_is_refused_before_any_work(roll, monkeypatch, options):
    save("mine.png", 9)
    Path("notes.json").write_text("{}")
    run("check in --sheet s.png")
    Path("edited.png").write_bytes(Path("s.png").read_bytes().replace(b"IDAT", b"IDA!", 1))
    Path("link.png").symlink_to("s.png")
    before = files()
    monkeypatch.setattr("unshade.api.estimating.load", lambda _: pytest.fail("work began"))
    with pytest.raises(OptionError):
        run(f"check in {options}")
    assert files() == before


def test_the_sheet_shows_before_and_after_in_the_list_s_order(roll):
    Path("in/a.png").chmod(0o600)
    run("check in --sheet s.png")
    sheet = np.asarray(Image.open("s.png").convert("L"))
    seen = [
        sheet[y, x] for y, left in ((200, 20), (200, 684), (600, 20)) for x in (left, left + 400)
    ]
    assert seen == pytest.approx([30, 128, 60, 128, 90, 128], abs=2)
    assert Path("s.png").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_a_sheet_of_no_photos_opens_and_is_replaced_in_every_format(roll, format):
    for _ in range(2):
        result = run(f"check in/b.png --sheet s{format.suffixes[0]}")
        assert result.stdout == "1 photo: 1 needs nothing\n"
    sheet = unshade.read(f"s{format.suffixes[0]}")
    assert sheet.source.format is format and len(sheet.pixels) < 100 < sheet.pixels.max()


def test_only_the_worst_are_held_for_the_sheet(roll, monkeypatch):
    for level in range(100, 120):
        save(f"in/{200 - level}.png", level)
    alive, counts, close_up = [], [], checking.close_up

    def watched(found):
        alive.append(weakref.ref(made := close_up(found)))
        counts.append(sum(each() is not None for each in alive))
        return made

    monkeypatch.setattr(checking, "MOST_SHOWN", 2)
    monkeypatch.setattr(checking, "close_up", watched)
    assert "23 need work" in run("check in --sheet s.png").stdout
    assert max(counts) == 3
    sheet = np.asarray(Image.open("s.png").convert("L"))
    assert (len(sheet) < 500, sheet[200, 20], sheet[200, 684]) == (True, 30, 60)


def test_nothing_is_applied_at_full_size(roll, monkeypatch):
    Image.new("RGB", (1200, 800)).save("large.png")
    sizes, apply = [], Correction.apply

    def watched(self, photo, pixels, strength):
        sizes.append(pixels.shape[1])
        apply(self, photo, pixels, strength)

    monkeypatch.setattr(Correction, "apply", watched)
    run("check large.png")
    run("check large.png --sheet s.jpg")
    assert sizes == [320]


def test_a_stop_still_gives_what_was_found(roll, monkeypatch):
    def stopped(*given):
        yield next(checking.check(*given))
        raise KeyboardInterrupt

    monkeypatch.setattr("unshade.batch.check", stopped)
    result = run("check in/a.png in/d.png --report r.json --sheet s.png")
    assert (result.exit_code, result.stderr) == (130, "Stopped after 1 of 2.\n")
    assert "1 photo: 1 needs work" in result.stdout
    assert Path("r.json").is_file() and Image.open("s.png").width < 700


def test_it_reads_standard_input(roll):
    result = run("check - --sheet s.png", input=Path("in/a.png").read_bytes())
    assert result.stdout.startswith("0.65  standard input (scene: dark)\n")
    assert Image.open("s.png").getpixel((20, 200)) == (90, 90, 90)
