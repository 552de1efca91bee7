import json
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from unshade.cli.commands import app
from unshade.errors import OptionError, UnshadeError
from unshade.evaluation import evaluate, metrics


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Two flat truths. The left halves are 40 too dark in the inputs, and 4 or 20 in results."""
    monkeypatch.chdir(tmp_path)
    left = np.indices((256, 256))[1] < 128
    pictures = {
        "truth/a.png": 200 - 0 * left,
        "truth/sub/b.png": 200 - 0 * left,
        "inputs/a.png": 200 - 40 * left,
        "inputs/sub/b.tif": 200 - 40 * left,
        "masks/a.png": 255 * left,
        "masks/sub/b.png": 255 * left,
        "results/a-unshaded.png": 200 - 4 * left,
        "results/sub/b.bmp": 200 - 20 * left,
    }
    for name, values in pictures.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(values.astype(np.uint8)).save(name)


def run(arguments):
    return CliRunner().invoke(app, ["evaluate", *arguments.split()], catch_exceptions=False)


def test_table_json_and_sheet_give_rows_and_regions_worst_first(tmp_path):
    shown = run(
        "results truth --inputs inputs --masks masks --no-lpips --report r.json --sheet s.png"
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert [picture["name"] for picture in report["pictures"]] == ["sub/b.png", "a.png"]
    assert report["means"]["input"]["shadow"]["psnr"] == pytest.approx(20 * np.log10(255 / 40))
    assert report["means"]["result"]["lit"]["lab_error"] == 0
    assert all(text in shown.stdout for text in ("Input, shadow", "16.09", "Result, lit"))
    results = np.asarray(Image.open("s.png"))[[100, 400], 256 + 20, 0]
    assert results.tolist() == [180, 196]


def test_without_torch_the_other_measures_still_print(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    metrics.load_lpips.cache_clear()
    shown = run("results truth")
    assert (shown.exit_code, "32.11" in shown.stdout) == (0, True)
    assert "'torch' extra" in shown.stderr


def test_missing_and_damaged_results_are_named(tmp_path):
    (tmp_path / "results/sub/b.bmp").rename("results/c.bmp")
    shown = run("results truth --no-lpips")
    assert "no result: sub/b.png" in shown.stderr
    assert "no truth: c.bmp" in shown.stderr
    (tmp_path / "results/sub/b.png").touch()
    shown = run("results truth --no-lpips")
    assert (shown.exit_code, "b.png: the file is empty" in shown.stderr) == (1, True)


def test_results_beside_their_inputs_are_told_from_them(tmp_path):
    (tmp_path / "results/a-unshaded.png").rename("inputs/a-unshaded.png")
    scores = evaluate("inputs", "truth/a.png", "inputs", lpips=False).means()
    assert scores["result"]["all"]["psnr"] - scores["input"]["all"]["psnr"] == pytest.approx(20)


def test_an_unclear_match_is_refused(tmp_path):
    (tmp_path / "results/sub/b.jpg").touch()
    with pytest.raises(UnshadeError, match="both match"):
        evaluate("results", "truth", lpips=False)


def test_the_sheet_never_replaces_a_picture():
    with pytest.raises(OptionError, match="never overwritten"):
        run("results truth --sheet truth/a.png")


@pytest.mark.parametrize("option", ["--report", "--sheet"])
@pytest.mark.parametrize("name", ["mine.png", "mine.json"])
def test_no_other_file_is_replaced_and_nothing_is_scored(tmp_path, monkeypatch, option, name):
    monkeypatch.delattr("unshade.evaluation.evaluate")
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(OptionError, match=name):
        run(f"results truth {option} {name}")
    assert (tmp_path / name).read_text() == '{"format": 1}'


def test_an_earlier_report_and_sheet_are_replaced_and_the_sheet_stays_private(tmp_path):
    run("results truth --no-lpips --report r.json --sheet s.png")
    (tmp_path / "results/sub/b.bmp").unlink()
    (tmp_path / "truth/a.png").chmod(0o600)
    run("results truth --no-lpips --report r.json --sheet s.png")
    assert json.loads((tmp_path / "r.json").read_text())["count"] == 1
    assert Image.open("s.png").height < 2 * 256
    assert (tmp_path / "s.png").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("mark", ["_free", "_no_shadow"])
def test_srds_names_for_the_truth_pair_up(tmp_path, mark):
    before = evaluate("results", "truth", "inputs", "masks", lpips=False)
    for path in list(tmp_path.glob("truth/**/*.png")):
        path.rename(path.with_stem(path.stem + mark))
    after = evaluate("results", "truth", "inputs", "masks", lpips=False)
    assert (len(after.pictures), after.without_truth, after.failed) == (2, [], {})
    assert after.means() == before.means()


def test_a_result_is_not_also_scored_against_a_truth_with_a_longer_name(tmp_path):
    (tmp_path / "truth/a_free.png").write_bytes((tmp_path / "truth/a.png").read_bytes())
    assert evaluate("results", "truth", lpips=False).without_result == ["a_free.png"]
