"""Ctrl-C and SIGTERM: a clean stop and no traceback, whenever and however often they come."""

import os
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

STOPPED = 130
_PATIENCE = 3  # seconds that a clean stop gets, before another signal ends the process at once
_SHOW_CURSOR = b"\x1b[?25h"  # a progress bar hides it


def run(command: Callable[[], None]) -> int | str | None:
    """The command's exit code. The first signal raises KeyboardInterrupt in it."""
    first: float | None = None

    def stop(_: int, frame: FrameType | None) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            # A compiled module whose import is interrupted prints a traceback, or crashes.
            if _is_importing(frame):
                _exit_now()
            # In a finaliser, Python would print the exception and carry on.
            sys.unraisablehook = lambda _: _exit_now()
            raise KeyboardInterrupt
        if time.monotonic() - first > _PATIENCE:
            _exit_now()

    # A shell makes a job in the background deaf to Ctrl-C, and it must stay so.
    heard = [s for s in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(s) != signal.SIG_IGN]
    try:
        try:
            for number in heard:
                signal.signal(number, stop)
            command()
        finally:
            for number in heard:  # nothing is left to stop while Python shuts down
                signal.signal(number, signal.SIG_IGN)
    except SystemExit as exit:
        return exit.code if first is None else STOPPED
    except BaseException:
        if first is None:  # otherwise it is the interrupt, or what a library made of it
            raise
    return 0 if first is None else STOPPED


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _exit_now() -> None:
    """This is as safe as a kill: files get their names only when they are whole."""
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os._exit(STOPPED)
