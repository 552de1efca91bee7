import math

import torch

from unshade.training.calibration import calibrate


def test_an_overconfident_score_becomes_the_true_chance_whatever_the_mixture():
    torch.manual_seed(0)
    needs = (torch.rand(4000) < 0.8).float()
    evidence = torch.randn(4000) + 2 * needs - 1  # the log odds at even chances are twice this
    needs[::10] = torch.nan
    layer = torch.nn.Linear(1, 1).requires_grad_(False)
    layer.weight.fill_(7), layer.bias.fill_(3)
    calibrate(layer, layer(evidence[:, None])[:, 0], needs, 1 / 3)
    assert abs(layer.weight.item() - 2) < 0.25 and abs(layer.bias.item() - math.log(1 / 2)) < 0.2
