"""Where `--report` and `--sheet` may write."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from unshade.errors import OptionError, OutputError
from unshade.options import as_path
from unshade.photo.formats import RAW_SUFFIXES, SUFFIXES
from unshade.storage.outputs import Output, check_apart, check_not_inputs


def report_output(
    path: Path, keys: Collection[str], inputs: Iterable[Path], outputs: Iterable[Path]
) -> Output:
    """The report's file, checked against the command's other files. Its JSON has these `keys`."""
    report = Output(as_path(path, "the report"), report_keys=keys)
    check_not_inputs([path], inputs)
    if path.suffix.lower() in SUFFIXES | RAW_SUFFIXES:
        raise OptionError(f"--report takes the name of a JSON file, and {path} is a photo's name")
    check_apart([path, *outputs])
    _check(report)
    return report


def sheet_output(path: Path, inputs: Sequence[Path]) -> Output:
    sheet = Output(as_path(path, "the sheet"), inputs=inputs, kind="sheet")
    if path.suffix.lower() not in SUFFIXES:
        raise OptionError(f"the sheet needs a picture's suffix, such as .png or .jpg: {path}")
    _check(sheet)
    return sheet


def _check(output: Output) -> None:
    """An option that names a file that may not be written is wrong usage."""
    try:
        output.check()
    except OutputError as error:
        raise OptionError(str(error)) from error
