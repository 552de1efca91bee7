"""`unshade INPUT...` is `unshade auto INPUT...`."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

from unshade.cli.terminal import printable
from unshade.tasks.table import DEFAULT_TASK


class WithDefaultCommand(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = {flag for parameter in self.get_params(ctx) for flag in parameter.opts}
        if not args or args[0] in own:
            return super().parse_args(ctx, args)
        index = self._first_word(args)
        if index is None:
            return super().parse_args(ctx, [DEFAULT_TASK, *args])
        if (word := args[index]) in self.commands:
            return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
        # After a slip such as `unshade chekc trip`, correcting the whole trip would be no help.
        if word != "-" and word == Path(word).stem and not os.path.lexists(word):
            close = get_close_matches(word.lower(), list(self.commands), n=1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            ctx.fail(f"No such command, file or folder: '{printable(word)}'.{hint}")
        return super().parse_args(ctx, [DEFAULT_TASK, *args])

    def _first_word(self, args: list[str]) -> int | None:
        """Where the first argument is that is no option nor its value, unless after `--`."""
        take_values = {
            flag
            for command in self.commands.values()
            for parameter in command.params
            if not getattr(parameter, "is_flag", False)
            for flag in parameter.opts
        }
        index = 0
        while index < len(args) and args[index] != "--":
            if args[index] == "-" or not args[index].startswith("-"):
                return index
            index += 2 if args[index] in take_values else 1
        return None
