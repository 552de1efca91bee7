"""How much a photo needs a correction, from 0 to 1."""

from typing import TypeVar

THRESHOLD = 0.5  # a correction with a lower score is not made, unless a mask asks for it
_JUST_PLAIN = 0.04  # the size of a change that scores one half
Pictures = TypeVar("Pictures")


def plainness(mean_fourth_power: Pictures) -> Pictures:
    """How plain to see a change is, from the mean of its fourth power over the picture.

    The fourth power lets a small dark patch count for as much as a wide faint one. It takes
    numbers and tensors alike, so the networks are taught on the scale that users see.
    """
    square = mean_fourth_power**0.5  # type: ignore[operator]
    return square / (square + _JUST_PLAIN**2)
