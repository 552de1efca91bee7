"""Digests of all that a result depends on, but for the photo."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from unshade.errors import ModelError
from unshade.storage.files import digest, fingerprint, stamp
from unshade.tasks.options import Options


def recipe(options: Options, mask: np.ndarray | None) -> str:
    """Equal for equal options, masks and networks, wherever their files lie.

    The device is left out, so that a batch that stopped on a GPU can go on without one.
    """
    values = {
        option.name: getattr(options, option.name)
        for option in options.row.options
        if not option.is_file and option.name != "device"
    }
    pixels = None if mask is None else (mask.shape, hashlib.sha256(mask.tobytes()).hexdigest())
    return fingerprint(options.task, sorted(values.items()), pixels, networks(options))


def networks(options: Options) -> str:
    """Equal while the files of the networks that these options run have the same content."""
    files = [options.model] if options.model else options.row.all_weights
    files += filter(None, [options.prior])
    try:
        return fingerprint(*(_digest(file, stamp(file)) for file in files))
    except OSError as error:
        raise ModelError(f"cannot load the model {error.filename}: {error.strerror}") from error


@functools.lru_cache(maxsize=16)
def _digest(path: Path, _stamp: str) -> str:
    return digest(path)
