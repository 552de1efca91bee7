import pytest
import torch

from unshade.inversion.mobile_stylegan import MobileStyleGan
from unshade.models import downloads


@pytest.fixture(scope="module")
def prior():
    return MobileStyleGan.load()


def test_matches_openvino(prior):
    openvino = pytest.importorskip("openvino")

    def oracle(name, x):
        path = downloads.fetch("prior") / f"{name}Network.xml"
        network = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return torch.from_numpy(network(x.numpy())[0])

    z = torch.randn(1, 512, generator=torch.Generator().manual_seed(0))
    w = oracle("Mapping", z)
    face = oracle("Synthesis", w) / 2 + 0.5
    torch.testing.assert_close(prior.map(z), w, atol=1e-4, rtol=0)
    torch.testing.assert_close(prior.draw(w, 1024), face.clamp(0, 1), atol=1e-3, rtol=0)
    small = torch.nn.functional.avg_pool2d(face, 4).clamp(0, 1)
    torch.testing.assert_close(prior.draw(w, 256), small, atol=1e-3, rtol=0)


def test_gradients_reach_every_latent_and_noise_map(prior):
    w = prior.map(torch.ones(1, 512)).repeat(1, prior.styles, 1).requires_grad_()
    noise = [n.clone().requires_grad_() for n in prior.noise()]
    prior.draw(w, 256, noise).square().mean().backward()
    assert w.grad.abs().amax(2).min() > 0
    assert all(n.grad.abs().max() > 0 for n in noise)
