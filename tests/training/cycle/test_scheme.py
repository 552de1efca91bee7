from dataclasses import replace

import pytest
import torch
from torch import nn

from unshade.errors import OptionError
from unshade.training.cycle import settings
from unshade.training.cycle.data import Data
from unshade.training.cycle.losses import coefficients
from unshade.training.cycle.networks import Shader, UNet
from unshade.training.cycle.scheme import Scheme
from unshade.training.cycle.variation import varied


def test_the_paper_generator_is_table_1():
    with torch.device("meta"):
        network = UNet(masked=True)
    layers = [*network.down, *network.up, network.last]
    convolutions = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d)]
    assert [m.in_channels for m in convolutions] == [
        *(4, 64, 128, 256, 512, 512, 512, 512, 512, 1024, 1024, 1024, 1024, 512, 256, 128)
    ]
    assert [m.out_channels for m in convolutions] == [64, 128, 256, *[512] * 9, 256, 128, 64, 3]
    normalised = [any(isinstance(m, nn.InstanceNorm2d) for m in layer) for layer in layers]
    assert normalised == [0, *[1] * 6, 0, *[1] * 7, 0]
    assert [layer[3].p for layer in layers[:15]] == [0] * 3 + [0.5] * 9 + [0] * 3


def test_the_compact_adder_only_darkens_under_the_mask():
    torch.manual_seed(0)
    clean, mask = torch.rand(2, 3, 64, 64) / 2 + 0.1, (torch.rand(2, 1, 64, 64) > 0.5).float()
    change = Shader(0.25)(clean, mask) - clean
    assert torch.equal(change.sign(), -mask.expand_as(change))


def test_a_varied_shadow_differs_in_depth_and_leaves_the_light_alone():
    torch.manual_seed(0)
    clean = torch.full((32, 3, 64, 64), 0.6)
    added = clean.clone()
    added[..., 20:44, 20:44] /= 2
    shown = varied(clean, added)
    assert torch.allclose(shown[..., :10, :], clean[..., :10, :], atol=1e-5)
    umbra = shown[..., 32, 32]
    assert umbra.max() < 0.58
    assert umbra.mean(1).max() > 2 * umbra.mean(1).min()
    assert umbra[:, 2].mean() > umbra[:, 0].mean()


def test_every_term_of_the_paper_preset_reaches_the_weights(scenes, accelerator):
    paper = replace(settings.preset("paper", paired=True), copies=0, vgg_size=32)
    scheme = Scheme(paper, accelerator)
    terms, _ = scheme.terms(Data(scenes, paper).batch(0, "cpu"))
    weighted = {name for name, weight in coefficients(paper.weights).items() if weight}
    assert set(terms) == weighted - {"detection"}
    last = [scheme.generators.remover.last[2].bias, scheme.generators.adder.last[2].bias]
    for name, term in terms.items():
        for gradient in torch.autograd.grad(term, last, retain_graph=True):
            assert gradient.isfinite().all() and gradient.any(), name


@pytest.mark.parametrize("paired", [True, False])
def test_the_remover_learns_to_lift_shadows(scenes, small, accelerator, paired):
    chosen = small(paired=paired, batch=4)
    scheme, data = Scheme(chosen, accelerator), Data(scenes, chosen)
    for number in range(40):
        scheme.step(data.batch(number, "cpu"), min((number + 1) / 20, 2 - number / 20))
    truth = Data(scenes, small(paired=True, augment=False, batch=6)).batch(0, "cpu")
    result = scheme.generators.remover(truth.shadowed, torch.zeros(6, 1, 64, 64)).clean
    assert (result - truth.clean).square().mean() < (
        truth.shadowed - truth.clean
    ).square().mean() / 2


@pytest.mark.parametrize(
    "change", [{"size": 100, "crop": 100}, {"batch": 0}, {"data_share": 0}, {"paired": False}]
)
def test_settings_that_cannot_work_are_refused(change):
    with pytest.raises(OptionError):
        replace(settings.preset("default", paired=True), **change)
