"""Schedules for the one optimiser: the paper's, ours, and the paper's controlled experiments."""

from dataclasses import dataclass, replace
from typing import Literal

from unshade.options import Preset, Task

Unknown = Literal["latent", "noise", "mask", "colour"]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Some steps of Adam on some of the unknowns, with a weight for each term of the objective."""

    name: str
    steps: int
    moves: tuple[Unknown, ...]
    layered: bool = True  # whether the composed layers are compared, or the face by itself
    lpips: float = 0  # Eq. 4
    noise: float = 0  # Eq. 5-6
    squared: float = 0  # Eq. 8
    features: float = 0  # Eq. 9
    binary: float = 0  # Eq. 12; for marks only
    light: float = 0  # robust error in log light
    brighter: float = 1  # its weight where the picture is brighter than the photo
    oddness: float = 0  # the latent's distance from the average face
    roughness: float = 0  # of the mask's change from where it started
    extent: float = 0  # the size of that change


@dataclass(frozen=True, kw_only=True)
class Settings:
    stages: tuple[Stage, ...]
    size: int = 256  # of the layers, in pixels
    sketch: bool = False  # draw faces at 128 px with the generator's first blocks
    pretrained: bool = True  # False gives the generator random weights
    candidates: int = 500  # latents tried before the first stage
    directions: int | None = None  # principal directions of W to move in; None frees all of W+
    from_fast: bool = False  # start from the fast method's result
    first_lit: float = 0.5  # the mask's first value, without such a start
    surround: float = 1  # the weight of hair, ears and neck, where the face's is 1
    mask_widths: tuple[int, ...] = (16, 32, 64, 128, 128)
    latent_rate: float = 0.01
    mask_rate: float = 0.001
    colour_rate: float = 0.01
    anneal: bool = False  # take each stage's rates down to zero


PAPER = Settings(
    stages=(
        Stage(name="face", steps=300, moves=("latent", "noise"), layered=False, lpips=1, noise=1e5),
        Stage(name="mask", steps=50, moves=("mask", "colour"), squared=1, binary=0.002),
        Stage(name="details", steps=450, moves=("latent", "colour"), lpips=1, features=1),
    )
)

_FIT = Stage(name="face", steps=50, moves=("latent",), layered=False, light=1, oddness=0.02)
_MASK = Stage(name="mask", steps=25, moves=("mask", "colour"), light=1, roughness=0.003)
_ALL = replace(_MASK, name="details", steps=50, moves=("latent", "mask", "colour"), oddness=0.02)
SHADOW_ALONE = Settings(
    stages=(replace(_FIT, brighter=0.2), _MASK, _ALL),
    size=128,
    sketch=True,
    candidates=16,
    first_lit=0.8,
    surround=0.3,
    directions=96,
    mask_widths=(12, 16, 24, 32),
    latent_rate=0.1,
    mask_rate=0.01,
    anneal=True,
)
SHADOW = replace(SHADOW_ALONE, stages=(_FIT, _MASK, _ALL), from_fast=True)
MARK = replace(SHADOW, size=256)


def preset_settings(preset: Preset, task: Task) -> Settings:
    if preset == "paper":
        return PAPER
    return SHADOW if task == "portrait" else MARK
