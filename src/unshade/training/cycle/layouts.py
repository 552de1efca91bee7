"""Finding a data set's pictures, as ISTD, ISTD+, SRD and USR unpack or in two plain folders."""

import re
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from unshade.errors import UnshadeError
from unshade.photo import find_photos
from unshade.photo.naming import without_clean_mark


class DataError(UnshadeError):
    """The training pictures are missing, unreadable or do not pair up."""

    @classmethod
    def listing(cls, heading: str, problems: list[str]) -> "DataError":
        return cls("\n  ".join([heading, *problems]))


@dataclass(frozen=True)
class Split:
    """The folders of one part of a data set."""

    shadowed: Path
    clean: Path
    masks: Path | None = None
    has_pairs: bool = True

    def files(self) -> list[Path]:
        folders = filter(None, (self.shadowed, self.clean, self.masks))
        return [path for folder in folders for path in find_photos(folder)]


# The shadow folder's name: patterns for the clean and the mask folder beside it, best first.
LAYOUTS = {
    "train_a": (("train_c_fixed*", "train_c"), ("train_b",)),  # ISTD+, then ISTD
    "test_a": (("test_c_fixed*", "test_c"), ("test_b",)),
    "shadow": (("shadow_free", "free"), ("mask", "masks")),  # SRD, and plain folders
    "shadow_train": (("shadow_free",), ()),  # USR, which has no pairs
}


def find_splits(root: Path) -> tuple[Split, Split | None]:
    """The training split under `root`, and the test split if there is one."""
    splits = _splits(root)
    tests = [s for s in splits if re.search(r"(^|/)(test|val)", _inside(s.shadowed, root))]
    training = [split for split in splits if split not in tests]
    return _only(training, root), tests[0] if tests else None


def find_validation(root: Path) -> Split:
    """The one split under `root`, whatever it is called."""
    return _only(_splits(root), root)


def pictures(folder: Path) -> list[Path]:
    """Every picture in `folder` and below, in a fixed order."""
    if not (found := find_photos(folder)):
        raise DataError(f"There are no pictures in {folder}.")
    return found


def pairs(split: Split) -> list[tuple[Path, ...]]:
    """Each scene's files: shadowed, clean and, if the split has them, the mask."""
    folders = [folder for folder in (split.shadowed, split.clean, split.masks) if folder]
    scenes: dict[str, list[list[Path]]] = defaultdict(lambda: [[] for _ in folders])
    for column, folder in enumerate(folders):
        for path in pictures(folder):
            name = _inside(without_clean_mark(path).with_suffix(""), folder)
            scenes[name][column].append(path)
    problems = [
        f"{next(filter(None, files))[0]}: "
        + (f"{len(found)} pictures of that name" if found else "no partner")
        + f" in {folder}"
        for files in scenes.values()
        for folder, found in zip(folders, files, strict=True)
        if len(found) != 1
    ]
    if problems:
        raise DataError.listing(
            "These pictures do not pair up. Mend them, or train with --unpaired:", problems
        )
    return [tuple(found[0] for found in files) for files in scenes.values()]


def _splits(root: Path) -> list[Split]:
    splits = []
    for folder in sorted(path for depth in range(1, 5) for path in root.glob("*/" * depth)):
        if (name := folder.name.lower()) in LAYOUTS and "__MACOSX" not in folder.parts:
            clean, masks = (_beside(folder, patterns) for patterns in LAYOUTS[name])
            if clean:
                splits.append(Split(folder, clean, masks, has_pairs=name != "shadow_train"))
    return splits


def _only(splits: list[Split], root: Path) -> Split:
    if len(splits) > 1:
        raise DataError.listing(
            f"{root} holds several data sets. Name one:", [str(s.shadowed.parent) for s in splits]
        )
    if not splits:
        raise DataError(
            f"Found no data set to use in {root}. Expected folders shadow/ and free/, or "
            "ISTD, ISTD+, SRD or USR as they unpack."
        )
    return splits[0]


def _beside(folder: Path, patterns: tuple[str, ...]) -> Path | None:
    siblings = sorted(path for path in folder.parent.iterdir() if path.is_dir())
    return next((s for p in patterns for s in siblings if fnmatch(s.name.lower(), p)), None)


def _inside(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().lower()
