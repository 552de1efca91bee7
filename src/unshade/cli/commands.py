"""The table of commands. Their modules import the heavy ones only when a command runs."""

import logging
import sys
import warnings
from typing import Annotated

import typer

from unshade.cli import check, evaluate, models, serve, tasks, train
from unshade.cli.default_command import WithDefaultCommand
from unshade.cli.terminal import say
from unshade.errors import OptionError, UnshadeError
from unshade.tasks.table import TASKS

app = typer.Typer(
    cls=WithDefaultCommand,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for task in TASKS.values():
    app.command(task.name, help=task.summary)(tasks.command_for(task))
app.command()(check.check)
app.command()(evaluate.evaluate)
app.command()(models.models)
app.command()(serve.serve)
app.add_typer(train.app, name="train")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"unshade {version('unshade')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Take unwanted shadows out of photographs, at full resolution.

    With no command, 'unshade INPUT...' is 'unshade auto INPUT...'.
    """


def run() -> None:
    """Run the command line, and show an error that a user can mend as a message."""
    # The codecs remark on odd metadata without naming the file; what matters becomes a note.
    warnings.filterwarnings("ignore", module="PIL")
    for codec in ("tifffile", "imagecodecs"):
        logging.getLogger(codec).disabled = True
    try:
        app(prog_name="unshade")
    except (UnshadeError, OSError) as error:
        for line in f"Error: {error}".splitlines():
            say(line, error=True)
        sys.exit(2 if isinstance(error, OptionError) else 1)
