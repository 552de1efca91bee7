"""The errors that a user can cause and mend. Their messages are written to be shown as they are."""

from collections.abc import Iterator
from contextlib import contextmanager


class UnshadeError(Exception):
    """Something about the input or the set-up is wrong; the message names it."""


class OptionError(UnshadeError, ValueError):
    """An option is out of range, or does not go with the others."""


class OutputError(UnshadeError):
    """A file cannot be written, or what has its name may not be replaced."""


class NoFaceError(UnshadeError):
    """The photo holds no face, or not the one asked for."""


class ModelError(UnshadeError):
    """A model could not be fetched or read."""


class MissingExtraError(UnshadeError):
    """A feature needs packages that are not installed."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import inside the block into a message that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra ({error.name} is missing). "
            f"In unshade's folder, run: pip install '.[{extra}]'"
        ) from error
