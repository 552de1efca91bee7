"""Digests of all that a result depends on, but for the photo."""

import functools
import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from unshade.errors import ModelError
from unshade.models.network_file import shipped
from unshade.options import Options
from unshade.storage.files import digest, fingerprint, stamp


def recipe(options: Options, mask: np.ndarray | None) -> str:
    """Equal for equal options, masks and networks, wherever their files lie.

    The device is left out, so that a batch that stopped on a GPU can go on without one.
    """
    values = asdict(options)
    for name in ("model", "prior", "device"):
        del values[name]
    pixels = None if mask is None else (mask.shape, hashlib.sha256(mask.tobytes()).hexdigest())
    return fingerprint(sorted(values.items()), pixels, networks(options))


def networks(options: Options) -> str:
    """Equal while the files of the networks that these options run have the same content."""
    files = [options.model or shipped(options.task), *filter(None, [options.prior])]
    try:
        return fingerprint(*(_digest(file, stamp(file)) for file in files))
    except OSError as error:
        raise ModelError(f"cannot load the model {error.filename}: {error.strerror}") from error


@functools.lru_cache(maxsize=16)
def _digest(path: Path, _stamp: str) -> str:
    return digest(path)
