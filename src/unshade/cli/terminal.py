"""Lines and progress bars. File names are shown as plain text, never as markup or escapes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(line: str, *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    encoding = stream.encoding or "utf-8"
    line = printable(line).encode(encoding, "backslashreplace").decode(encoding)
    print(line, file=stream, flush=True)


class Bars:
    """Named progress bars with the time left. Without a `display` they show nothing."""

    def __init__(self, display: "Progress | None") -> None:
        self._display = display
        self._bars: dict = {}

    def show(self, key: object, label: str, done: float, total: float | None) -> None:
        if self._display:
            if key not in self._bars:
                self._bars[key] = self._display.add_task("", total=None)
            self._display.update(
                self._bars[key], description=printable(label), completed=done, total=total
            )

    def remove(self, key: object) -> None:
        if self._display and key in self._bars:
            self._display.remove_task(self._bars.pop(key))


@contextmanager
def bars() -> Iterator[Bars]:
    """Progress bars on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield Bars(None)
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        "left",
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=300,
    ) as display:
        yield Bars(display)
