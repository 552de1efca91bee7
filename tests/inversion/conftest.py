import pytest
import torch


@pytest.fixture
def tiny_stylegan2():
    """Random weights of an 8 px, 8 channel StyleGAN2 in rosinality's layout."""
    shapes = {"input.input": (1, 8, 4, 4), "style.1.weight": (512, 512), "style.1.bias": (512,)}
    for name in ("conv1", "convs.0", "convs.1", "to_rgb1", "to_rgbs.0"):
        shapes[f"{name}.conv.modulation.weight"] = (8, 512)
        shapes[f"{name}.conv.modulation.bias"] = (8,)
        if name.startswith("conv"):
            shapes[f"{name}.conv.weight"] = (1, 8, 8, 3, 3)
            shapes |= {f"{name}.noise.weight": (1,), f"{name}.activate.bias": (8,)}
        else:
            shapes |= {f"{name}.conv.weight": (1, 3, 8, 1, 1), f"{name}.bias": (1, 3, 1, 1)}
    random = torch.Generator().manual_seed(0)
    weights = {name: torch.randn(shape, generator=random) / 2 for name, shape in shapes.items()}
    weights["style.1.weight"] *= 200
    for name in ("convs.0.conv.blur.kernel", "to_rgbs.0.upsample.kernel"):
        weights[name] = torch.full((4, 4), 0.25)
    return weights
