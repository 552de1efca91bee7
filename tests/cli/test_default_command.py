"""Which command a line of words runs."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from unshade.cli.commands import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the command's result, and the task and inputs that it would have worked on."""
    monkeypatch.chdir(tmp_path)
    for folder in ("trip", "scene", "portraits"):
        Path(folder).mkdir()
    calls = []
    monkeypatch.setattr(
        "unshade.cli.correcting.correct",
        lambda options, given: calls.extend([options.task, *given.inputs]),
    )
    monkeypatch.setattr(
        "unshade.cli.checking.check_photos", lambda inputs, *_: calls.extend(["check", *inputs])
    )
    return lambda words: (CliRunner().invoke(app, words.split()), " ".join(calls))


@pytest.mark.parametrize(
    ("words", "meaning"),
    [
        ("trip", "auto trip"),
        ("auto trip", "auto trip"),
        ("a.jpg scene", "auto a.jpg scene"),
        ("scene trip", "scene trip"),
        ("./scene", "auto ./scene"),
        ("scene/", "auto scene/"),
        ("-- scene", "auto scene"),
        ("portraits", "auto portraits"),
        ("-", "auto -"),
        ("-o - -", "auto -"),
        ("-o scene --overwrite trip", "auto trip"),
        ("--output=out --strength 0.5 scene trip", "scene trip"),
        ("--sheet s.jpg check trip", "check trip"),
    ],
)
def test_the_first_word_is_a_command_or_else_an_input(run, words, meaning):
    result, ran = run(words)
    assert (result.exit_code, ran) == (0, meaning)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("chekc trip", "Did you mean 'check'?"),
        ("-o out Portrait trip", "Did you mean 'portrait'?"),
        ("xyz", "No such command, file or folder: 'xyz'"),
        ("-o out", "Missing argument"),
    ],
)
def test_a_slip_runs_nothing(run, words, told):
    result, ran = run(words)
    assert (result.exit_code, ran) == (2, "")
    assert told in result.output


@pytest.mark.parametrize(
    ("words", "told"),
    [("", "evaluate"), ("-h", "evaluate"), ("--help", "evaluate"), ("--version", "unshade 0.")],
)
def test_help_and_version_are_the_whole_program_s(run, words, told):
    assert told in run(words)[0].output
