"""What a camera does to light: white balance, tone curve, sharpening, noise and JPEG."""

import functools
import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.filters import blur


# sRGB's two pieces are summed, not selected, which is three times as fast on a CPU.
def to_light(picture: Tensor) -> Tensor:
    curved = (((picture.clamp(0.04045) + 0.055) / 1.055).log() * 2.4).exp()
    return curved + (picture.clamp(max=0.04045) - 0.04045) / 12.92


def to_srgb(light: Tensor) -> Tensor:
    curved = 1.055 * (light.clamp(0.0031308, 1).log() / 2.4).exp() - 0.055
    return curved + (light.clamp(0, 0.0031308) - 0.0031308) * 12.92


def grey(picture: Tensor) -> Tensor:
    return picture.mean(1, keepdim=True)


def tone_curve(random: BatchRandom, amount: Tensor) -> Callable[[Tensor], Tensor]:
    """A random way from linear light to sRGB; the standard one where `amount` is 0."""
    warmth = random.normal(0.17) * random.rgb(1, 0, -1.3)
    balance = (amount * (warmth + random.normal(0.04, 3))).exp()
    shoulder = amount * random.either(0.8, random.uniform(0, 3), 0)
    keeps_hue = random.uniform(-0.3, 1.3).clamp(0, 1)
    vivid = amount * random.either(0.5, random.uniform(0, 0.3), 0)
    contrast = 1 + amount * random.uniform(-0.15, 0.35)
    flare = amount * random.either(0.5, random.uniform(-0.003, 0.012), 0)
    saturation = (1 + amount * random.uniform(-0.25, 0.3)) * random.chance(0.97)

    def develop(light: Tensor) -> Tensor:
        light = light * balance
        light = light + vivid * (light - grey(light))  # the colour matrix
        light = 0.3 * (((light + flare).clamp(1e-6) / 0.3).log() * contrast).exp()
        level = torch.lerp(light, light.amax(1, keepdim=True), keeps_hue)
        picture = to_srgb(light * (1 + 0.3 * shoulder) / (1 + shoulder * level))
        return torch.lerp(grey(picture), picture, saturation).clamp(0, 1)

    return develop


def lens(random: BatchRandom, pictures: Tensor, softest: float) -> Tensor:
    """Sharpened, left alone, or blurred by up to `softest` pixels, as a small or moving face is."""
    blurred = random.chance(0.3)
    radius = torch.lerp(random.uniform(0.6, 1.6), random.uniform(0.6, softest), blurred)
    sharpen = torch.lerp(random.either(0.6, random.uniform(0, 0.9), 0), -blurred, blurred)
    return torch.lerp(pictures, blur(pictures, radius, 5), -sharpen)


def noise(random: BatchRandom) -> Tensor:
    grain = random.field(random.size) + 0.7 * random.field(random.size // 2, 3)
    return grain * random.log_uniform(0.001, 0.016) * random.chance(0.5)


def stored(random: BatchRandom, picture: Tensor) -> Tensor:
    """In 8 bits, and some as a JPEG."""
    picture = picture.clamp(0, 1)
    picture = random.either(0.4, _jpeg(picture, random.log_uniform(0.06, 0.7)), picture)
    return (picture.clamp(0, 1) * 255).round() / 255


def _jpeg(picture: Tensor, coarseness: Tensor) -> Tensor:
    """Quantised 8 x 8 cosine blocks, with colour at half size. Coarseness 1 is near quality 50."""
    luma = 0.299 * picture[:, :1] + 0.587 * picture[:, 1:2] + 0.114 * picture[:, 2:]
    chroma = F.avg_pool2d(picture[:, ::2] - luma, 2)
    luma = _quantise(luma, coarseness)
    red, blue = F.interpolate(
        _quantise(chroma, 2 * coarseness), scale_factor=2, mode="bilinear"
    ).split(1, 1)
    return luma + torch.cat([red, -0.509 * red - 0.194 * blue, blue], 1)


def _quantise(planes: Tensor, coarseness: Tensor) -> Tensor:
    basis, steps = _cosines(planes.device)
    blocks = F.pixel_unshuffle(planes, 8)
    spectrum = F.conv2d(blocks.reshape(-1, 64, *blocks.shape[2:]), basis)
    step = steps * coarseness.expand(-1, planes.shape[1], 1, 1).reshape(-1, 1, 1, 1)
    rounded = F.conv2d((spectrum / step).round() * step, basis.transpose(0, 1))
    return F.pixel_shuffle(rounded.reshape(blocks.shape), 8)


@functools.cache
def _cosines(device: torch.device) -> tuple[Tensor, Tensor]:
    index = torch.arange(8.0, device=device)
    line = F.normalize(torch.cos(math.pi * index[:, None] * (index + 0.5) / 8), dim=1)
    steps = (10 + 7 * (index[:, None] + index)) / 255
    return torch.kron(line, line).view(64, 64, 1, 1), steps.view(1, 64, 1, 1)
