"""The objective of the shipped networks: synthetic pairs, and real photos to leave alone."""

import copy
import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unshade.errors import OptionError
from unshade.models.devices import fast_precision, torch_device
from unshade.models.network_file import JUDGEMENTS
from unshade.training import report
from unshade.training.calibration import calibrate
from unshade.training.export import export
from unshade.training.loop import Processes
from unshade.training.network import Corrector, Prediction
from unshade.training.optimiser import Optimiser
from unshade.training.pack import ENCODER, Pack
from unshade.training.recipes import RECIPES
from unshade.training.synthesis.batch_random import BatchRandom
from unshade.training.synthesis.batches import Batch

_VALIDATION = 24  # pictures
_CALIBRATION = 50  # batches


@dataclass(frozen=True, kw_only=True)
class SupervisedSettings:
    batch: int = 8
    rate: float = 1.5e-3
    variety: int = 6000  # shapes drawn at the start
    seed: int = 0

    def __post_init__(self) -> None:
        if not min(self.batch, self.rate) > 0 or self.variety < 3:
            raise OptionError("batch, rate and variety must be positive")


FINE_TUNING = SupervisedSettings(rate=5e-4)


def losses(found: Prediction, batch: Batch) -> dict[str, Tensor]:
    error = (found.clean - batch.clean) * batch.weight
    halved = F.avg_pool2d(error, 2)
    blotches = F.avg_pool2d(halved, 4)
    terms = {
        "absolute": error.abs().mean(),
        # Under the root, a small shadow pulls as hard as a large one.
        "root_square": 0.7 * (error.square().mean((1, 2, 3)) + 1e-5).sqrt().mean(),
        "tint": 2.5 * (blotches - blotches.mean(1, keepdim=True)).abs().mean(),
        "coarse": 0.3 * ((found.coarse - batch.clean) * batch.weight).abs().mean(),
        # A left-over outline is small in value and large in slope.
        "slope": (_slope(error) + _slope(halved) + _slope(F.avg_pool2d(halved, 2))) / 2,
        "mask": 0.06 * F.binary_cross_entropy_with_logits(found.mask, batch.mask, batch.weight),
    }
    if found.skin is not None:
        terms["skin"] = 0.04 * F.binary_cross_entropy_with_logits(found.skin, batch.skin)
    if found.score is not None:
        terms["score"] = 0.015 * _where_known(found.score, batch.need)
    for name in JUDGEMENTS:
        if (logits := getattr(found, name)) is not None:
            terms[name] = 0.006 * _where_known(logits, getattr(batch, name))
    return terms


def _where_known(logits: Tensor, truth: Tensor) -> Tensor:
    known = truth.isfinite().float()
    return F.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), known)


def _slope(error: Tensor) -> Tensor:
    return error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()


def starting_network(name: str, pack: Pack, start: Corrector | None, seed: int) -> Corrector:
    """A trained network with the recipe's outputs, or a new one on the pack's ImageNet encoder."""
    shape = RECIPES[name].shape
    torch.manual_seed(seed)
    if start is None:
        network = Corrector(shape, pretrained=False)
        network.encoder.load_state_dict(safetensors.torch.load(pack.files[ENCODER]))
        return network
    network = start.with_outputs_of(shape)
    if network.shape != shape:
        raise OptionError(f"the starting network is not a {name} network")
    return network


class SupervisedObjective:
    files, warm_up, average, processes = ("model.onnx", "samples.jpg"), 50, 0.995, Processes()

    def __init__(
        self, name: str, pack: Pack, settings: SupervisedSettings, network: Corrector, device: str
    ) -> None:
        self.kind, self.settings, self.seed = name, settings, settings.seed
        self.recipe, self.device = RECIPES[name], torch_device(device)
        self.precision = fast_precision(self.device)
        # Evaluation mode keeps the batch norms' statistics, which small batches would spoil.
        network.to(self.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        network.encoder.freeze_filters()
        self.network: nn.Module = network
        self.glances = network.shape.glances
        self.identity = dataclasses.asdict(settings)
        self.optimiser = Optimiser(network, self.precision)
        training, validation = pack.split()
        synthesis, variety = self.recipe.synthesis, settings.variety
        self.training = synthesis(training, self.device, variety, self.seed)
        self.validation = synthesis(validation, self.device, variety // 10 + 3, self.seed + 1)

    def step(self, number: int, rate: float) -> dict[str, Tensor]:
        crop = self.recipe.crops[number % len(self.recipe.crops)]
        with torch.no_grad():
            batch = self.training(BatchRandom(self.settings.batch, crop, self.device))
        terms = losses(self._predict(self.network, batch), batch)
        self.optimiser.step(torch.stack(list(terms.values())).sum(), rate * self.settings.rate)
        return {name: term.detach() for name, term in terms.items()}

    def validate(self, network: nn.Module, folder: Path) -> dict[str, float]:
        batch = self._held_out(0, _VALIDATION, self.recipe.crops[0])
        found = self._predict(network, batch)
        columns = {"photo": batch.photo, "result": found.clean, "truth": batch.clean}
        columns |= {"mask": found.mask.sigmoid(), "brush": batch.hint[:, :1]}
        report.save_sheet(folder / "samples.jpg", {name: x[::3] for name, x in columns.items()})
        return {"PSNR": -10 * F.mse_loss(found.clean, batch.clean).log10().item()}

    def export(self, network: nn.Module, folder: Path) -> None:
        assert isinstance(network, Corrector)
        network = copy.deepcopy(network)
        if network.scorer is not None:
            scores, needs = [], []
            for seed in range(_CALIBRATION):
                batch = self._held_out(seed, self.settings.batch, self.recipe.scored_at)
                scores.append(self._predict(network, batch).score)
                needs.append(batch.need)
            calibrate(network.scorer.out, torch.cat(scores), torch.cat(needs), self.recipe.prior)  # type: ignore[arg-type]
        tasks, size = self.recipe.tasks, self.recipe.size
        export(network, folder / "model.onnx", tasks=tasks, size=size, compact=True)

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])

    def _held_out(self, seed: int, count: int, size: int) -> Batch:
        torch.manual_seed(seed)
        return self.validation(BatchRandom(count, size, self.device))

    def _predict(self, network: nn.Module, batch: Batch) -> Prediction:
        glance = self.glances and batch.photo.shape[-1] == self.recipe.scored_at
        reduced = self.precision != torch.float32
        with torch.autocast(self.device.type, torch.bfloat16, enabled=reduced):
            return network(batch.photo, batch.hint, glance=glance)
