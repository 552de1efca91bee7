"""What to remove and how: the one set of options behind the library, the command and the page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from unshade.errors import OptionError

Task = Literal["portrait", "tattoo", "watermark", "scene"]
MethodName = Literal["fast", "invert"]
Preset = Literal["default", "paper"]
Box = tuple[int, int, int, int]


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
            if getattr(self, name) not in get_args(kind):
                raise OptionError(f"{name} must be one of: {', '.join(get_args(kind))}")
        check_strength(self.strength)
        scene, fast = self.task == "scene", self.method == "fast"
        faults = {
            "soften must be between 0 and 1": not 0 <= self.soften <= 1,
            "soften is for portraits only": self.soften and self.task != "portrait",
            "faces count from 1": any(number < 1 for number in self.faces),
            "give a face number or a box, not both": self.faces and self.box,
            "a box is X,Y,W,H with a positive width and height": self.box is not None
            and (len(self.box) != 4 or min(self.box[2:]) <= 0),
            "a scene has no faces to choose": scene and (self.faces or self.box),
            "the invert method needs a face, so scenes have only the fast one": scene and not fast,
            "preset and prior go with the invert method": fast
            and (self.preset != "default" or self.prior),
            "model goes with the fast method": self.model and not fast,
        }
        for message, found in faults.items():
            if found:
                raise OptionError(message)


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 2:
        raise OptionError("strength must be between 0 and 2")
