"""The ablations of Vasluianu et al.'s supplement: each gamma at zero, augmentation, less data.

    python benchmarks/ablations.py DATA [--steps N] [--seeds N] [--only NAME]...

DATA is anything that `unshade train scene` reads, with a test split. Each variant trains from the
same seeds, and its remover is scored on the test pairs as `unshade evaluate` would. Runs are kept,
with their curves and sheets, so an interrupted benchmark goes on where it stopped.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import unshade
from unshade.evaluation import metrics
from unshade.training.cycle import layouts, settings
from unshade.training.cycle.objective import CycleObjective, join
from unshade.training.loop import Run
from unshade.training.saved import SavedRun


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
    steps: Annotated[int, typer.Option(min=1)] = 1200,
    seeds: Annotated[int, typer.Option(min=2)] = 2,
    only: Annotated[list[str] | None, typer.Option(help="A variant; repeat for more.")] = None,
    paired: Annotated[bool, typer.Option("--paired/--unpaired")] = False,
    preset: settings.PresetName = "default",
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
    print("| Variant | Gain in PSNR | By seed |\n|---|---|---|")
    variances = []
    for name in only or known:
        gains = []
        for seed in range(seeds):
            folder = output / f"{name}-{seed}"
            if not (folder / "remover.onnx").exists():
                objective = CycleObjective(replace(known[name], seed=seed), split, accelerator)
                run = Run(SavedRun(folder, objective.kind, objective.files, []), objective)
                for _ in run.train(length):
                    pass
                accelerator.free_memory()
            gains.append(mean_gain(folder / "remover.onnx", test))
        variances.append(np.var(gains, ddof=1))
        each = ", ".join(f"{gain:.2f}" for gain in gains)
        print(f"| {name} | {np.mean(gains):+.2f} dB | {each} |", flush=True)
    spread = np.sqrt(np.mean(variances))
    print(f"\nThe pooled standard deviation between seeds is {spread:.2f} dB.")
    print(f"Two standard errors of a difference are {2 * spread * np.sqrt(2 / seeds):.2f} dB.")


def mean_gain(remover: Path, test: layouts.Split) -> float:
    gains = []
    for files in layouts.pairs(test):
        shadowed, truth = map(unshade.read, files[:2])
        result = unshade.estimate(shadowed, unshade.Options("scene", model=remover)).apply()
        before, after, truth = (metrics.to_protocol(p.pixels) for p in (shadowed, result, truth))
        gains.append(metrics.psnr(after, truth) - metrics.psnr(before, truth))
    return float(np.mean(gains))


if __name__ == "__main__":
    typer.run(main)
