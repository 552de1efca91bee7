"""`unshade train scene`: cycle training, paired or unpaired."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from unshade.cli.terminal import say
from unshade.cli.train_shared import show_run, with_given
from unshade.errors import OptionError, needs_extra
from unshade.training.cycle import settings as presets
from unshade.training.cycle.settings import CycleSettings, MaskName, Precision, PresetName
from unshade.training.length import check_unchanged

if TYPE_CHECKING:
    from unshade.training.cycle.layouts import Split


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
        PresetName | None, typer.Option(help="The compact networks (default) or the paper's.")
    ] = None,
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
    seed: Annotated[int | None, typer.Option(help="Seeds weights, order and augmentation.")] = None,
    device: Annotated[Literal["auto", "cpu"], typer.Option(help="Auto prefers a GPU.")] = "auto",
    precision: Annotated[Precision | None, typer.Option(help="Mixed precision, for GPUs.")] = None,
    save_every: Annotated[float | None, _tuning("Seconds between checkpoints.")] = None,
    batch: Annotated[int | None, _tuning("Pictures of each domain, in each process.")] = None,
    size: Annotated[int | None, _tuning("The side of the working picture.")] = None,
    learning_rate: Annotated[float | None, _tuning("The generators' highest rate.")] = None,
    masks: Annotated[MaskName | None, _tuning("How a difference becomes a mask.")] = None,
    augment: Annotated[bool | None, _tuning("Turn, flip, crop and re-expose the pictures.")] = None,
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
    with needs_extra("train", "Training"):
        from unshade.training.cycle.objective import CycleObjective, join
        from unshade.training.loop import Run
        from unshade.training.saved import SavedRun, StartingModel
    first = StartingModel([start], "scene") if start else None
    network = first.network if first else None
    inputs = [*split.files(), *(test.files() if test else [])]
    saved = SavedRun(output, CycleObjective.kind, CycleObjective.files, inputs, first)
    if saved.stored:
        settings = CycleSettings.stored(saved.stored["settings"])
        asked = {"preset": preset or settings.preset}
        check_unchanged(
            output, saved.stored["settings"], asked | ({} if paired is None else {"paired": paired})
        )
        network = saved.stored_network()
    else:
        settings = presets.preset(
            preset or "default", paired=split.has_pairs if paired is None else paired
        )
        if first:
            settings = presets.fine_tuning(settings, size=first.size)
    gammas = {f"gamma{n}": g for n, g in enumerate((gamma1, gamma2, gamma3, gamma4, gamma5), 1)}
    settings = with_given(
        settings,
        weights=with_given(settings.weights, **gammas, beta1=beta1, beta2=beta2, identity=identity),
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
    length = saved.length(presets.LENGTHS[settings.preset]).changed(steps, minutes, save_every)
    accelerator = join(cpu=device == "cpu", precision=precision)
    objective = CycleObjective(settings, split, accelerator, validation=test, start=network)
    if accelerator.is_main_process and not test:
        say("The curves will show the losses alone; --validate adds Lab error and LPIPS.")
    counts = " and ".join(str(len(stack)) for stack in objective.data.stacks)
    pictures = f"{counts} {'pairs' if settings.paired else 'unpaired pictures'}"
    machines = f"{accelerator.num_processes} x {accelerator.device.type}"
    show_run(Run(saved, objective), length, f"with {pictures}, on {machines}")
    if accelerator.is_main_process:
        remover, adder = output / "remover.onnx", output / "adder.onnx"
        say(f"Wrote {remover} for 'unshade scene --model', and {adder}.")
    accelerator.end_training()


def _splits(data: Path, clean: Path | None, validate: Path | None) -> "tuple[Split, Split | None]":
    from unshade.training.cycle import layouts

    split, test = (layouts.Split(data, clean), None) if clean else layouts.find_splits(data)
    return split, layouts.find_validation(validate) if validate else test
