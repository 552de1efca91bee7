"""A job for each photo, and where its result goes, so that none replaces another."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from unshade.batch.finding import gather, input_paths, is_our_layer, is_ours, results_among
from unshade.batch.jobs import Job
from unshade.errors import OptionError
from unshade.options import as_path
from unshade.photo import result_path, result_suffix
from unshade.photo.formats import by_suffix
from unshade.photo.naming import check_format
from unshade.render.layers import layer_path, prefixes_of
from unshade.storage.files import place, real
from unshade.storage.outputs import check_apart, check_not_inputs
from unshade.storage.pipes import PIPE, input_files
from unshade.storage.seal import is_sealed


def plan(
    given: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    format: str | None = None,
    layers: Path | None = None,
    mask: Path | None = None,
    overwrite: bool = False,
) -> list[Job]:
    """A job for each photo in `given`: files and folders, or "-" alone for standard input.

    `output` is a file if it has a photo's suffix, and otherwise a folder; a final slash makes it
    a folder whatever its name. "-" is standard output. Without it, results go beside their
    inputs, and that of standard input goes to standard output.
    """
    inputs = input_paths(given)
    mask = mask and as_path(mask, "the mask")
    layers = layers and as_path(layers, "the layers' folder")
    file, folder = _file_or_folder(output, inputs)
    format = _format(format, file)
    names, problems = gather(inputs, [path for path in (folder, layers) if path], mask)
    if layers:  # a search of the layers' own folder also finds those of an earlier run
        named = set(inputs)
        names = {s: name for s, name in names.items() if s in named or not is_our_layer(s)}
    if file:
        targets = dict.fromkeys(names, file)
    elif folder:
        names = _apart(names)
        targets = _with_suffixes({source: folder / name for source, name in names.items()}, format)
    else:
        results = results_among(names)
        names = {s: name for s, name in names.items() if s not in results}
        marked = {source: result_path(source).with_suffix(source.suffix) for source in names}
        targets = _with_suffixes(marked, format)

    prefixes = _layer_prefixes(names, layers) if layers else {}
    jobs = [Job(source, targets[source], format, prefixes.get(source)) for source in names]
    files = [job.file for job in jobs if job.file]
    protected = input_files([*names, *([mask] if mask else []), *(inputs if overwrite else [])])
    check_not_inputs(files, protected)
    _check_layers(prefixes.values(), protected, files)
    check_apart([*files, *(layer_path(prefix, "mask") for prefix in prefixes.values())])
    return _with_problems(_without_sheets(jobs), problems)


def plan_check(given: Sequence[str | Path]) -> list[Job]:
    """A job with no target for each photo in `given`.

    With no output to tell where results lie, it passes over those that a record shows too.
    """
    names, problems = gather(input_paths(given), pass_over=is_ours)
    results = results_among(names)
    jobs = [Job(source) for source in names if source not in results]
    return _with_problems(_without_sheets(jobs), problems)


def _with_problems(jobs: list[Job], problems: dict[Path, str]) -> list[Job]:
    return [Job(path, problem=problem) for path, problem in problems.items()] + jobs


def _without_sheets(jobs: list[Job]) -> list[Job]:
    """Unless there is nothing else. A photo with a result is not opened, so reruns stay quick."""

    def is_sheet(job: Job) -> bool:
        return not (job.file and os.path.lexists(job.file)) and is_sealed(job.source)

    return [job for job in jobs if not is_sheet(job)] or jobs


def _file_or_folder(
    output: str | Path | None, inputs: Sequence[Path]
) -> tuple[Path | None, Path | None]:
    piped = PIPE in inputs
    single = piped or (len(inputs) == 1 and not inputs[0].is_dir())
    if output is None:
        return PIPE if piped else None, None
    if str(output) == "-":
        if not single:
            raise OptionError("standard output takes one photo; for more, give -o a folder")
        return PIPE, None
    path = as_path(output, "the output")
    named_as_file = by_suffix(path.suffix) or (single and path.suffix) or path.is_file()
    if path.is_dir() or str(output).endswith(("/", os.sep)) or not named_as_file:
        if piped:
            raise OptionError(
                f"a piped photo has no name to use in a folder; name a file, as in -o {path}/a.jpg"
            )
        return None, path
    if not single:
        raise OptionError(f"several photos need a folder for their results, not the file {path}")
    return path, None


def _format(asked: str | None, file: Path | None) -> str | None:
    """The format that the user asked for, by name or by the output file's suffix."""
    formats = [check_format(name) for name in (asked, file and file.suffix) if name]
    if len(set(formats)) > 1:
        raise OptionError(f"the format {asked} does not go with the name {file}")
    return formats[0] if formats else None


def _apart(names: dict[Path, Path]) -> dict[Path, Path]:
    """Where photos from different folders share a name, all keep the folders that they are in."""
    if len(set(names.values())) == len(names):
        return names
    whole = {source: place(source) for source in names}
    root = os.path.commonpath(list(whole.values()))
    return {source: path.relative_to(root) for source, path in whole.items()}


def _with_suffixes(paths: dict[Path, Path], format: str | None) -> dict[Path, Path]:
    """The paths with their results' suffixes; those that would collide keep the old one too."""
    new = {
        source: path.with_suffix(result_suffix(source, format)) for source, path in paths.items()
    }
    uses = Counter(map(_key, new.values()))
    taken = set(uses)
    for source, path in paths.items():
        if new[source] != path and uses[_key(new[source])] > 1:
            suffix, longer = new[source].suffix, path
            while _key(longer := longer.with_name(longer.name + suffix)) in taken:
                pass
            new[source] = longer
            taken.add(_key(longer))
    return new


def _key(path: Path) -> str:
    """Equal for names that a file system blind to letter case cannot tell apart."""
    return str(path).casefold()


def _layer_prefixes(names: dict[Path, Path], folder: Path) -> dict[Path, Path]:
    names = _apart(names)
    uses = Counter(_key(name.with_suffix("")) for name in names.values())
    return {
        source: folder / (name if uses[_key(name.with_suffix(""))] > 1 else name.with_suffix(""))
        for source, name in names.items()
    }


def _check_layers(
    prefixes: Iterable[Path], inputs: Iterable[Path], results: Iterable[Path]
) -> None:
    """Layers are named after the faces that are found, so any name that one could get counts."""
    if not (taken := set(map(place, prefixes))):
        return
    for kind, paths, resolve in (("input", inputs, real), ("result", results, place)):
        for path in paths:
            if taken.intersection(prefixes_of(resolve(path))):
                raise OptionError(f"a layer would replace the {kind} {path}; choose another folder")
    for mask in (layer_path(prefix, "mask") for prefix in taken):
        if len(taken.intersection(prefixes_of(mask))) > 1:
            raise OptionError(f"two photos could have the layer {mask}; rename one")
