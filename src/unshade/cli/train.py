"""`unshade train`: packs, and the shipped networks' training."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from unshade.cli import train_scene
from unshade.cli.terminal import bars, say
from unshade.errors import needs_extra

app = typer.Typer(no_args_is_help=True, help="Train a network of your own.")


def _folders(purpose: str) -> Any:
    return typer.Option(help=f"{purpose} Repeatable.", exists=True, file_okay=False)


@app.command()
def pack(
    output: Annotated[Path, typer.Argument(help="The pack file to write.", dir_okay=False)],
    faces: Annotated[list[Path] | None, _folders("Portraits without cast shadows.")] = None,
    prior_faces: Annotated[int, typer.Option(help="Faces to draw from the prior.", min=0)] = 0,
    backdrops: Annotated[list[Path] | None, _folders("Scenes without cast shadows.")] = None,
    pairs: Annotated[list[Path] | None, _folders("Real scenes in shadow/ and free/.")] = None,
    font: Annotated[
        list[Path] | None,
        typer.Option(help="A font file. Repeatable.", exists=True, dir_okay=False),
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the prior's faces.", min=0)] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Prepare one compact file from which a network trains offline."""
    if output.exists() and not overwrite:
        raise typer.BadParameter(f"{output} exists; add --overwrite to replace it")
    with needs_extra("train", "Training"):
        from unshade.training import packing
        from unshade.training.pack import Entry, write
    sources = packing.Sources(
        faces or (), prior_faces, backdrops or (), pairs or (), font or (), seed
    )
    entries = packing.entries(sources, lambda path, why: say(f"Left out {path}: {why}."))

    def shown() -> Iterator[Entry]:
        with bars() as progress:
            for count, entry in enumerate(itertools.chain(packing.weight_entries(), entries)):
                progress.show(sources, f"Packing {entry[0].partition('/')[0]}", count, None)
                yield entry

    write(output, shown())
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.0f} MB).")


def _supervised(
    context: typer.Context,
    packs: Annotated[list[Path], typer.Argument(help="Files from 'unshade train pack'.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The run's folder; a run there is resumed."),
    ] = None,
    minutes: Annotated[float, typer.Option(help="Train for this long in all.")] = 60,
    steps: Annotated[int | None, typer.Option(help="Or this many steps: repeats exactly.")] = None,
    start: Annotated[
        str | None, typer.Option(help="Begin from a trained model's file, or from 'shipped'.")
    ] = None,
    batch: Annotated[int, typer.Option(help="Pictures in each step.")] = 32,
    rate: Annotated[float, typer.Option(help="The highest learning rate.")] = 2e-3,
    variety: Annotated[int, typer.Option(help="Shapes to draw at the start.")] = 9000,
    seed: Annotated[int, typer.Option(help="Seeds weights and synthesis.", min=0)] = 0,
    device: Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")] = "cpu",
) -> None:
    with needs_extra("train", "Training"):
        from unshade.network_file import shipped
        from unshade.training import supervised
        from unshade.training.export import export, load_corrector
        from unshade.training.pack import Pack
    name = str(context.info_name)
    recipe = supervised.RECIPES[name]
    folder = output or Path("runs", name)
    settings = supervised.Settings(minutes, steps, batch, rate, variety, seed, device)
    first = None
    if start:
        first, _ = load_corrector(shipped(recipe.tasks[0]) if start == "shipped" else Path(start))
    trainer = supervised.Trainer(name, Pack(packs), folder, settings, first)
    say(f"Resuming after step {trainer.step}." if trainer.step else f"Training in {folder}.")
    with bars() as progress:
        network = trainer.run(lambda done: progress.show(name, f"Step {trainer.step}", done, 1))
    export(network, folder / "model.onnx", tasks=recipe.tasks, size=recipe.size, compact=True)
    say(f"Wrote {folder / 'model.onnx'} for 'unshade {recipe.tasks[0]} --model'.")


app.command("portrait", help="Train the portrait network on synthetic shadows.")(_supervised)
app.command("marks", help="Train the tattoo and watermark network on synthetic marks.")(_supervised)
app.command("scene-synthetic", help="Train the scene network on synthetic shadows.")(_supervised)
app.command()(train_scene.scene)
