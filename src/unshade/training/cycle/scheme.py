"""One training step of the whole scheme, and all the state that it changes."""

from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from unshade.training.cycle.buffer import Buffer
from unshade.training.cycle.cycle import Cycle, Generators, remove
from unshade.training.cycle.data import Batch, turn
from unshade.training.cycle.losses import GeneratorLosses, coefficients, discriminator_loss, pair
from unshade.training.cycle.masks import stencil
from unshade.training.cycle.networks import Discriminator
from unshade.training.cycle.settings import CycleSettings
from unshade.training.network import Corrector


class Discriminators(nn.Module):
    """Ds and Df."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shadowed, self.clean = Discriminator(width), Discriminator(width)

    def forward(self, shadowed: Tensor, clean: Tensor) -> tuple[Tensor, Tensor]:
        return self.shadowed(shadowed), self.clean(clean)


class Scheme:
    def __init__(
        self, settings: CycleSettings, accelerator: Accelerator, start: Corrector | None = None
    ) -> None:
        self.settings, self.accelerator = settings, accelerator
        torch.manual_seed(settings.seed)
        self.generators = Generators(settings, start)
        self.discriminators = Discriminators(settings.discriminator_width)
        self.losses = GeneratorLosses(settings).to(accelerator.device)
        networks = nn.ModuleList([self.generators, self.discriminators])
        networks.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = [
            accelerator.prepare(torch.optim.Adam(each.parameters(), betas=(0.5, 0.999), fused=True))
            for each in networks
        ]
        self.generate, self.judge = accelerator.prepare(*networks)
        self.buffers = {name: Buffer(settings.buffer) for name in ("masks", "shadowed", "clean")}

    def step(self, batch: Batch, rate: float) -> tuple[dict[str, Tensor], Cycle]:
        """Train on one batch, at this share of the highest learning rates."""
        self._set_rates(rate)
        terms, cycle = self.terms(batch)
        weight = coefficients(self.settings.weights)
        self._descend(0, torch.stack([weight[name] * terms[name] for name in terms]).sum())
        terms["discriminators"] = self._discriminators_loss(batch, cycle)
        self._descend(1, terms["discriminators"])
        return {name: term.detach() for name, term in terms.items()}, cycle

    def terms(self, batch: Batch) -> tuple[dict[str, Tensor], Cycle]:
        """Run both cycles, and measure each term of the generators' objective."""
        cycle = self.generate(batch.shadowed, batch.clean, self._mask(batch))
        if not self.settings.paired:
            self._remember(cycle.removed_mask, batch)
        self.discriminators.requires_grad_(False)
        with self.accelerator.autocast():
            terms = self.losses(batch, cycle, self.discriminators)
        self.discriminators.requires_grad_(True)
        return terms, cycle

    def state(self) -> dict[str, Any]:
        """Every process must call this, because each has buffers of its own."""
        gather = self.accelerator.gather
        buffers = {
            name: gather(buffer.samples.contiguous()[None]).cpu()
            for name, buffer in self.buffers.items()
            if len(buffer.samples)
        }
        return {name: part.state_dict() for name, part in self._parts().items()} | {
            "buffers": buffers
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            if name in state:  # the loss scale is there only after a run in fp16
                part.load_state_dict(state[name])
        for name, samples in state["buffers"].items():
            own = samples[self.accelerator.process_index % len(samples)]
            self.buffers[name].samples = own.to(self.accelerator.device)

    def _parts(self) -> dict[str, Any]:
        parts = {
            "generators": self.generators,
            "discriminators": self.discriminators,
            "generators' optimiser": self.optimisers[0],
            "discriminators' optimiser": self.optimisers[1],
            "loss scale": self.accelerator.scaler,
        }
        return {name: part for name, part in parts.items() if part is not None}

    @torch.no_grad()
    def _mask(self, batch: Batch) -> Tensor:
        """m: the pair's own mask, or else one that the remover found lately (Section 1.3.2)."""
        mask_of, found = self.generators.mask_of, self.buffers["masks"]
        if self.settings.paired:
            return mask_of(batch.clean, batch.shadowed) if batch.mask is None else batch.mask
        if not len(found.samples):
            removed, _ = remove(self.generators.remover, batch.shadowed)
            self._remember(mask_of(removed, batch.shadowed), batch)
        masks = found.draw(len(batch.clean))
        return turn(masks, int(torch.randint(4, ()))) if self.settings.augment else masks

    def _remember(self, masks: Tensor, batch: Batch) -> None:
        soft = self.settings.mask == "soft"
        self.buffers["masks"].push(stencil(masks.detach(), batch.shadowed) if soft else masks)

    def _discriminators_loss(self, batch: Batch, cycle: Cycle) -> Tensor:
        v, u = batch.shadowed, batch.clean
        scores = self.judge(
            self._examples("shadowed", batch.shadowed_partner, real=v, made=cycle.added, other=u),
            self._examples("clean", batch.clean_partner, real=u, made=cycle.removed, other=v),
        )
        return discriminator_loss(scores[0]) + discriminator_loss(scores[1])

    def _examples(
        self, domain: str, partner: Tensor, *, real: Tensor, made: Tensor, other: Tensor
    ) -> Tensor:
        """Real pairs, then as many negatives: generated pictures and the other domain's (w)."""
        negatives = self.buffers[domain]
        negatives.push(pair(partner, other, made))
        quarters = torch.randperm(4)[: self.settings.turns].tolist()
        halves = pair(partner, real), negatives.draw(len(real))
        if not self.settings.augment:
            return torch.cat(halves)
        return torch.cat([turn(half, quarter) for half in halves for quarter in quarters])

    def _descend(self, which: int, loss: Tensor) -> None:
        self.accelerator.backward(loss)
        if self.settings.clip:
            self.accelerator.unscale_gradients(self.optimisers[which])
            weights = self.optimisers[which].param_groups[0]["params"]
            nn.utils.clip_grad_norm_(weights, self.settings.clip)
        self.optimisers[which].step()
        self.optimisers[which].zero_grad()

    def _set_rates(self, share: float) -> None:
        rates = self.settings.learning_rate, self.settings.discriminator_rate
        for optimiser, rate in zip(self.optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = share * rate
