"""`unshade train scene`: cycle training, paired or unpaired."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from unshade.cli.terminal import bars, say
from unshade.errors import OptionError, needs_extra
from unshade.network_file import shipped
from unshade.options import Preset
from unshade.training.cycle import settings as presets
from unshade.training.cycle.settings import Length, MaskName, Precision

if TYPE_CHECKING:
    from unshade.training.cycle.layouts import Split
    from unshade.training.cycle.trainer import Run

_Settings = TypeVar("_Settings", presets.Settings, presets.Weights, Length)


def _weight(purpose: str) -> Any:
    return typer.Option(help=purpose, rich_help_panel="Loss weights (default: the preset's)")


def _tuning(purpose: str, *names: str) -> Any:
    return typer.Option(*names, help=purpose, rich_help_panel="Tuning (default: the preset's)")


def _folder(purpose: str) -> Any:
    return typer.Argument(help=purpose, exists=True, file_okay=False)


def scene(
    data: Annotated[Path, _folder("A data set, or a folder of shadowed pictures.")],
    clean: Annotated[Path | None, _folder("The folder of clean pictures to go with it.")] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The run's folder; a run there is resumed.")
    ] = Path("runs/scene-cycle"),
    paired: Annotated[
        bool | None,
        typer.Option(
            "--paired/--unpaired", help="Do the names match? By default yes, but for USR."
        ),
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="The compact networks or the paper's.")
    ] = "default",
    steps: Annotated[int | None, typer.Option(help="Train for this many steps in all.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long in all.")] = None,
    validate: Annotated[
        Path | None,
        typer.Option(
            help="Pairs for the curves, if not the test split.", exists=True, file_okay=False
        ),
    ] = None,
    start: Annotated[
        str | None, typer.Option(help="Begin from a scene model's file, or from 'shipped'.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds weights, order and augmentation.")] = 0,
    device: Annotated[Literal["auto", "cpu"], typer.Option(help="Auto prefers a GPU.")] = "auto",
    precision: Annotated[Precision | None, typer.Option(help="Mixed precision, for GPUs.")] = None,
    save_every: Annotated[float | None, _tuning("Seconds between checkpoints.")] = None,
    batch: Annotated[int | None, _tuning("Pictures of each domain, in each process.")] = None,
    size: Annotated[int | None, _tuning("The side of the working picture.")] = None,
    learning_rate: Annotated[float | None, _tuning("The generators' highest rate.")] = None,
    masks: Annotated[MaskName | None, _tuning("How a difference becomes a mask.")] = None,
    augment: Annotated[bool, _tuning("Turn, flip, crop and re-expose the pictures.")] = True,
    copies: Annotated[int | None, _tuning("Further augmented copies of each picture.")] = None,
    data_share: Annotated[float | None, _tuning("Train on this share of the pictures.")] = None,
    gamma1: Annotated[float | None, _weight("GAN.")] = None,
    gamma2: Annotated[float | None, _weight("Content, after the forward step.")] = None,
    gamma3: Annotated[float | None, _weight("Pixels, round the cycle.")] = None,
    gamma4: Annotated[float | None, _weight("Colour, content and style, round the cycle.")] = None,
    gamma5: Annotated[float | None, _weight("Masks.")] = None,
    beta1: Annotated[float | None, _weight("Pixels against the truth, times gamma3.")] = None,
    beta2: Annotated[float | None, _weight("Masks against the truth, times gamma5.")] = None,
    identity: Annotated[float | None, _weight("Leaving lit pixels alone.")] = None,
) -> None:
    """Train a shadow remover and a shadow adder on your own scenes, with or without pairs.

    DATA holds shadow/ and free/, or is ISTD, ISTD+, SRD or USR as unpacked.
    """
    split, test = _splits(data, clean, validate)
    if paired and not split.has_pairs:
        raise OptionError(f"{data} has no pairs; train on it with --unpaired")
    if start and (preset == "paper" or size is not None):
        raise OptionError("--start brings its own network and size; drop --preset and --size")
    settings = presets.preset(preset, paired=split.has_pairs if paired is None else paired)
    length = _given(presets.LENGTHS[preset], report_every=save_every)
    if steps is not None or minutes is not None:
        limits = {"steps": steps, "minutes": minutes}
        length = replace(length, **{k: math.inf if v is None else v for k, v in limits.items()})
    with needs_extra("train", "Training"):
        from unshade.training.cycle import trainer
        from unshade.training.export import load_corrector
    network = start_file = None
    if start:
        start_file = shipped("scene") if start == "shipped" else Path(start)
        network, card = load_corrector(start_file)
        if card.tasks != ["scene"]:
            raise OptionError(f"{start} is not a model for scenes")
        settings = presets.fine_tuning(settings, size=card.size)
    gammas = {f"gamma{n}": g for n, g in enumerate((gamma1, gamma2, gamma3, gamma4, gamma5), 1)}
    settings = _given(
        settings,
        weights=_given(settings.weights, **gammas, beta1=beta1, beta2=beta2, identity=identity),
        seed=seed,
        batch=batch,
        size=size,
        crop=size,
        learning_rate=learning_rate,
        mask=masks,
        augment=augment,
        copies=copies,
        data_share=data_share,
    )
    accelerator = trainer.join(cpu=device == "cpu", precision=precision)
    run = trainer.Run(
        output, settings, split, accelerator, validation=test, start=network, start_file=start_file
    )
    _train(run, length)
    accelerator.end_training()


def _given(settings: _Settings, **values: Any) -> _Settings:
    return replace(settings, **{name: v for name, v in values.items() if v is not None})


def _splits(data: Path, clean: Path | None, validate: Path | None) -> "tuple[Split, Split | None]":
    from unshade.training.cycle import layouts

    split, test = (layouts.Split(data, clean), None) if clean else layouts.find_splits(data)
    return split, layouts.find_validation(validate) if validate else test


def _train(run: "Run", length: Length) -> None:
    if not run.accelerator.is_main_process:
        for _ in run.train(length):
            pass
        return
    counts = " and ".join(str(len(stack)) for stack in run.data.stacks)
    say(
        f"{'Resuming after step ' + str(run.step) if run.step else 'Training'} with {counts} "
        f"{'pairs' if run.settings.paired else 'unpaired pictures'}, on "
        f"{run.accelerator.num_processes} x {run.accelerator.device.type}."
    )
    if not run.validate:
        say("The curves will show the losses alone; --validate adds Lab error and LPIPS.")
    with bars() as progress:
        for step, done, report in run.train(length):
            progress.show(run, f"Step {step}", done, 1)
            if report:
                shown = ("Lab error", "LPIPS", "PSNR", "cycle pixel")
                scores = ", ".join(f"{name} {report[name]:.4g}" for name in shown if name in report)
                say(f"Step {step}, {run.seconds / 60:.1f} min: {scores}")
    run.export()
    say(f"Wrote {run.remover} for 'unshade scene --model', and {run.adder}.")
