"""Standard input and output, through real descriptors."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import unshade
from unshade.cli import commands


@pytest.fixture
def run(model, photos, monkeypatch, capfdbinary):
    """Runs `unshade scene`, and gives its exit code, output and messages."""
    photos(["a.jpg", "b.jpg"])

    def command(words, stdin="in/a.jpg"):
        monkeypatch.setattr(
            sys, "argv", ["unshade", "scene", "--model", str(model), *words.split()]
        )
        with Path(stdin).open() as file, pytest.raises(SystemExit) as exit:
            monkeypatch.setattr(sys, "stdin", file)
            commands.run()
        output, messages = capfdbinary.readouterr()
        return exit.value.code, output, messages.decode()

    return command


@pytest.fixture
def result(model, run):
    return unshade.scene(Path("in/a.jpg").read_bytes(), model=model)


def shell(model, words, **streams):
    command = [sys.executable, "-m", "unshade", "scene", "--model", model, *words.split()]
    return subprocess.run(command, stderr=subprocess.PIPE, timeout=120, **streams)


def test_a_photo_goes_through_real_pipes(model, result):
    done = shell(model, "-", input=Path("in/a.jpg").read_bytes(), stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (0, result)
    told = "standard input -> standard output (corrected by scene: a shadow in the scene)\n"
    assert done.stderr.decode() == told
    assert list(Path().iterdir()) == [Path("in")]


@pytest.mark.parametrize("words", ["- -o -", "in/a.jpg -o -", "- --overwrite"])
def test_only_the_picture_is_on_standard_output(run, result, monkeypatch, words):
    def noisy(options, load=unshade.load):
        os.write(sys.stdout.fileno(), b"noise")
        return load(options)

    monkeypatch.setattr("unshade.api.estimating.load", noisy)
    code, output, messages = run(words)
    assert (code, output, "noise" in messages) == (0, result, True)


def test_an_unchanged_photo_comes_out_as_it_went_in(run):
    _, output, messages = run("- --strength 0")
    assert (output, "(unchanged)" in messages) == (Path("in/a.jpg").read_bytes(), True)


def test_format_report_mask_and_layers_go_with_pipes(run):
    code, output, _ = run("- --format png --report r.json --mask in/b.jpg --layers layers")
    assert (code, output[:4]) == (0, b"\x89PNG")
    (photo,) = json.loads(Path("r.json").read_text())["photos"]
    assert (photo["input"], photo["output"], photo["tasks"]) == ("-", "-", ["scene"])
    assert Path("layers/stdin-mask.png").is_file()


def test_a_piped_photo_s_file_follows_the_rule(run, result):
    assert run("- -o c.jpg")[0] == 0
    assert b"is kept" in run("- -o c.jpg")[1]
    assert b"is kept" in run("in/a.jpg -o c.jpg")[1]
    assert run("- -o c.jpg", stdin="in/b.jpg")[0] == 1
    assert Path("c.jpg").read_bytes() == result


def test_a_redirected_file_is_an_input(model, photos):
    photos(["a.jpg"])
    with Path("in/a.jpg").open("rb") as file:
        done = shell(model, "- -o in/a.jpg --overwrite", stdin=file)
    assert (done.returncode, b"is an input" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in -o -", "takes one photo"),
        ("in/a.jpg in/b.jpg -o -", "takes one photo"),
        ("- in/b.jpg", "no other input"),
        ("- -", "no other input"),
        ("- -o out", "no name"),
        ("- --report -", "report cannot be '-'"),
        ("in/a.jpg --mask -", "mask cannot be '-'"),
    ],
)
def test_what_a_pipe_cannot_do_is_wrong_usage(run, words, cause):
    code, output, messages = run(words)
    assert (code, output, cause in messages) == (2, b"", True)


def test_a_file_called_dash_is_named_with_its_folder(run, result):
    Path("in/a.jpg").rename("-")
    assert run("./- -o -", stdin=os.devnull)[:2] == (0, result)


def test_empty_or_foreign_input_fails_with_no_output(run):
    assert run("-", stdin=os.devnull) == (1, b"", "Failed: standard input: it is empty\n")
    code, output, messages = run("-", stdin=__file__)
    assert (code, output, "not a picture" in messages) == (1, b"", True)


def test_a_terminal_is_neither_read_nor_written(run, monkeypatch):
    keyboard, terminal = pty.openpty()
    code, _, messages = run("- -o c.jpg", stdin=os.ttyname(terminal))
    assert (code, "pipe one in" in messages) == (2, True)
    with os.fdopen(terminal, "w") as screen, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", screen)
        code, _, messages = run("-")
    os.close(keyboard)
    assert (code, "not written to a terminal" in messages) == (2, True)


def test_a_closed_pipe_is_a_plain_failure(model, photos):
    photos(["a.jpg"])
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(model, "in/a.jpg -o -", stdout=writer)
    os.close(writer)
    told = "Failed: in/a.jpg: cannot write standard output: its reader has closed it\n"
    assert (done.returncode, done.stderr.decode()) == (1, told)
