"""`unshade check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from unshade.cli.arguments import Inputs


def check(
    inputs: Inputs,
    report: Annotated[
        Path | None, Option(dir_okay=False, help="Write every photo's score as JSON.")
    ] = None,
    sheet: Annotated[
        Path | None,
        Option(dir_okay=False, help="Write a contact sheet of the worst, before and after."),
    ] = None,
) -> None:
    """List the photos that need work, the worst first, and correct none."""
    from unshade.cli.checking import check_photos

    check_photos(inputs, report, sheet)
