"""The options of the four commands that correct photos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from unshade.options import MethodName, Preset, Task

_RESULTS, _COMPUTE, _INVERT = "Results", "Computing", "With --method invert"

Inputs = Annotated[
    list[Path],
    Argument(metavar="INPUT", readable=False, help="Photos, or folders to search for them."),
]
Method = Annotated[
    MethodName, Option(help="fast: a small network. invert: He et al.'s slow optimisation.")
]
Faces = Annotated[
    list[int] | None,
    Option(metavar="N", help="Correct only this face, counted from 1 at the left. Repeatable."),
]
Box = Annotated[
    str | None, Option(metavar="X,Y,W,H", help="Where a face is, in pixels of the upright photo.")
]
Soften = Annotated[
    float, Option(metavar="S", help="0 to 1: also lift the face's own shading, like a fill light.")
]
Mask = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="A picture of the photo's size, white where to fix."),
]
Strength = Annotated[
    float, Option(metavar="S", help="0 to 2: how much of the correction to apply.")
]
Output = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="FILE|FOLDER",
        help="Where results go. Without it: NAME-unshaded.EXT beside each input.",
        rich_help_panel=_RESULTS,
    ),
]
Format = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="jpeg, png, tiff, webp, avif, heic, gif or bmp. Without it: the input's format.",
        rich_help_panel=_RESULTS,
    ),
]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Replace any file at a result's name.", rich_help_panel=_RESULTS),
]
Layers = Annotated[
    Path | None,
    Option(
        metavar="FOLDER",
        file_okay=False,
        help="Also write the mask, the layers and a side-by-side sheet here.",
        rich_help_panel=_RESULTS,
    ),
]
Report = Annotated[
    Path | None,
    Option(dir_okay=False, help="Write each photo's outcome as JSON.", rich_help_panel=_RESULTS),
]
Model = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        resolve_path=True,
        help="A network from 'unshade train'.",
        rich_help_panel=_COMPUTE,
    ),
]
Device = Annotated[str, Option(metavar="D", help="cpu, cuda or cuda:N.", rich_help_panel=_COMPUTE)]
Ray = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="A Ray cluster to work on: HOST:PORT, auto or local.",
        rich_help_panel=_COMPUTE,
    ),
]
PresetName = Annotated[
    Preset, Option(help="paper: the published settings, much slower.", rich_help_panel=_INVERT)
]
Prior = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        resolve_path=True,
        help="A StyleGAN2 checkpoint in rosinality's format.",
        rich_help_panel=_INVERT,
    ),
]
Seed = Annotated[int, Option(metavar="N", min=0, help="The random seed.", rich_help_panel=_INVERT)]


def portrait(
    inputs: Inputs,
    method: Method = "fast",
    face: Faces = None,
    box: Box = None,
    soften: Soften = 0.0,
    strength: Strength = 1.0,
    output: Output = None,
    format: Format = None,
    overwrite: Overwrite = False,
    layers: Layers = None,
    report: Report = None,
    model: Model = None,
    device: Device = "cpu",
    ray: Ray = None,
    preset: PresetName = "default",
    prior: Prior = None,
    seed: Seed = 0,
) -> None:
    """Take cast shadows off faces."""
    _correct("portrait", locals())


def scene(
    inputs: Inputs,
    mask: Mask = None,
    strength: Strength = 1.0,
    output: Output = None,
    format: Format = None,
    overwrite: Overwrite = False,
    layers: Layers = None,
    report: Report = None,
    model: Model = None,
    device: Device = "cpu",
    ray: Ray = None,
) -> None:
    """Take shadows out of any scene."""
    _correct("scene", locals())


def marks(
    context: Context,
    inputs: Inputs,
    method: Method = "fast",
    mask: Mask = None,
    face: Faces = None,
    box: Box = None,
    strength: Strength = 1.0,
    output: Output = None,
    format: Format = None,
    overwrite: Overwrite = False,
    layers: Layers = None,
    report: Report = None,
    model: Model = None,
    device: Device = "cpu",
    ray: Ray = None,
    preset: PresetName = "default",
    prior: Prior = None,
    seed: Seed = 0,
) -> None:
    """The tattoo and watermark commands, which differ only in name."""
    _correct("tattoo" if context.info_name == "tattoo" else "watermark", locals())


def _correct(task: Task, arguments: dict) -> None:
    from unshade.cli.correcting import correct

    correct(task, **{name: value for name, value in arguments.items() if name != "context"})
