"""Schedules for the one optimiser: the paper's, ours, and the paper's controlled experiments."""

from dataclasses import dataclass, replace
from typing import Literal

from unshade.options import Preset
from unshade.tasks.table import Task

Unknown = Literal["latent", "noise", "mask", "colour"]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Some steps of Adam on some of the unknowns, with a weight for each term of the objective."""

    name: str
    steps: int
    moves: tuple[Unknown, ...]
    layered: bool = True  # whether the composed layers are compared, or the face by itself
    drawn: int = 256  # the size at which the generator draws; 128 or less is ten times quicker
    lpips: float = 0  # Eq. 4
    noise: float = 0  # Eq. 5-6
    squared: float = 0  # Eq. 8
    features: float = 0  # Eq. 9
    binary: float = 0  # Eq. 12; for marks only
    light: float = 0  # robust error in log light
    brighter: float = 1  # its weight where the picture is brighter than the photo
    oddness: float = 0  # the latent's distance from the average face
    roughness: float = 0  # of the mask's change from where it started
    extent: float = 0  # the share of the face that the mask covers
    fringe: float = 0  # darkness on the generator's forehead, where it would draw a shadow as hair


@dataclass(frozen=True, kw_only=True)
class InversionSettings:
    stages: tuple[Stage, ...]
    size: int = 256  # of the layers, in pixels
    pretrained: bool = True  # False gives the generator random weights
    candidates: int = 500  # latents tried before the first stage
    directions: int | None = None  # principal directions of W to move in; None frees all of W+
    from_fast: bool = False  # start from the fast method's result
    posed: bool = False  # start from the average face on the photo's landmarks; needs `directions`
    cautious: bool = False  # with no mask, leave a face whose correction scores low
    first_lit: float | None = 0.5  # the mask's first value; None guesses it from the photo
    surround: float = 1  # the weight of hair, ears and neck, where the face's is 1
    mask_widths: tuple[int, ...] = (16, 32, 64, 128, 128)
    latent_rate: float = 0.01
    mask_rate: float = 0.001
    colour_rate: float = 0.01
    anneal: bool = False  # take each stage's rates down to zero


PAPER = InversionSettings(
    stages=(
        Stage(name="face", steps=300, moves=("latent", "noise"), layered=False, lpips=1, noise=1e5),
        Stage(name="mask", steps=50, moves=("mask", "colour"), squared=1, binary=0.002),
        Stage(name="details", steps=450, moves=("latent", "colour"), lpips=1, features=1),
    )
)

# Our schedule differs from the paper's in three ways. The latent has too few directions to draw
# the shadow into the face, the error is robust, and the mask is optimised in the last stage too.
_FACE = Stage(
    name="face", steps=25, moves=("latent",), layered=False, drawn=128, light=1, oddness=0.1
)
_MASK = Stage(name="mask", steps=15, moves=("mask", "colour"), drawn=128, light=1, roughness=0.012)
_ALL = replace(_MASK, name="details", steps=80, moves=("latent", "mask", "colour"), oddness=0.1)
SHADOW = InversionSettings(
    stages=(_FACE, _MASK, _ALL),
    size=128,
    candidates=8,
    directions=96,
    from_fast=True,
    first_lit=None,
    surround=0.15,
    mask_widths=(12, 16, 24, 32),
    latent_rate=0.1,
    mask_rate=0.01,
    colour_rate=0.02,
    anneal=True,
)
MARK = replace(
    SHADOW,
    stages=(
        replace(_FACE, steps=50, layered=True, oddness=0.03),
        replace(_MASK, binary=0.05, roughness=0.002),
        replace(_ALL, steps=20, drawn=256, binary=0.05, roughness=0.002, oddness=0.03),
    ),
    size=256,
    surround=0.3,
    latent_rate=0.07,
    colour_rate=0.003,
)

# With no start from the fast method, the first stage sees the shadow. A low `brighter` makes the
# generator match the photo's lit part, and not the average of light and shade.
SHADOW_ALONE = replace(
    SHADOW,
    stages=(
        replace(_FACE, brighter=0.07, fringe=0.3),
        replace(_MASK, steps=25, extent=0.02),
        replace(_ALL, steps=85, oddness=0.04, extent=0.02, fringe=0.3),
    ),
    candidates=0,
    from_fast=False,
    posed=True,
    cautious=True,
    first_lit=0.9,
    surround=0.3,
    mask_rate=0.006,
    colour_rate=0.01,
)
MARK_ALONE = replace(
    MARK,
    stages=(replace(MARK.stages[0], steps=40), MARK.stages[1], replace(MARK.stages[2], steps=4)),
    candidates=0,
    from_fast=False,
    posed=True,
    cautious=True,
)


def preset_settings(preset: Preset, task: Task) -> InversionSettings:
    for_shadows, for_marks = {
        "default": (SHADOW, MARK),
        "unsupervised": (SHADOW_ALONE, MARK_ALONE),
        "paper": (PAPER, PAPER),
    }[preset]
    return for_marks if task.removes_marks else for_shadows


def jointly(settings: InversionSettings) -> InversionSettings:
    """Table 1's "JO": every unknown moves at once, for as many steps, under the last objective."""
    stages = settings.stages
    together = replace(
        stages[-1],
        steps=sum(stage.steps for stage in stages),
        moves=("latent", "noise", "mask", "colour"),
        noise=max(stage.noise for stage in stages),
        binary=max(stage.binary for stage in stages),
    )
    return replace(settings, stages=(together,))


def without_prior(settings: InversionSettings) -> InversionSettings:
    """Table 1's "No GP": the same generator with random weights."""
    return replace(settings, pretrained=False)
