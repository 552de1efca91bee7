"""What cycle training can be told, and its presets. Imports nothing heavy."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from unshade.errors import OptionError
from unshade.training.length import Length

PresetName = Literal["default", "paper"]
MaskName = Literal["soft", "median"]
Precision = Literal["no", "bf16", "fp16"]


@dataclass(frozen=True, kw_only=True)
class Weights:
    """The coefficients of the generators' objective."""

    gamma1: float  # GAN
    gamma2: float  # content
    gamma3: float  # pixel
    gamma4: float  # perceptual
    gamma5: float  # mask
    beta1: float = 0  # pixels against the truth, within gamma3
    beta2: float = 0  # masks against the truth, within gamma5
    identity: float = 0  # not in the paper: the remover leaves lit pixels alone


@dataclass(frozen=True, kw_only=True)
class CycleSettings:
    preset: PresetName
    paired: bool
    weights: Weights
    seed: int = 0
    batch: int = 4  # pictures of each domain, in each process
    learning_rate: float = 1e-3
    discriminator_rate: float = 4e-4
    average: float = 0.99  # the exported remover's weights are a moving average with this decay
    mask: MaskName = "soft"
    faint: float = 0.25  # the least log gain that a white soft mask stands for
    clip: float | None = 1  # the gradient's norm, at most
    buffer: int = 50

    size: int = 96  # the side of the working picture
    crop: int = 96  # the side of the part of it that a step sees
    data_share: float = 1  # of the training pictures
    augment: bool = True  # off, none of the next four applies
    copies: int = 0  # k of Section 2.1.3: further turned and flipped copies of each picture
    turns: int = 1  # of the four quarter turns, how many the discriminators see in a step
    zoom: float = 1.6  # at most
    jitter: float = 0.25  # the spread of the log exposure; each channel's is half of it

    discriminator_width: int = 12
    vgg_depth: int = 2  # of relu1_2, 2_2, 3_3 and 4_3
    vgg_size: int = 32
    vgg_batch: int | None = 1  # how many pictures of each batch VGG sees; None for all

    def __post_init__(self) -> None:
        weights = asdict(self.weights).values()
        multiple = 256 if self.preset == "paper" else 32
        faults = {
            "loss weights must be 0 or more": not all(0 <= w < math.inf for w in weights),
            "at least one gamma must be above 0": not any(list(weights)[:5]),
            "beta1 and beta2 weigh the truth, so they need paired training": not self.paired
            and (self.weights.beta1 or self.weights.beta2),
            f"the size must be a multiple of {multiple}, and at least 64": self.crop % multiple
            or self.size % multiple
            or not 64 <= self.crop <= self.size,
            "the data share must be above 0 and at most 1": not 0 < self.data_share <= 1,
            "the batch must be at least 1": self.batch < 1,
            "the seed and the copies must be 0 or more": min(self.seed, self.copies) < 0,
            "the learning rate must be above 0": not 0 < self.learning_rate < math.inf,
        }
        for message, found in faults.items():
            if found:
                raise OptionError(message)

    @classmethod
    def stored(cls, settings: Mapping[str, Any]) -> "CycleSettings":
        """Those of a checkpoint."""
        values = {field.name: settings[field.name] for field in fields(cls)}
        values["weights"] = Weights(**values["weights"])
        return cls(**values)


LENGTHS = {
    "default": Length(steps=2000),
    "paper": Length(steps=133_000, report_every=600),  # 100 passes over ISTD
}

# The paper's values are second-hand; docs/cycle-training.md says which, and from where.
_PAPER = Weights(gamma1=250, gamma2=20, gamma3=60, gamma4=50, gamma5=60, beta1=10, beta2=100)
_COMPACT = Weights(gamma1=0.005, gamma2=0.0005, gamma3=2, gamma4=0.01, gamma5=0.2, identity=0.4)
_WEIGHTS = {
    ("paper", True): _PAPER,
    ("paper", False): replace(_PAPER, gamma2=10, beta1=0, beta2=0),
    ("default", True): replace(_COMPACT, beta1=1.5, beta2=2),
    ("default", False): _COMPACT,
}


def preset(name: PresetName, *, paired: bool) -> CycleSettings:
    compact = CycleSettings(preset="default", paired=paired, weights=_WEIGHTS[name, paired])
    if name == "default":
        # Without a truth, nothing else stops the two generators from agreeing on faint shadows.
        return compact if paired else replace(compact, faint=0.8)
    return replace(
        compact,
        preset=name,
        batch=1,
        learning_rate=2e-4,
        discriminator_rate=2e-4,
        average=0,
        clip=None,
        mask="median",
        size=256,
        crop=256,
        copies=1,
        turns=4,
        zoom=1,
        jitter=0,
        discriminator_width=64,
        vgg_depth=4,
        vgg_size=256,
        vgg_batch=None,
    )


def fine_tuning(settings: CycleSettings, *, size: int) -> CycleSettings:
    """For a remover that already works at `size`: gentler steps, on crops of its own scale."""
    return replace(settings, size=size, crop=min(size, 160), zoom=1, batch=4, learning_rate=1e-4)
