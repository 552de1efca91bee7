"""What `auto` changes, what it leaves, and how well `check` ranks photos.

    python benchmarks/auto.py DATA [--keep FOLDER]

DATA is as for everyday.py and quality.py, and also holds documents/wild.
"""

from pathlib import Path

import numpy as np
import typer
from everyday import Outcome, Trial, gap_closed

import unshade
from unshade.evaluation import metrics

PAIRS = {"portraits/pairs": "portrait", "scenes/test": "scene"}


def behind_the_right_task(trial: Trial, folder: str, task: str) -> list[Outcome]:
    outcomes, scores = trial.run_all(f"{folder}/shadow"), []
    for outcome, path in zip(
        outcomes, sorted((trial.data / folder / "free").iterdir()), strict=True
    ):
        truth = metrics.to_protocol(unshade.read(path).pixels)
        results = outcome.after, getattr(unshade, task)(outcome.before)
        scores.append([metrics.psnr(metrics.to_protocol(each), truth) for each in results])
    trial.say(f"`{folder}`: PSNR; by `{task}`", "{:.2f}; {:.2f}".format(*np.mean(scores, 0)), [])
    return outcomes


def pages(trial: Trial) -> list[Outcome]:
    outcomes = trial.run_all("documents/wild")
    missed = [each for each in outcomes if each.tasks != ("document",)]
    trial.say(f"`documents/wild`: not taken for pages, of {len(outcomes)}", len(missed), missed)
    return outcomes


def hard_sun(trial: Trial) -> None:
    rows = list(trial.labels(["hard"]))
    closed = [gap_closed(trial.run(trial.data / row["file"], "hard"), row) for row in rows]
    trial.say("hard points: median share of the gap closed", f"{np.median(closed):.2f}", [])


def outranks(needy: list[Outcome], fine: list[Outcome]) -> float:
    """The chance that a photo of the first kind scores above one of the second. A tie is half."""
    differences = np.subtract.outer(*([each.score for each in kind] for kind in (needy, fine)))
    return float(np.mean(np.sign(differences)) + 1) / 2


def main(data: Path, keep: Path = Path("runs/auto")) -> None:
    print("| Task | Measure | Figure | Photos (score) |\n|---|---|---|---|")
    trial = Trial(data, unshade.Options("auto"), keep)
    fine = trial.faces() + trial.harm("everyday/measure") + trial.harm("wild/mixed")
    hard_sun(trial)
    trial.points(["cast"])
    trial.points(["wall", "table"])
    needy = {folder: behind_the_right_task(trial, folder, task) for folder, task in PAIRS.items()}
    needy["documents/wild"] = pages(trial)
    for folder in ("faces/measure/cast", "wild/cast", "wild/wall", "wild/table"):
        needy[folder] = trial.run_all(folder)
    needy["all of these"] = [outcome for outcomes in needy.values() for outcome in outcomes]
    for name, outcomes in needy.items():
        what = f"`{name}`: chance of outranking one of the {len(fine)} that need nothing"
        trial.say(what, f"{outranks(outcomes, fine):.3f}", [])


if __name__ == "__main__":
    typer.run(main)
