"""The unknown clean face: a point in the generator's latent space."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.inversion.decomposition import Problem
from unshade.inversion.pose import pose_flow
from unshade.inversion.prior import Prior

_BANDS = (5, 10)  # the styles at which pose gives way to features, and features to colour
_KNOTS = 8  # across the warp's grid


class FreeLatent(nn.Module):
    """Anywhere in W+, with noise maps of its own, as in the paper."""

    def __init__(self, prior: Prior, w: Tensor) -> None:
        super().__init__()
        self.draw = prior.draw
        self.w = nn.Parameter(w.repeat(1, prior.styles, 1))
        self.maps = [noise.clone() for noise in prior.noise()]

    def noise(self) -> list[Tensor]:
        """The maps at unit variance, so that they cannot escape their regulariser by shrinking."""
        return [F.layer_norm(noise, noise.shape[2:]) for noise in self.maps]

    def forward(self, size: int) -> Tensor:
        return self.draw(self.w, size, self.noise())


class HeldLatent(nn.Module):
    """Along W's leading principal directions, where a face cannot take on a cast shadow.

    A tone curve and a slight warp make up for the freedom that this loses.
    """

    def __init__(self, prior: Prior, w: Tensor, samples: Tensor, directions: int) -> None:
        super().__init__()
        self.draw, self.mean = prior.draw, samples.mean(0)
        variance, axes = (x[..., -directions:] for x in torch.linalg.eigh(samples.T.cov()))
        self.basis = (axes * variance.sqrt()).T
        bands = torch.bucketize(torch.arange(prior.styles), torch.tensor(_BANDS), right=True)
        self.bands = F.one_hot(bands, len(_BANDS) + 1).to(w)
        code = (w - self.mean) @ self.basis.T / variance  # in standard deviations
        self.code = nn.Parameter(code.repeat(len(_BANDS) + 1, 1))
        self.tone = nn.Parameter(w.new_zeros(4, 1, 1))  # tenths of log gain (RGB) and log contrast
        self.flow = nn.Parameter(w.new_zeros(1, 2, _KNOTS, _KNOTS))  # hundredths of the side
        self.pose = w.new_zeros(1, 2, 1, 1)  # a fixed warp, to which the flow adds
        self.maps: list[Tensor] = []

    @torch.no_grad()
    def pose_as(self, problem: Problem) -> None:
        """Take the pose of the photo's face, and the colour of its best-lit skin."""
        size, skin = problem.photo.shape[-1], problem.skin[0, 0] > 0
        self.pose = pose_flow(self(size), problem.landmarks)
        if skin.any():
            wanted = _usual_colour(problem.start.clean[0][:, skin], 0.85)
            own = _usual_colour(self(size)[0][:, skin], 0.6)
            self.tone[:3, 0, 0] = 10 * ((wanted + 0.02) / (own + 0.02)).log()

    def oddness(self) -> Tensor:
        """A Gaussian prior: about 1 for a face drawn at random."""
        return self.code.square().mean() + 0.05 * self.flow.square().mean()

    def forward(self, size: int) -> Tensor:
        face = self.draw((self.mean + self.bands @ self.code @ self.basis)[None], size)
        grid = F.affine_grid(torch.eye(2, 3, device=face.device)[None], [*face.shape], False)
        for flow in (self.pose, self.flow / 50):
            grid = grid + F.interpolate(flow, size, mode="bilinear").movedim(1, 3)
        face = F.grid_sample(face, grid, padding_mode="border", align_corners=False)
        gain, contrast = (self.tone / 10).exp().split(3)
        return gain * 0.6 * ((face + 0.02) / 0.6) ** contrast  # turns about a typical skin value


def _usual_colour(pixels: Tensor, darker: float) -> Tensor:
    """The median of 3xN pixels, without this share of the darkest."""
    light = pixels.mean(0)
    return pixels[:, light >= light.quantile(darker)].median(1).values
