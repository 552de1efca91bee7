"""The rule and its record, below the commands."""

import json
from pathlib import Path

import pytest

from unshade.errors import OptionError, OutputError
from unshade.storage import record
from unshade.storage.outputs import Origin, Output
from unshade.storage.run_folder import RunFolder


@pytest.fixture
def output(tmp_path):
    source = tmp_path / "holiday.jpg"
    source.write_bytes(b"photo")
    return Output(tmp_path / "out/beach.jpg", Origin.of(source, "recipe"), [source])


def record_file(output):
    return output.path.with_name(record.NAME)


def test_the_record_has_a_version_and_no_names(output):
    output.write(b"result")
    text = record_file(output).read_text()
    assert {json.loads(line)["format"] for line in text.split()} == {1}
    assert not any(word in text for word in ("holiday", "beach", "/"))


def test_a_newer_record_is_refused(output):
    output.write(b"result")
    with record_file(output).open("a") as file:
        file.write('{"format": 2}\n')
    with pytest.raises(OutputError, match="newer unshade"):
        output.check()


def test_a_record_cut_at_any_byte_still_takes_new_proofs(output):
    output.write(b"first")
    whole = record_file(output).read_bytes()
    for length in range(len(whole)):
        record_file(output).write_bytes(whole[:length])
        output.path.unlink()
        output.write(b"second")
        assert output.made_by_this_job()


@pytest.mark.parametrize(("lines", "content"), [(0, b"old"), (1, b"new")])
def test_a_stop_on_either_side_of_the_rename_leaves_a_proof(output, monkeypatch, lines, content):
    output.write(b"old")
    add, allowed = record.Record.add, iter(range(lines))

    def stop(self, entry):
        if not entry.stamp:
            add(self, entry)
        if next(allowed, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(record.Record, "add", stop)
    with pytest.raises(KeyboardInterrupt):
        output.write(b"new")
    assert output.path.read_bytes() == content
    assert output.made_by_this_job()


def test_the_record_does_not_grow_with_rewrites(output):
    other = Output(output.path.with_name("other.jpg"))
    other.write(b"other")
    for number in range(300):
        output.write(b"%d" % number)
    assert record_file(output).stat().st_size < 20_000
    assert output.made_by_this_job() and other.made_by_this_job()


def test_a_disk_without_hard_links_follows_the_same_rule(output, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr("os.link", refuse)
    output.write(b"result")
    assert output.made_by_this_job()
    output.path.write_bytes(b"mine")
    with pytest.raises(OutputError):
        output.write(b"result")
    assert {path.name for path in output.path.parent.iterdir()} == {record.NAME, "beach.jpg"}


def test_a_writers_own_file_is_stored_as_privately_as_its_input(output):
    output.inputs[0].chmod(0o600)
    with output.writing() as partial:
        partial.write_bytes(b"pack")
    assert (output.path.read_bytes(), output.path.stat().st_mode & 0o777) == (b"pack", 0o600)


def train(folder, inputs=(), names=("checkpoint.pt", "model.onnx")):
    with RunFolder(folder, "checkpoint.pt", ["model.onnx"], inputs).writing() as scratch:
        for name in names:
            Path(scratch, name).write_bytes(b"trained")


def test_a_run_replaces_its_own_files_and_no_others(tmp_path):
    train(tmp_path)
    train(tmp_path)
    with pytest.raises(OptionError, match="is an input"):
        train(tmp_path, [tmp_path / "model.onnx"])
    (tmp_path / "model.onnx").write_bytes(b"mine")
    with pytest.raises(OutputError, match=r"model\.onnx"):
        train(tmp_path)
    assert (tmp_path / "model.onnx").read_bytes() == b"mine"


def test_a_run_without_a_record_goes_on_if_it_has_its_checkpoint(tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"old")
    with pytest.raises(OutputError):
        train(tmp_path)
    (tmp_path / "checkpoint.pt").write_bytes(b"old")
    train(tmp_path, names=["checkpoint.pt"])
    train(tmp_path)
    assert (tmp_path / "model.onnx").read_bytes() == b"trained"
