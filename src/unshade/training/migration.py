"""Brings a checkpoint of format 1 to today's."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from unshade.training.cycle.settings import LENGTHS
from unshade.training.length import Length
from unshade.training.network import Shape


def from_format_1(kind: str, old: dict[str, Any]) -> dict[str, Any]:
    old = _without_soften(old)
    state = {key: old[key] for key in ("step", "seconds", "history")}
    if kind == "cycle":
        scheme, settings = old["scheme"], old["identity"]
        state |= {"scheme": scheme, "averaged": scheme.pop("averaged"), "settings": settings}
        length = LENGTHS[settings["preset"]]  # its own was not stored
        del settings["start"]
    else:
        state |= {key: old[key] for key in ("network", "optimiser")} | {"averaged": old["network"]}
        state["settings"] = {key: old[key] for key in ("batch", "rate", "variety", "seed")}
        length = Length(steps=old["steps"]) if old["steps"] else Length(minutes=old["minutes"])
    return state | {"length": dataclasses.asdict(length), "shape": _shape(kind, state["averaged"])}


def _without_soften(value: Any) -> Any:
    """The network's head had seven outputs, and keeps the first four.

    No other layer has seven, so the same test finds the optimisers' moments for it.
    """
    if isinstance(value, Tensor):
        return value[:4].clone() if value.ndim in (1, 4) and len(value) == 7 else value
    if isinstance(value, dict):
        return {key: _without_soften(each) for key, each in value.items()}
    return [_without_soften(each) for each in value] if isinstance(value, list) else value


def _shape(kind: str, weights: Mapping[str, Tensor]) -> dict[str, Any] | None:
    """The shape was not stored, and the weights give it. The paper's U-Net has none."""
    if "head.weight" not in weights:
        return None
    fine = weights.get("refiner.read.0.weight")
    at4, at8, at16 = (len(weights[f"up{stride}.below.weight"]) for stride in (4, 8, 16))
    shape = Shape(
        widths=(16 if fine is None else len(fine), at4, at8, at16),
        attention=sum(name.endswith(".qkv.weight") for name in weights),
        refine=fine is not None,
        additive=kind == "marks",
        hints=weights["plain4.weight"].shape[1] - 3,
    )
    return dataclasses.asdict(shape)
