"""Trains a shipped network on synthetic pairs."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.devices import torch_device
from unshade.errors import OptionError, UnshadeError
from unshade.perceptual import Lpips
from unshade.training import checkpoint, report
from unshade.training.network import Corrector, Prediction
from unshade.training.optimiser import Optimiser
from unshade.training.pack import ENCODER, PERCEPTUAL, PERCEPTUAL_DEPTH, Pack
from unshade.training.recipes import RECIPES
from unshade.training.synthesis.camera import Batch
from unshade.training.synthesis.dice import Dice

_WARM_UP = 100  # steps
_SAVE_EVERY = 120  # seconds


@dataclass(frozen=True)
class Settings:
    minutes: float = 60
    steps: int | None = None  # in place of minutes, for a run that repeats exactly
    batch: int = 32
    rate: float = 2e-3
    variety: int = 9000  # shapes drawn at the start
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        if min(self.minutes, self.steps or 1, self.batch, self.rate) <= 0 or self.variety < 3:
            raise OptionError("minutes, steps, batch, rate and variety must be positive")


def losses(found: Prediction, batch: Batch, lpips: Lpips) -> dict[str, Tensor]:
    error = found.clean - batch.clean
    some = max(1, len(error) // 4)  # VGG costs more than the network itself
    blotches = F.avg_pool2d(error, 8)
    terms = {
        "absolute": error.abs().mean(),
        "root_square": 0.5 * (error.square().mean((1, 2, 3)) + 1e-6).sqrt().mean(),
        "tint": 2.5 * (blotches - blotches.mean(1, keepdim=True)).abs().mean(),
        "coarse": 0.3 * F.l1_loss(found.coarse, batch.clean),
        # A left-over outline is small in value and large in slope.
        "slope": sum(_slope(F.avg_pool2d(error, cell)) for cell in (1, 2, 4)) / 2,
        "mask": 0.03 * F.binary_cross_entropy_with_logits(found.mask, batch.mask),
        "perceptual": 0.3 * lpips(found.clean[:some], batch.clean[:some]).float().mean(),
    }
    if batch.soften is not None:
        terms["soften"] = 0.15 * F.smooth_l1_loss(found.soften, batch.soften, beta=0.1)
    return terms


def _slope(error: Tensor) -> Tensor:
    return error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()


class Trainer:
    """One run, which lives in a folder and goes on from the checkpoint there."""

    def __init__(
        self,
        name: str,
        pack: Pack,
        folder: Path,
        settings: Settings,
        start: Corrector | None = None,
    ) -> None:
        self.name, self.folder, self.settings = name, folder, settings
        self.recipe, self.device = RECIPES[name], torch_device(settings.device)
        if start and start.shape != self.recipe.shape:
            raise OptionError(f"the starting network is not a {name} network")
        torch.manual_seed(settings.seed)
        self.network = start or Corrector(self.recipe.shape, pretrained=False)
        if not start:
            self.network.encoder.load_state_dict(safetensors.torch.load(pack.files[ENCODER]))
        self.lpips = Lpips(PERCEPTUAL_DEPTH, weights=safetensors.torch.load(pack.files[PERCEPTUAL]))
        for module in (self.network, self.lpips):
            module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = Optimiser(self.network)
        self.step, self.seconds = 0, 0.0
        self.history: list[dict[str, float]] = []
        if (path := folder / "checkpoint.pt").exists():
            state = checkpoint.load(path, name)
            self.network.load_state_dict(state["network"])
            self.optimiser.load_state_dict(state["optimiser"])
            self.step, self.seconds, self.history = (
                state["step"],
                state["seconds"],
                state["history"],
            )
        self.synthesis = self.recipe.synthesis(pack, self.device, settings.variety, settings.seed)

    @property
    def done(self) -> float:
        steps = self.settings.steps
        return min(1, self.step / steps if steps else self.seconds / 60 / self.settings.minutes)

    def run(self, progress: Callable[[float], None]) -> Corrector:
        began, saved = time.monotonic() - self.seconds, self.seconds
        while self.done < 1:
            self.step += 1
            _, terms = self._try(self._batch(self.step))
            rate = self.settings.rate * min(self.step / _WARM_UP, 1, (1 - self.done) / 0.7 + 0.01)
            self.optimiser.step(torch.stack(list(terms.values())).sum(), rate)
            self.seconds = time.monotonic() - began
            if self.done == 1 or self.seconds - saved > _SAVE_EVERY:
                self._save()
                saved = self.seconds
            progress(self.done)
        return self.network.eval()

    def _batch(self, step: int) -> Batch:
        torch.manual_seed(self.settings.seed * 10**7 + step)
        with torch.no_grad():
            return self.synthesis(Dice(self.settings.batch, self.recipe.crop, self.device))

    def _try(self, batch: Batch) -> tuple[Prediction, dict[str, Tensor]]:
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            found = self.network(
                batch.photo.contiguous(memory_format=torch.channels_last), batch.hint
            )
            return found, losses(found, batch, self.lpips)

    def _save(self) -> None:
        """Measure on batch 0, which is never trained on, and write the run's files."""
        batch = self._batch(0)
        self.network.eval()
        with torch.no_grad():
            found, terms = self._try(batch)
        self.network.train()
        if not found.clean.isfinite().all():
            raise UnshadeError("training diverged; run again with a lower --rate")
        terms["PSNR"] = -10 * F.mse_loss(found.clean, batch.clean).log10()
        self.history.append(
            {"step": self.step} | {name: term.item() for name, term in terms.items()}
        )
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        run = {"step": self.step, "seconds": self.seconds, "history": self.history}
        checkpoint.save(
            self.folder / "checkpoint.pt",
            self.name,
            state | run | dataclasses.asdict(self.settings),
        )
        report.save_curves(self.folder, self.history)
        columns = {
            "photo": batch.photo,
            "result": found.clean,
            "truth": batch.clean,
            "mask": found.mask.sigmoid(),
        }
        report.save_sheet(self.folder / "samples.jpg", {name: x[:8] for name, x in columns.items()})
