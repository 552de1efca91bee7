"""What to remove and how: the one set of options behind the library, the command and the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

from unshade.errors import OptionError
from unshade.storage.files import as_path

Task = Literal["portrait", "tattoo", "watermark", "scene"]
MethodName = Literal["fast", "invert"]
Preset = Literal["default", "paper"]
Box = tuple[int, int, int, int]

_FARTHEST = 10_000_000  # pixels; beyond any photo, and exact in the geometry's 32-bit floats


@dataclass(frozen=True)
class Options:
    task: Task
    method: MethodName = "fast"
    strength: float = 1.0
    soften: float = 0.0
    faces: tuple[int, ...] = ()  # from 1, left to right; empty means all
    box: Box | None = None  # x, y, width and height of a face, in the upright picture
    model: Path | None = None
    device: str = "cpu"
    preset: Preset = "default"
    prior: Path | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, kind in (("task", Task), ("method", MethodName), ("preset", Preset)):
            if not isinstance(value := getattr(self, name), str) or value not in get_args(kind):
                raise OptionError(f"{name} must be one of: {', '.join(get_args(kind))}")
        # One spelling for each value, so that equal options give an equal record and report.
        plain = {
            "strength": check_strength(self.strength),
            "soften": _number("soften", self.soften, 0, 1),
            "faces": face_numbers(self.faces),
            "box": None if self.box is None else _box(self.box),
            "model": None if self.model is None else as_path(self.model, "model"),
            "device": str(self.device),
            "prior": None if self.prior is None else as_path(self.prior, "prior"),
            "seed": int(check_type("seed", self.seed, Integral)),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        scene, fast = self.task == "scene", self.method == "fast"
        faults = {
            "soften is for portraits only": self.soften and self.task != "portrait",
            "faces count from 1": any(number < 1 for number in self.faces),
            "give a face number or a box, not both": self.faces and self.box,
            "a scene has no faces to choose": scene and (self.faces or self.box),
            "the invert method needs a face, so scenes have only the fast one": scene and not fast,
            "preset and prior go with the invert method": fast
            and (self.preset != "default" or self.prior),
            "model goes with the fast method": self.model and not fast,
        }
        for message, found in faults.items():
            if found:
                raise OptionError(message)


def check_type(name: str, value: Any, kind: Any) -> Any:
    """The value, if it is of this kind."""
    if not isinstance(value, kind):
        wanted = {Integral: "a whole number", Real: "a number", bool: "True or False"}.get(kind)
        raise OptionError(
            f"{name} must be {wanted or f'of type {kind.__name__}'}, not {type(value).__name__}"
        )
    return value


def check_strength(strength: object) -> float:
    return _number("strength", strength, 0, 2)


def face_numbers(faces: object) -> tuple[int, ...]:
    """One face's number or several, in order and each once."""
    numbers = () if faces is None else _several(faces)
    return tuple(sorted({int(check_type("a face's number", n, Integral)) for n in numbers}))


def _box(box: object) -> tuple[float, ...]:
    values = [_number("each of a box's X,Y,W,H", v, -_FARTHEST, _FARTHEST) for v in _several(box)]
    if len(values) != 4 or min(values[2:]) < 1:
        raise OptionError("a box is X,Y,W,H with a width and height of at least one pixel")
    return tuple(int(value) if value.is_integer() else value for value in values)


def _number(name: str, value: object, low: int, high: int) -> float:
    number = check_type(name, _plain(value), Real)
    if not low <= number <= high:
        raise OptionError(f"{name} must be between {low} and {high}")
    return float(number)


def _several(values: object) -> list:
    values = _plain(values)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [values]


def _plain(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy and torch."""
    return value.tolist() if hasattr(value, "tolist") else value
