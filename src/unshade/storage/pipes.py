"""Standard input and output, in the place of a photo's file and its result's."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unshade.errors import OptionError, OutputError

PIPE = Path("-")
_REDIRECTED = Path("/dev/stdin")


def input_files(sources: Iterable[Path]) -> list[Path]:
    """The files that these sources are read from. After `< a.jpg`, standard input is one too."""
    paths = list(sources)
    files = [path for path in paths if path != PIPE]
    return [*files, _REDIRECTED] if PIPE in paths and _REDIRECTED.is_file() else files


def read_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("'-' reads a photo from standard input; pipe one in, or add '< FILE'")
    return sys.stdin.buffer.read()


@contextmanager
def reserved_output() -> Iterator[Callable[[bytes], None]]:
    """Yield the only way to write to standard output.

    All else that is printed in the block goes to standard error, even from compiled libraries
    and child processes, since one stray line would spoil the picture.
    """
    if sys.stdout is None or sys.stdout.isatty():
        raise OptionError(
            "a picture is not written to a terminal; pipe it on, add '> FILE', or give -o FILE"
        )
    shared = sys.stdout.fileno()
    reserved = os.dup(shared)

    def write(data: bytes) -> None:
        try:
            with open(reserved, "wb", closefd=False) as file:
                file.write(data)
        except OSError as error:
            cause = "its reader has closed it" if isinstance(error, BrokenPipeError) else None
            raise OutputError(f"cannot write standard output: {cause or error.strerror}") from error

    os.dup2(sys.stderr.fileno(), shared)
    try:
        yield write
    finally:
        sys.stdout.flush()
        os.dup2(reserved, shared)
        os.close(reserved)
