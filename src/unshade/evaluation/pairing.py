"""Finding the result, input and mask that go with each truth."""

from collections import defaultdict
from pathlib import Path

from unshade.errors import UnshadeError
from unshade.photo import find_photos, is_result, without_mark
from unshade.photo.naming import without_clean_mark


def pictures(place: Path) -> dict[Path, Path]:
    """Each picture in a folder by its relative path, or the one file that `place` is."""
    if place.is_file():
        return {Path(place.name): place}
    if not place.is_dir():
        raise UnshadeError(f"{place} does not exist")
    return {path.relative_to(place): path for path in find_photos(place)}


def partners(names: list[Path], place: Path, *, results: bool = False) -> dict[Path, Path]:
    """For each of the truths' `names` that has one, its picture in `place`.

    The suffix may differ. NAME-unshaded is preferred for `results`, and ignored otherwise. A
    truth called NAME_free or NAME_no_shadow also goes with NAME, unless that has its own truth.
    """
    found = pictures(place)
    if place.is_file() and len(names) == 1:
        return {names[0]: place}
    taken, stems = set(names), {name.with_suffix("") for name in names}
    by_key: defaultdict[tuple[bool, Path], list[Path]] = defaultdict(list)
    for name, path in found.items():
        plain = without_mark(name)
        by_key[is_result(name), plain].append(path)
        if plain not in taken:  # an exact match belongs to that truth alone
            by_key[is_result(name), plain.with_suffix("")].append(path)

    matched = {}
    for name in names:
        marks = (True, False) if results else (False,)
        spellings = [name, name.with_suffix("")]
        if (scene := without_clean_mark(name)).with_suffix("") not in stems:
            spellings += [scene, scene.with_suffix("")]
        keys = [(mark, key) for mark in marks for key in spellings]
        paths = next((by_key[key] for key in keys if key in by_key), [])
        if len(paths) > 1:
            raise UnshadeError(f"{paths[0]} and {paths[1]} both match {name}; remove one")
        if paths:
            matched[name] = paths[0]
    return matched
