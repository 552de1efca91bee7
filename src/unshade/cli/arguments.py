"""The arguments that every task's command shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

_RESULTS = "Results"
PANELS = {None: None, "computing": "Computing", "invert": "With --method invert"}

# These stay text, since a Path cannot tell "-" from "./-", nor "" from ".".
Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT", help="Photos, folders to search for them, or - for standard input."
    ),
]


@dataclass(frozen=True)
class BatchArguments:
    """Which files a command reads and writes, and where it works: the same for every task."""

    inputs: Inputs
    mask: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            allow_dash=True,  # so that `plan` refuses it, and says why
            help="A picture of the photo's size, white where to fix.",
        ),
    ] = None
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE|FOLDER|-",
            help="Where results go; - is standard output. "
            "Without it: NAME-unshaded.EXT beside each input.",
            rich_help_panel=_RESULTS,
        ),
    ] = None
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="jpeg, png, tiff, webp, avif, heic, gif or bmp. Without it: the input's format.",
            rich_help_panel=_RESULTS,
        ),
    ] = None
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace any file at a result's name.", rich_help_panel=_RESULTS
        ),
    ] = False
    layers: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            file_okay=False,
            help="Also write the mask, the layers and a side-by-side sheet here.",
            rich_help_panel=_RESULTS,
        ),
    ] = None
    report: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False, help="Write each photo's outcome as JSON.", rich_help_panel=_RESULTS
        ),
    ] = None
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="A Ray cluster to work on: HOST:PORT, auto or local.",
            rich_help_panel=PANELS["computing"],
        ),
    ] = None
