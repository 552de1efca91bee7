"""The ablations of Vasluianu et al.'s supplement: each gamma at zero, augmentation, less data.

    python benchmarks/ablations.py DATA [--steps N] [--seeds N] [--only NAME]...

DATA is anything that `unshade train scene` reads, with a test split. Each variant trains from the
same seeds, and its final weights are scored on the test pairs at the working size. Runs are kept,
with their curves and sheets, so an interrupted benchmark goes on where it stopped.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from unshade.options import Preset
from unshade.training.cycle import layouts, settings
from unshade.training.cycle.objective import CycleObjective, join
from unshade.training.loop import Run
from unshade.training.saved import SavedRun

MEASURES = {"PSNR": ".2f", "Lab error": ".2f", "LPIPS": ".3f"}


def variants(standard: settings.CycleSettings) -> dict[str, settings.CycleSettings]:
    losses = {"gan": 1, "content": 2, "pixel": 3, "perceptual": 4, "mask": 5}
    return {
        "standard": standard,
        **{
            f"no-{name}": replace(standard, weights=replace(standard.weights, **{f"gamma{n}": 0}))
            for name, n in losses.items()
        },
        "no-augmentation": replace(standard, augment=False),
        "half-data": replace(standard, data_share=0.5),
        "quarter-data": replace(standard, data_share=0.25),
    }


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    steps: Annotated[int, typer.Option(min=1)] = 200,
    seeds: Annotated[int, typer.Option(min=1)] = 1,
    only: Annotated[list[str] | None, typer.Option(help="A variant; repeat for more.")] = None,
    paired: Annotated[bool, typer.Option("--paired/--unpaired")] = False,
    preset: Preset = "default",
    output: Path = Path("runs/ablations"),
) -> None:
    split, test = layouts.find_splits(data)
    if test is None:
        raise typer.BadParameter(f"{data} has no test split")
    known = variants(settings.preset(preset, paired=paired))
    if not set(only or ()) <= set(known):
        raise typer.BadParameter(f"--only takes: {', '.join(known)}")
    output /= f"{preset}-{'paired' if paired else 'unpaired'}-{steps}"
    length = replace(settings.LENGTHS[preset], steps=steps)
    accelerator = join()
    print(f"| Variant | {' | '.join(MEASURES)} | PSNR by seed |\n|---|---|---|---|---|")
    for index, name in enumerate(only or known):
        finals = []
        for seed in range(seeds):
            variant = replace(known[name], seed=seed)
            objective = CycleObjective(variant, split, accelerator, validation=test)
            saved = SavedRun(output / f"{name}-{seed}", objective.kind, objective.files, [])
            run = Run(saved, objective)
            for _ in run.train(length):
                pass
            finals.append(run.history[-1])
            accelerator.free_memory()
        if index == 0:
            assert objective.validation
            show("input", [objective.validation(None)])
        show(name, finals)


def show(name: str, rows: list[dict[str, float]]) -> None:
    means = (format(np.mean([row[key] for row in rows]), form) for key, form in MEASURES.items())
    each = ", ".join(f"{row['PSNR']:.2f}" for row in rows)
    print(f"| {name} | {' | '.join(means)} | {each} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
