"""Versioned training checkpoints, read without running code."""

import pickle
from pathlib import Path
from typing import Any

import torch

from unshade.errors import ModelError
from unshade.training.migration import from_format_1

FORMAT = 2
NAME = "checkpoint.pt"


def save(folder: Path, kind: str, state: dict[str, Any]) -> None:
    """`state` holds tensors and plain Python values, nested at will."""
    with (folder / NAME).open("wb") as file:
        torch.save({"format": FORMAT, "kind": kind, "state": state}, file)


def load(folder: Path, kind: str) -> dict[str, Any] | None:
    """The state of the run in this folder, in today's format; None if there is no run."""
    path = folder / NAME
    if not path.exists():
        return None
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version, found = stored["format"], stored["kind"]
    except (OSError, EOFError, RuntimeError, KeyError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} is not a readable unshade checkpoint") from error
    if version > FORMAT:
        raise ModelError(f"{path} has format {version}, which needs a newer unshade")
    if found != kind:
        raise ModelError(f"{path} is a checkpoint of {found} training, not of {kind} training")
    return from_format_1(kind, stored["state"]) if version == 1 else stored["state"]
