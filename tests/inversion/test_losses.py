import pytest
import torch
from torch.nn import functional as F

from unshade.inversion import losses
from unshade.models.perceptual import Lpips


def test_noise_regulariser_is_equation_6_at_every_scale():
    random = torch.Generator().manual_seed(0)
    maps = [torch.randn(1, 1, side, side, generator=random) for side in (4, 8, 8, 16, 32, 32)]
    expected = 0
    for noise in maps:
        scales = [1] + [k for k in (2, 4) if noise.shape[-1] // k >= 8]
        for small in (F.avg_pool2d(noise, k) for k in scales):
            expected += sum((small * small.roll(1, axis)).mean() ** 2 for axis in (2, 3))
    assert losses.noise_correlation(maps) == pytest.approx(float(expected), rel=1e-5)


def test_only_a_binary_mask_is_free():
    assert losses.indecision(torch.tensor([0.0, 1.0])) == 0
    assert losses.indecision(torch.tensor([0.2, 0.6])) == pytest.approx(0.3)


def test_being_brighter_than_the_photo_can_cost_less():
    dark, light, region = (
        torch.full((1, 3, 4, 4), 0.3),
        torch.full((1, 3, 4, 4), 0.6),
        torch.ones(1),
    )
    over = losses.light_error(light, dark, region, brighter=0.1)
    assert over == pytest.approx(0.1 * losses.light_error(dark, light, region, brighter=0.1))


@pytest.mark.parametrize("crop", [False, True])
def test_lpips_sees_only_its_region_even_a_tiny_one_in_a_corner(crop):
    photo = torch.rand(1, 3, 48, 48, generator=torch.Generator().manual_seed(0))
    region = torch.zeros(1, 1, 48, 48)
    region[..., :5, -9:] = 1
    error = losses.RegionLpips(Lpips(), photo, region, crop=crop)
    assert error(photo * region) == 0
    assert error(photo * (1 - region)) > 0.001
