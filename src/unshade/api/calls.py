"""A function for each row of the table of tasks, such as `unshade.portrait`."""

import functools
import inspect
import os
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any, ParamSpec, Protocol, cast, overload

import numpy as np
from PIL import Image

from unshade.api.estimating import Source, estimate
from unshade.api.provenance import recipe
from unshade.api.verdicts import verdict_on
from unshade.errors import OptionError
from unshade.options import OPTIONS, OptionValues, as_path, check_type
from unshade.photo import PhotoError, encode, read_mask, result_path
from unshade.photo.naming import check_format
from unshade.photo.reading import FileData, as_photo_path, is_file_data
from unshade.photo.writing import encode_for
from unshade.storage.files import fingerprint
from unshade.storage.outputs import Origin, Output, check_not_inputs
from unshade.tasks.options import Options
from unshade.tasks.table import TASKS, Task

PathLike = str | os.PathLike[str]
P = ParamSpec("P")

_HELP = """{summary}

The result is of the same kind as `source`: an array, a PIL image, or the path that is written.
Bytes and open files give the bytes of a file in the same format, with its metadata.
Errors that a caller can mend are subclasses of `unshade.UnshadeError`.

source: A path, a file's bytes, an open binary file, a PIL image, or an array. An array is H x W,
    or H x W x 1 to 4 in RGB order: uint8, uint16, or float in 0..1.
output: Where a path's result goes. Without it: NAME-unshaded.EXT beside the photo.
overwrite: Whether to replace a file at the result's name. An input is never replaced.
mask: A picture of any such kind and the photo's size, white where to fix. No other pixel changes.
{options}
"""


@dataclass(frozen=True)
class _Arguments(OptionValues):
    """All that follows the source in a call. Type checkers take the keywords from here."""

    output: PathLike | None = None
    _: KW_ONLY
    overwrite: bool = False
    mask: Source | None = None


class TaskFunction(Protocol[P]):
    """The same kind of picture comes out as went in."""

    @overload
    def __call__(self, source: np.ndarray, *args: P.args, **kwargs: P.kwargs) -> np.ndarray: ...
    @overload
    def __call__(self, source: Image.Image, *args: P.args, **kwargs: P.kwargs) -> Image.Image: ...
    @overload
    def __call__(self, source: PathLike, *args: P.args, **kwargs: P.kwargs) -> Path: ...
    @overload
    def __call__(self, source: FileData, *args: P.args, **kwargs: P.kwargs) -> bytes: ...


def _functions(arguments: Callable[P, _Arguments]) -> Callable[[str], TaskFunction[P]]:
    """A lookup by a task's name, for functions that take a source and then these arguments."""

    @functools.cache
    def function_for(name: str) -> TaskFunction[P]:
        if name not in TASKS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

        def function(source: Source, *args: P.args, **kwargs: P.kwargs) -> Any:
            if unknown := sorted(set(kwargs) - {field.name for field in fields(_Arguments)}):
                known = ", ".join(list(_signature(TASKS[name]).parameters)[1:])
                raise OptionError(f"there is no keyword '{unknown[0]}'; choose from {known}")
            return _correct(name, source, arguments(*args, **kwargs))

        _describe(function, TASKS[name])
        return cast(TaskFunction[P], function)

    return function_for


__getattr__ = _functions(_Arguments)


def _describe(function: Any, task: Task) -> None:
    """Give the function its task's name, signature and text, for `help` and for `pickle`."""
    lines = (f"{option.name}: {option.help}" for option in task.options)
    options = "\n".join(textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)
    function.__name__ = function.__qualname__ = task.name
    function.__doc__ = _HELP.format(summary=task.summary, options=options)
    function.__signature__ = _signature(task)


def _signature(task: Task) -> inspect.Signature:
    every = inspect.signature(_Arguments).parameters
    names = ["output", "overwrite", "mask", *(option.name for option in task.options)]
    source = inspect.Parameter("source", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return inspect.Signature([source, *(every[n].replace(annotation=source.empty) for n in names)])


def _correct(task: str, source: Source, given: _Arguments) -> Source:
    options = Options(task, **{name: getattr(given, name) for name in OPTIONS})
    check_type("overwrite", given.overwrite, bool)
    if not (is_file_data(source) or isinstance(source, np.ndarray | Image.Image)):
        return _correct_file(as_photo_path(source), options, given)
    if given.output is not None:
        raise OptionError("output goes with a path; bytes, images and arrays are returned")
    result = estimate(source, options, mask=given.mask).apply()
    if isinstance(source, np.ndarray):
        return result.to_array()
    if isinstance(source, Image.Image):
        return result.to_pil()
    encoded = encode(result)
    for note in encoded.notes:
        warnings.warn(note, stacklevel=3)  # the caller of the task's function
    return encoded.data


def _correct_file(path: Path, options: Options, given: _Arguments) -> Path:
    if not path.name:
        raise PhotoError(f"cannot open {path}: it is a folder")
    target = result_path(path) if given.output is None else as_path(given.output, "output")
    format = check_format(target.suffix) if target.suffix != path.suffix else None
    mask = None if given.mask is None else read_mask(given.mask)
    file = Output(
        target,
        inputs=[path, *([Path(given.mask)] if isinstance(given.mask, str | os.PathLike) else [])],
        replaces="any file" if given.overwrite else "nothing",
        remedy="pass overwrite=True to replace it",
    )
    check_not_inputs([target], options.model_files)
    file.check()
    origin = Origin.of(path, fingerprint(recipe(options, mask), format))
    found = estimate(path, options, mask=mask)
    verdict, result = verdict_on(found), found.apply()
    del found  # frees the original pixels for the encoder
    encoded = encode_for(result, target)
    replace(file, origin=origin, verdict=verdict).write(encoded.data)
    for note in encoded.notes:
        warnings.warn(f"{target}: {note}", stacklevel=4)  # the caller of the task's function
    return target
