"""Which files a command's inputs stand for."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from unshade.errors import OptionError, OutputError
from unshade.options import as_path
from unshade.photo import find_photos, is_result, result_path
from unshade.render.layers import prefixes_of
from unshade.storage.files import place, real
from unshade.storage.outputs import proofs
from unshade.storage.pipes import PIPE


def input_paths(inputs: Sequence[str | Path]) -> list[Path]:
    if "-" not in map(str, inputs):
        return [as_path(path, "an input") for path in inputs]
    if len(inputs) > 1:
        raise OptionError("'-' reads one photo from standard input, and takes no other input")
    return [PIPE]


def gather(
    inputs: Sequence[Path],
    outputs: Sequence[Path] = (),
    mask: Path | None = None,
    pass_over: Callable[[Path], bool] | None = None,
) -> tuple[dict[Path, Path], dict[Path, str]]:
    """Each photo, once, with its path below its input; and the folders that give none.

    A search keeps out of the `outputs` folders. It leaves out the files that `pass_over` picks,
    unless its folder holds no others.
    """
    if PIPE in inputs:
        return {PIPE: Path("stdin")}, {}
    found: dict[Path, tuple[Path, Path]] = {}
    problems = {}

    def unreadable(error: OSError) -> None:
        problems[Path(error.filename)] = f"cannot open the folder: {error.strerror}"

    for given in inputs:
        if not given.is_dir():
            found.setdefault(place(given), (given, Path(given.name)))
            continue
        photos = find_photos(given, skip=set(map(real, outputs)), on_error=unreadable)
        photos = [p for p in photos if not is_result(p) and not (mask and _same(p, mask))]
        if pass_over:
            photos = [path for path in photos if not pass_over(path)] or photos
        if not photos:
            problems.setdefault(given, "the folder holds no photos")
        for path in photos:
            found.setdefault(place(path), (path, path.relative_to(given)))
    return dict(found.values()), problems


def results_among(photos: Collection[Path]) -> set[Path]:
    """Those that are named as the result of another. A shell's *.jpg matches them too."""
    stems = {result_path(photo).with_suffix("") for photo in photos}
    marked = {photo: photo.with_suffix("") for photo in photos if is_result(photo)}
    return {photo for photo, stem in marked.items() if stems & {stem, stem.with_suffix("")}}


def is_our_layer(path: Path) -> bool:
    return bool(prefixes_of(path)) and any(entry.kind == "layer" for entry in proofs(path))


def is_ours(path: Path) -> bool:
    """Whether a record shows that unshade wrote the file. One that cannot be read shows nothing."""
    with suppress(OSError, OutputError):
        return bool(proofs(path))
    return False


def _same(a: Path, b: Path) -> bool:
    return a.name == b.name and real(a) == real(b)
