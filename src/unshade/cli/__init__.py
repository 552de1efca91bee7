"""The `unshade` command. It takes charge of Ctrl-C before it imports anything slow."""

import sys

from unshade.cli import stopping


def main() -> None:
    """Exit with 0 if all went well, 1 if something failed, 2 for wrong usage, 130 if stopped."""
    sys.exit(stopping.run(_command))


def _command() -> None:
    from unshade.cli import commands

    commands.run()
