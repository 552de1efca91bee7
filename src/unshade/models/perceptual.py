"""VGG-16 features and LPIPS (Zhang et al. 2018), frozen but passing gradients to their inputs."""

from collections.abc import Sequence

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.models import downloads

# Where each stage's convolutions stand in VGG-16's `features`.
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def vgg_weights() -> dict[str, Tensor]:
    """VGG-16's convolutions from the model store, without its 500 MB of classifier."""
    with safe_open(downloads.fetch("vgg16") / "model.safetensors", "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names if name.startswith("features.")}


def lpips_weights() -> dict[str, Tensor]:
    """LPIPS's weight for each of VGG-16's channels, from the model store."""
    path = downloads.fetch("lpips") / "vgg.pth"
    return torch.load(path, map_location="cpu", weights_only=True)


class Vgg(nn.Module):
    """The first `depth` of relu1_2, 2_2, 3_3, 4_3 and 5_3, for sRGB pictures (Nx3xHxW, 0..1)."""

    def __init__(self, depth: int = 5) -> None:
        super().__init__()
        weights = vgg_weights()
        self.stages = nn.ModuleList()
        for number, indices in enumerate(STAGES[:depth]):
            layers: list[nn.Module] = [nn.MaxPool2d(2)] if number else []
            for index in indices:
                state = {part: weights[f"features.{index}.{part}"] for part in ("weight", "bias")}
                outputs, inputs = state["weight"].shape[:2]
                convolution = nn.Conv2d(inputs, outputs, 3, padding=1, device="meta")
                convolution.load_state_dict(state, assign=True)
                layers += [convolution, nn.ReLU(inplace=True)]
            self.stages.append(nn.Sequential(*layers))
        self.mean = nn.Parameter(torch.tensor(MEAN).view(3, 1, 1))
        self.deviation = nn.Parameter(torch.tensor(DEVIATION).view(3, 1, 1))
        self.float().requires_grad_(False)
        for weight in self.parameters():
            if weight.ndim == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        x = ((pictures - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        return [x := stage(x) for stage in self.stages]


class Lpips(nn.Module):
    """LPIPS-VGG 0.1 between two batches (Nx3xHxW, 0..1)."""

    def __init__(self) -> None:
        super().__init__()
        weights = lpips_weights()
        self.vgg = Vgg()
        self.linear = nn.ParameterList(
            weights[f"lin{index}.model.1.weight"].float().flatten() for index in range(len(STAGES))
        ).requires_grad_(False)

    def embed(self, pictures: Tensor) -> list[Tensor]:
        """Unit-length features (NxHxWxC), to compute once for a picture that is compared often."""
        features = [x.permute(0, 2, 3, 1).float() for x in self.vgg(pictures)]
        return [F.normalize(x, dim=3, eps=1e-10) for x in features]

    def distance(self, a: Sequence[Tensor], b: Sequence[Tensor]) -> Tensor:
        """N distances between two results of `embed`."""
        terms = zip(a, b, self.linear, strict=True)
        return torch.stack([((x - y).square() @ k).mean((1, 2)) for x, y, k in terms]).sum(0)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return self.distance(self.embed(a), self.embed(b))
