"""`unshade models`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from unshade.cli.terminal import say
from unshade.errors import ModelError, OptionError, UnshadeError
from unshade.options import as_path


def models(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help="Which models. Without any: all.")
    ] = None,
    fetch: Annotated[bool, Option("--fetch", help="Download and check them now.")] = False,
    folder: Annotated[
        Path | None,
        Option(file_okay=False, help="Use this folder, not $UNSHADE_MODELS or the user's cache."),
    ] = None,
) -> None:
    """List the third-party models, or fetch them ahead for offline use.

    To work offline, run 'unshade models --fetch --folder FOLDER' on a connected machine, copy the
    folder, and set UNSHADE_MODELS to it. The fast methods need only 'faces'.
    """
    from rich.console import Console
    from rich.table import Column, Table

    from unshade.models import downloads as store

    names = names or list(store.MODELS)
    for name in names:
        if name not in store.MODELS:
            raise OptionError(f"there is no model '{name}'; choose from {', '.join(store.MODELS)}")
    if folder:
        os.environ["UNSHADE_MODELS"] = str(as_path(folder, "the folder"))
    failures = []
    for name in names if fetch else ():
        try:
            store.fetch(name)
        except UnshadeError as error:
            failures.append(str(error))

    table = Table(
        Column("Name", no_wrap=True), "For", Column("MB", justify="right"), "Licence", "Fetched"
    )
    for name in names:
        model, fetched = store.MODELS[name], "yes" if store.is_fetched(name) else "no"
        table.add_row(name, model.purpose, str(model.megabytes), model.licence, fetched)
    Console().print(table)
    say(f"Folder: {store.folder()}")
    if folder:
        say("Set UNSHADE_MODELS to this folder for the other commands to use it.")
    if failures:
        raise ModelError("\n".join(failures))
