"""A trained network's file: ONNX, with a card in its metadata that says how to run it."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unshade.errors import ModelError

FORMAT = 2  # in format 1 there is no `skin` or `score`
JUDGEMENTS = ("sun", "hat", "page")  # outputs that a network may have: one chance for a picture
KEY = "unshade"
_WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Card:
    """The inputs are `photo` and `hint`; the outputs `clean`, and maybe `mask`, `skin`, `score`."""

    tasks: list[str]
    size: int  # the side of a square with the working picture's area
    shape: dict[str, Any] | None = None  # of our compact network, to load it back into torch

    def dump(self) -> str:
        return json.dumps({"format": FORMAT, **dataclasses.asdict(self)})

    @classmethod
    def parse(cls, metadata: Mapping[str, str], path: Path) -> "Card":
        if KEY not in metadata:
            raise ModelError(f"{path} was not made by 'unshade train'")
        fields = json.loads(metadata[KEY])
        if (version := fields.pop("format")) > FORMAT:
            raise ModelError(f"{path} has format {version}, which needs a newer unshade")
        return cls(**fields)


def shipped(name: str) -> Path:
    return _WEIGHTS / f"{name}.onnx"
