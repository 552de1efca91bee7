"""Versioned training checkpoints, read without running code."""

import pickle
from pathlib import Path
from typing import Any

import torch

from unshade.errors import ModelError
from unshade.files import atomic

FORMAT = 1


def save(path: Path, kind: str, state: dict[str, Any]) -> None:
    """`state` holds tensors and plain Python values, nested at will."""
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({"format": FORMAT, "kind": kind, "state": state}, file)


def load(path: Path, kind: str) -> dict[str, Any]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version, found = stored["format"], stored["kind"]
    except (OSError, EOFError, RuntimeError, KeyError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} is not a readable unshade checkpoint") from error
    if version > FORMAT:
        raise ModelError(f"{path} has format {version}, which needs a newer unshade")
    if found != kind:
        raise ModelError(f"{path} is a checkpoint of {found} training, not of {kind} training")
    return stored["state"]
