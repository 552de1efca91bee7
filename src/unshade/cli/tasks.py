"""A command for each row of the table of tasks."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from unshade.cli.arguments import PANELS, BatchArguments
from unshade.options import Option, from_text
from unshade.tasks.options import Options
from unshade.tasks.table import Task


def command_for(task: Task) -> Callable[..., None]:
    """A function whose signature tells Typer the task's options."""
    shared = dict(inspect.signature(BatchArguments).parameters)
    if not task.mask_in_command:
        del shared["mask"]

    def command(**given: Any) -> None:
        from unshade.cli.correcting import correct

        options = Options(task.name, **from_text(given, "--"))
        correct(options, BatchArguments(**{name: given[name] for name in shared}))

    parameters = [*shared.values(), *map(_parameter, task.options)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(option: Option) -> inspect.Parameter:
    flag = typer.Option(
        help=option.help,
        metavar=option.about.metavar,
        rich_help_panel=PANELS[option.about.group],
        exists=option.is_file,
        dir_okay=False,
        resolve_path=option.is_file,
    )
    return inspect.Parameter(
        option.spelling,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.text_default,
        annotation=Annotated[option.text_type, flag],
    )
