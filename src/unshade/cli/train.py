"""`unshade train`: packs, and the shipped networks' training."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from unshade.cli import train_scene
from unshade.cli.terminal import bars, say
from unshade.cli.train_shared import show_run, with_given
from unshade.errors import needs_extra
from unshade.storage.outputs import Output, Replaces
from unshade.training.length import Length

app = typer.Typer(no_args_is_help=True, help="Train a network of your own.")


Paths = list[Path] | None


def _folders(purpose: str) -> Any:
    return typer.Option(help=f"{purpose} Repeatable.", exists=True, file_okay=False)


def _files(purpose: str) -> Any:
    return typer.Option(help=f"{purpose} Repeatable.", exists=True, dir_okay=False)


@app.command()
def pack(
    output: Annotated[Path, typer.Argument(help="The pack file to write.", dir_okay=False)],
    faces: Annotated[Paths, _folders("Evenly lit portraits.")] = None,
    shaded_faces: Annotated[Paths, _folders("Portraits under a brim or in hard sun.")] = None,
    prior_faces: Annotated[int, typer.Option(help="Faces to draw from the prior.", min=0)] = 0,
    hats: Annotated[Paths, _folders("Hats alone, transparent around or outlined.")] = None,
    backdrops: Annotated[Paths, _folders("Surfaces and scenes without cast shadows.")] = None,
    photos: Annotated[Paths, _folders("Everyday photos that need no correction.")] = None,
    people: Annotated[Paths, _folders("The same, of people.")] = None,
    shadowed: Annotated[Paths, _folders("Photos with a shadow and no truth.")] = None,
    pages: Annotated[Paths, _folders("Evenly lit scans of pages.")] = None,
    cutouts: Annotated[Paths, _folders("Subjects, transparent around or outlined.")] = None,
    pairs: Annotated[Paths, _folders("Real scenes in shadow/ and free/.")] = None,
    font: Annotated[Paths, _files("A font file.")] = None,
    outlines: Annotated[Paths, _files("Outlines of skin, hats and subjects.")] = None,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out the one person in eight that we measure.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Seeds the prior's faces.", min=0)] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Prepare one compact file from which a network trains offline."""
    with needs_extra("train", "Training"):
        from unshade.training import packing
        from unshade.training.pack import Entry, write
    sources = packing.Sources(
        faces=faces or (),
        shaded_faces=shaded_faces or (),
        prior_faces=prior_faces,
        hats=hats or (),
        backdrops=backdrops or (),
        photos=photos or (),
        people=people or (),
        shadowed=shadowed or (),
        pages=pages or (),
        cutouts=cutouts or (),
        pairs=pairs or (),
        fonts=font or (),
        outlines=outlines or (),
        hold_out=hold_out,
        seed=seed,
    )
    replaces: Replaces = "any file" if overwrite else "nothing"
    remedy = "add --overwrite to replace it"
    target = Output(
        output, inputs=sources.files(), replaces=replaces, remedy=remedy, kind="training"
    )
    target.check()
    entries = packing.entries(sources, lambda path, why: say(f"Left out {path}: {why}."))

    def shown() -> Iterator[Entry]:
        with bars() as progress:
            for count, entry in enumerate(entries):
                progress.show(sources, f"Packing {entry[0].partition('/')[0]}", count, None)
                yield entry

    with target.writing() as partial:
        write(partial, shown())
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.0f} MB).")


def _supervised(
    context: typer.Context,
    packs: Annotated[list[Path], typer.Argument(help="Files from 'unshade train pack'.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The run's folder; a run there is resumed."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Train this long in all. 60 by default.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Or this many steps: repeats exactly.")] = None,
    start: Annotated[
        list[str] | None,
        typer.Option(help="Fine-tune a trained model's file, or 'shipped'. Several are averaged."),
    ] = None,
    batch: Annotated[int | None, typer.Option(help="Pictures in each step. 8 by default.")] = None,
    rate: Annotated[
        float | None,
        typer.Option(help="The highest learning rate. By default 0.0015, or 0.0005 with --start."),
    ] = None,
    variety: Annotated[
        int | None, typer.Option(help="Shapes to draw at the start. 6000 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds weights and synthesis.", min=0)] = None,
    device: Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")] = "cpu",
) -> None:
    with needs_extra("train", "Training"):
        from unshade.training import supervised
        from unshade.training.loop import Run
        from unshade.training.pack import Pack
        from unshade.training.saved import SavedRun, StartingModel
    name = str(context.info_name)
    task, folder = supervised.RECIPES[name].tasks[0], output or Path("runs", name)
    first = StartingModel(start, task) if start else None
    pack = Pack(packs)
    saved = SavedRun(folder, name, supervised.SupervisedObjective.files, packs, first)
    length = saved.length(Length(minutes=60, report_every=120)).changed(steps, minutes)
    if saved.stored:
        settings = supervised.SupervisedSettings(**saved.stored["settings"])
    else:
        settings = supervised.FINE_TUNING if start else supervised.SupervisedSettings()
    settings = with_given(settings, batch=batch, rate=rate, variety=variety, seed=seed)
    network = saved.stored_network() or supervised.starting_network(
        name, pack, first.network if first else None, settings.seed
    )
    run = Run(saved, supervised.SupervisedObjective(name, pack, settings, network, device))
    show_run(run, length, f"in {folder}")
    say(f"Wrote {folder / 'model.onnx'} for 'unshade {task} --model'.")


app.command("portrait", help="Train the portrait network on synthetic shadows.")(_supervised)
app.command("marks", help="Train the tattoo and watermark network on synthetic marks.")(_supervised)
app.command("scene-synthetic", help="Train the scene network on synthetic shadows.")(_supervised)
app.command()(train_scene.scene)
