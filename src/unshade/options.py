"""Every option, declared once. The library, the command, the HTTP API and the page read it here."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from unshade.errors import OptionError

MethodName = Literal["fast", "invert"]
Preset = Literal["default", "unsupervised", "paper"]
Paper = Literal["natural", "white"]
Box = tuple[int, int, int, int]  # x, y, width and height, in the upright photo

_FARTHEST = 10_000_000  # pixels; beyond any photo, and exact in the geometry's 32-bit floats


def check_type(name: str, value: Any, kind: Any) -> Any:
    """The value, if it is of this kind."""
    if not isinstance(value, kind):
        wanted = {Integral: "a whole number", Real: "a number", bool: "True or False"}.get(kind)
        raise OptionError(
            f"{name} must be {wanted or f'of type {kind.__name__}'}, not {type(value).__name__}"
        )
    return value


def check_choice(name: str, value: object, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of: {', '.join(choices)}")
    return value


def as_path(value: object, what: str) -> Path:
    """A path that a caller gave as `what`."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise OptionError(f"{what} must be a path, not {type(value).__name__}")
    if not text or "\0" in text:
        raise OptionError(f"{what} must be a path, not {text!r}")
    if text == "-":
        raise OptionError(f"{what} cannot be '-', which stands for a pipe; give a file's name")
    path = Path(text)
    return path.absolute() if path == Path("-") else path  # or ./- would become a pipe


def parse_box(text: str, name: str) -> Box:
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise OptionError(f"{name} takes X,Y,W,H in whole pixels, not '{text}'") from None
    return x, y, width, height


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
    number = check_type(name, _without_numpy(value), Real)
    if not low <= number <= high:
        raise OptionError(f"{name} must be between {low} and {high}")
    return float(number)


def _several(values: object) -> list:
    values = _without_numpy(values)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [values]


def _without_numpy(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy and torch."""
    return value.tolist() if hasattr(value, "tolist") else value


@dataclass(frozen=True)
class About:
    """What the front ends need to know of an option, beside its name, type and default."""

    help: str
    metavar: str | None = None
    limits: tuple[int, int] | None = None  # of a number
    convert: Callable[[Any], Any] | None = None  # checks a value whose type alone cannot
    spelling: str | None = None  # in a command or a URL, where it is not the library's name
    text_type: Any = None  # likewise
    parse: Callable[[str, str], Any] | None = None  # from `text_type`; it also gets the name
    group: Literal["computing", "invert"] | None = None  # its section of the command's help
    in_requests: bool = True  # False if it names the server's own files or hardware
    label: str | None = None  # of its control on the page; without one, there is no control
    captions: Mapping[str, str] = field(default_factory=dict)  # on the page, under each choice


@dataclass(frozen=True, kw_only=True)
class OptionValues:
    """A value for every option. `unshade.Options` adds the task, which limits them."""

    method: Annotated[
        MethodName,
        About(
            "fast: a small network. invert: He et al.'s slow optimisation.",
            label="Method",
            captions={"fast": "At once", "invert": "Up to a minute a face"},
        ),
    ] = "fast"
    faces: Annotated[
        Iterable[int] | int,
        About(
            "Correct only this face, counted from 1 at the left. Several may be given.",
            "N",
            convert=face_numbers,
            spelling="face",
            text_type=list[int] | None,
        ),
    ] = ()
    box: Annotated[
        Box | None,
        About(
            "Where a face is that is not found, in pixels of the upright photo.",
            "X,Y,W,H",
            convert=_box,
            text_type=str | None,
            parse=parse_box,
        ),
    ] = None
    strength: Annotated[
        float,
        About("How much of the correction to apply.", "S", limits=(0, 2), label="Strength"),
    ] = 1.0
    soften: Annotated[
        float | None,
        About(
            "Also lighten the face's own shading, like a fill light.",
            "S",
            limits=(0, 1),
            label="Soften the face\N{RIGHT SINGLE QUOTATION MARK}s own shading",
        ),
    ] = None  # each task has its own default
    paper: Annotated[
        Paper,
        About(
            "natural: as the best-lit paper is. white: as from a scanner, with colours to match.",
            label="Paper",
            captions={"natural": "Keeps its colour", "white": "Like a scan"},
        ),
    ] = "natural"
    model: Annotated[
        Path | None,
        About("A network from 'unshade train'.", group="computing", in_requests=False),
    ] = None
    device: Annotated[
        str, About("cpu, cuda or cuda:N.", "D", convert=str, group="computing", in_requests=False)
    ] = "cpu"
    preset: Annotated[
        Preset,
        About(
            "unsupervised: uses nothing that learnt from shadows or marks. "
            "paper: the same with the published settings, much slower.",
            group="invert",
        ),
    ] = "default"
    prior: Annotated[
        Path | None,
        About("A StyleGAN2 checkpoint in rosinality's format.", group="invert", in_requests=False),
    ] = None
    seed: Annotated[int, About("The random seed.", "N", group="invert")] = 0

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            object.__setattr__(self, name, option.check(getattr(self, name)))
        fast = self.method == "fast"
        faults = {
            "faces count from 1": any(number < 1 for number in face_numbers(self.faces)),
            "give a face number or a box, not both": self.faces and self.box,
            "preset and prior go with the invert method": fast
            and (self.preset != "default" or self.prior),
            "model goes with the fast method": self.model and not fast,
        }
        for message, found in faults.items():
            if found:
                raise OptionError(message)

    @property
    def model_files(self) -> list[Path]:
        """The user's own networks that these options name."""
        return [path for path in (self.model, self.prior) if path]


@dataclass(frozen=True)
class Option:
    """One field of `OptionValues`."""

    name: str
    default: Any
    type: Any
    about: About

    @property
    def spelling(self) -> str:
        return self.about.spelling or self.name

    @property
    def text_type(self) -> Any:
        return self.about.text_type or self.type

    @property
    def text_default(self) -> Any:
        return None if self.about.text_type else self.default

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def is_file(self) -> bool:
        return Path in get_args(self.type)

    @property
    def help(self) -> str:
        limits = self.about.limits
        return self.about.help + (f" From {limits[0]} to {limits[1]}." if limits else "")

    def check(self, value: object) -> Any:
        """The value in its one spelling, so that equal options give an equal record and report."""
        if value is None and self.default is None:
            return None
        if self.about.convert:
            return self.about.convert(value)
        if self.about.limits:
            return _number(self.name, value, *self.about.limits)
        if self.choices:
            return check_choice(self.name, value, self.choices)
        if self.is_file:
            return as_path(value, self.name)
        return int(check_type(self.name, value, Integral))


OPTIONS = {f.name: Option(f.name, f.default, *get_args(f.type)) for f in fields(OptionValues)}


def from_text(given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The library's keywords for the options among a command's or a URL's values."""
    keywords = {}
    for name, option in OPTIONS.items():
        if (value := given.get(option.spelling)) is not None:
            parse = option.about.parse
            keywords[name] = parse(value, prefix + option.spelling) if parse else value
    return keywords
