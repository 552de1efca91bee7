"""Harm to photos that need nothing, and success on real shadows and tattoos that have no truth.

    python benchmarks/everyday.py DATA [--task portrait] [--model FILE] [--keep FOLDER]

DATA holds faces/measure, everyday/measure, wild and points.csv. The folder to keep gets each
photo that changed beside its result, since a patch can be right in an ugly picture.
"""

import csv
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer
from PIL import Image
from skimage.color import deltaE_cie76, rgb2lab

import unshade

VISIBLE = 5  # in Lab
# The share of the gap between shadow and light to close. Part of a face's is natural shading.
ENOUGH = {"cast": 0.4, "hard": 0.25, "wall": 0.5, "table": 0.5, "tattoo": 0.5}


class Outcome(NamedTuple):
    name: str
    before: np.ndarray
    after: np.ndarray
    score: float
    tasks: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Trial:
    data: Path
    options: unshade.Options
    keep: Path

    def run(self, path: Path, label: str, mask: np.ndarray | None = None) -> Outcome:
        photo = unshade.read(path)
        try:
            found = unshade.estimate(photo, self.options, mask=mask)
            result, score, tasks = found.apply(), found.score, found.tasks
        except unshade.NoFaceError:
            result, score, tasks = photo, 0.0, ()
        before, after = (np.asarray(each.to_pil().convert("RGB")) for each in (photo, result))
        if result is not photo:
            kept = self.keep / f"{self.options.task}-{label}" / f"{path.stem}.jpg"
            kept.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.hstack([before, after])).save(kept, quality=95)
        return Outcome(path.stem, before, after, score, tasks)

    def run_all(self, folder: str) -> list[Outcome]:
        paths = sorted((self.data / folder).iterdir())
        return [self.run(path, folder.replace("/", "-")) for path in paths]

    def harm(self, folder: str) -> list[Outcome]:
        outcomes = self.run_all(folder)
        changed = [each for each in outcomes if visibly_changed(each.before, each.after)]
        self.say(f"`{folder}`: visibly changed, of {len(outcomes)}", len(changed), changed)
        return outcomes

    def faces(self) -> list[Outcome]:
        outcomes = self.harm("faces/measure/even")
        # The faces are aligned, and this window lies between the eyes and the mouth.
        levels = np.array(
            [[rgb2lab(x[188:269, 188:260])[..., 0].mean() for x in each[1:3]] for each in outcomes]
        )
        lightened, dark = levels[:, 1] - levels[:, 0] > 1, levels[:, 0] < 35
        figure = f"{lightened.sum()}; {(lightened & dark).sum()}"
        self.say(f"the same: lightened; of the {dark.sum()} dark", figure, [])
        return outcomes

    def points(self, kinds: list[str], *, masked: bool = False) -> None:
        removed, harmed, rows = [], [], list(self.labels(kinds))
        for row in rows:
            path = self.data / row["file"]
            mask = _round_mask(row, unshade.read(path).pixels.shape) if masked else None
            outcome = self.run(path, "masked" if masked else "-".join(kinds), mask)
            before, after = (patches(x, row) for x in (outcome.before, outcome.after))
            if deltaE_cie76(before[1:], after[1:]).max() > VISIBLE:
                harmed.append(outcome)
            elif gap_closed(outcome, row) >= ENOUGH[row["kind"]]:
                removed.append(outcome)
        what = f"{' and '.join(kinds)} points{' under a round mask' * masked}"
        self.say(f"{what}: removed, of {len(rows)}", len(removed), removed)
        self.say("the same: harmed", len(harmed), harmed)

    def say(self, what: str, figure: object, outcomes: list[Outcome]) -> None:
        names = ", ".join(f"{each.name} ({each.score:.2f})" for each in outcomes)
        print(f"| {self.options.task} | {what} | {figure} | {names} |", flush=True)

    def labels(self, kinds: list[str]) -> Iterator[dict[str, str]]:
        with (self.data / "points.csv").open() as file:
            yield from (row for row in csv.DictReader(file) if row["kind"] in kinds)


def visibly_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether over 0.5% of the picture moved visibly, at 512 pixels."""
    if np.array_equal(before, after):
        return False
    pictures = [Image.fromarray(each) for each in (before, after)]
    for picture in pictures:
        picture.thumbnail((512, 512), Image.Resampling.BICUBIC)
    return (deltaE_cie76(*map(rgb2lab, map(np.asarray, pictures))) > VISIBLE).mean() > 0.005


def gap_closed(outcome: Outcome, row: dict[str, str]) -> float:
    """The share of the way from the dark patch to the lit one that the result went."""
    before, after = (deltaE_cie76(*patches(x, row)[:2]) for x in (outcome.before, outcome.after))
    return float(1 - after / before)


def _place(row: dict[str, str], patch: str) -> np.ndarray:
    return np.array([int(row[f"{patch}_x"]), int(row[f"{patch}_y"])])


def patches(pixels: np.ndarray, row: dict[str, str]) -> np.ndarray:
    """The mean Lab of the dark patch, of the lit one, and of the one that must stay."""
    radius, means = int(row["radius"]), []
    for patch in ("dark", "lit", "keep"):
        (left, top), (right, bottom) = _place(row, patch) - radius, _place(row, patch) + radius + 1
        means.append(rgb2lab(pixels[max(top, 0) : bottom, max(left, 0) : right]).mean((0, 1)))
    return np.array(means)


def _round_mask(row: dict[str, str], shape: tuple[int, ...]) -> np.ndarray:
    """Centred on the dark patch, and reaching the lit one."""
    dark = _place(row, "dark")
    radius = max(np.linalg.norm(_place(row, "lit") - dark), max(shape) / 12)
    return cv2.circle(np.zeros(shape[:2], np.uint8), dark.tolist(), round(radius), 255, -1)


def main(
    data: Path,
    task: list[str] | None = None,
    model: Path | None = None,
    keep: Path = Path("runs/everyday"),
) -> None:
    print("| Task | Measure | Count | Photos (score) |\n|---|---|---|---|")
    for name in task or ("portrait", "scene", "tattoo", "watermark"):
        trial = Trial(data, unshade.Options(name, model=model), keep)
        if name == "portrait":
            trial.faces()
            trial.harm("wild/mixed")
            trial.points(["cast"])
            Trial(data, dataclasses.replace(trial.options, soften=1), keep).points(["hard"])
            continue
        trial.harm("faces/measure/even")
        if name == "scene":
            trial.harm("everyday/measure")
            trial.points(["wall", "table"])
            trial.points(["wall", "table"], masked=True)
        elif name == "tattoo":
            trial.points(["tattoo"])


if __name__ == "__main__":
    typer.run(main)
