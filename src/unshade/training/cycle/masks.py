"""Shadow masks from the difference of two pictures: Nx3xHxW in, Nx1xHxW out, 1 where shadowed."""

import torch
from torch import Tensor
from torch.nn import functional as F


def median_mask(clean: Tensor, shadowed: Tensor) -> Tensor:
    """Bin(u - v) as published (Section 1.2): the grey difference, thresholded at its median.

    A threshold has no gradient, so the mask losses could never reach the weights. The values are
    the published ones; the gradient is that of the difference (a straight-through estimator).
    """
    difference = _grey(clean - shadowed)
    binary = difference > _quantile(difference, 0.5)
    return binary.to(difference.dtype) + (difference - difference.detach())


def soft_mask(clean: Tensor, shadowed: Tensor, faint: float = 0.25) -> Tensor:
    """The grey log gain, from 0 at its lower quartile to 1 in the umbra, so with its penumbra.

    The mask of a shadow with a log gain under `faint` stays below 1 in proportion.
    """
    depth = _grey(torch.log((clean + 0.03) / (shadowed + 0.03)))  # 0.03 calms the noise in black
    depth = depth - _quantile(depth, 0.25)
    return (depth / _quantile(depth, 0.99).clamp(min=faint)).clamp(0, 1)


def stencil(masks: Tensor, shadowed: Tensor) -> Tensor:
    """Found soft masks, made fit to cast new shadows with: whole in the umbra, and never empty.

    Empty masks cast no shadows, from which nothing is learnt, so an unpaired run would never leave
    the identity. The published median threshold prevents that too. Here, a faint or tiny mask
    gives way to the darker part of its picture.
    """
    masks = smoothed(smoothed(masks))  # or the grain of its own picture would be cast with it
    peak = _quantile(masks, 0.99)
    firm = (2.5 * masks / peak.clamp(min=0.4) - 0.75).clamp(0, 1)
    grey = smoothed(smoothed(_grey(shadowed)))
    middle = (_quantile(grey, 0.03) + _quantile(grey, 0.6)) / 2
    darker = torch.sigmoid(6 * (middle - grey) / (grey.std((2, 3), keepdim=True) + 1e-6))
    return torch.where((firm > 0.9).float().mean((2, 3), keepdim=True) < 0.08, darker, firm)


def smoothed(pictures: Tensor) -> Tensor:
    return F.avg_pool2d(pictures, 3, stride=1, padding=1, count_include_pad=False)


def _grey(picture: Tensor) -> Tensor:
    red, green, blue = picture.split(1, dim=1)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def _quantile(picture: Tensor, share: float) -> Tensor:
    values = picture.detach().flatten(1)
    return values.kthvalue(round(share * values.shape[1])).values.view(-1, 1, 1, 1)
