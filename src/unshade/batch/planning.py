"""Which files are inputs, and where their results go, so that none replaces another."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from unshade.batch.jobs import Job
from unshade.errors import OptionError
from unshade.options import as_path
from unshade.photo import find_photos, is_result, result_path, result_suffix
from unshade.photo.formats import by_suffix
from unshade.photo.naming import check_format
from unshade.render.layers import layer_path, prefixes_of
from unshade.storage.files import place, real
from unshade.storage.outputs import check_apart, check_not_inputs, proofs


def plan(
    inputs: Sequence[Path],
    output: str | Path | None = None,
    *,
    format: str | None = None,
    layers: Path | None = None,
    mask: Path | None = None,
    overwrite: bool = False,
) -> list[Job]:
    """A job for each photo in `inputs`, which are files and folders.

    `output` is a file if it has a photo's suffix, and otherwise a folder; a final slash makes it
    a folder whatever its name. Without it, results go beside their inputs.
    """
    inputs = [as_path(path, "an input") for path in inputs]
    layers = layers and as_path(layers, "the layers' folder")
    file, folder = _file_or_folder(output, inputs)
    format = _format(format, file)
    names, problems = _gather(inputs, [path for path in (folder, layers) if path], mask)
    if layers:  # a search of the layers' own folder also finds those of an earlier run
        named = set(inputs)
        names = {s: name for s, name in names.items() if s in named or not _is_our_layer(s)}
    if file:
        targets = dict.fromkeys(names, file)
    elif folder:
        names = _apart(names)
        targets = _with_suffixes({source: folder / name for source, name in names.items()}, format)
    else:
        # A shell's *.jpg also matches the results of an earlier run.
        stems = {source.with_suffix("") for source in map(result_path, names)}
        names = {s: name for s, name in names.items() if not _is_result_of(s, stems)}
        marked = {source: result_path(source).with_suffix(source.suffix) for source in names}
        targets = _with_suffixes(marked, format)

    prefixes = _layer_prefixes(names, layers) if layers else {}
    jobs = [Job(source, targets[source], format, prefixes.get(source)) for source in names]
    protected = [*names, *([mask] if mask else []), *(inputs if overwrite else [])]
    check_not_inputs(targets.values(), protected)
    _check_layers(prefixes.values(), protected, targets.values())
    check_apart([*targets.values(), *(layer_path(prefix, "mask") for prefix in prefixes.values())])
    return [Job(path, path, problem=problem) for path, problem in problems.items()] + jobs


def _file_or_folder(
    output: str | Path | None, inputs: Sequence[Path]
) -> tuple[Path | None, Path | None]:
    if output is None:
        return None, None
    path = as_path(output, "the output")
    single = len(inputs) == 1 and not inputs[0].is_dir()
    named_as_file = by_suffix(path.suffix) or (single and path.suffix) or path.is_file()
    if path.is_dir() or str(output).endswith(("/", os.sep)) or not named_as_file:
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


def _gather(
    inputs: Sequence[Path], outputs: list[Path], mask: Path | None
) -> tuple[dict[Path, Path], dict[Path, str]]:
    """Each photo, once, with its path below its input; and the folders that give none."""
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
        if not photos:
            problems.setdefault(given, "the folder holds no photos")
        for path in photos:
            found.setdefault(place(path), (path, path.relative_to(given)))
    return dict(found.values()), problems


def _same(a: Path, b: Path) -> bool:
    return a.name == b.name and real(a) == real(b)


def _is_our_layer(path: Path) -> bool:
    return bool(prefixes_of(path)) and any(entry.kind == "layer" for entry in proofs(path))


def _is_result_of(path: Path, stems: set[Path]) -> bool:
    stem = path.with_suffix("")
    return is_result(path) and (stem in stems or stem.with_suffix("") in stems)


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
