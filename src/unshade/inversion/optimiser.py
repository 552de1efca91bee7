"""Algorithm 1: explain a photo as a generated face, a spoiled copy of it and a mask."""

import functools
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from unshade.inversion import losses
from unshade.inversion.decomposition import Layers, Problem
from unshade.inversion.latent import FreeLatent, HeldLatent
from unshade.inversion.masknet import MaskNet
from unshade.inversion.prior import LATENT, Prior, resize
from unshade.inversion.settings import InversionSettings, Stage, Unknown
from unshade.models.perceptual import Lpips
from unshade.tasks.fast import Progress

_SAMPLES = 2048  # latents that give W's mean and principal directions


class Optimiser:
    """One run on one face. `lpips` is needed only if a stage has a perceptual term."""

    def __init__(
        self,
        problem: Problem,
        settings: InversionSettings,
        prior: Prior,
        lpips: Lpips | None,
        seed: int,
    ) -> None:
        self.problem, self.settings, self.prior, self.lpips = problem, settings, prior, lpips
        self.random = torch.Generator().manual_seed(seed)  # on the CPU, so that devices agree
        self.device = problem.photo.device
        self.masknet = MaskNet(settings.size, settings.mask_widths, self.random).to(self.device)
        self.colour = problem.start.colour.clone()
        self.face: FreeLatent | HeldLatent

    @torch.enable_grad()
    def run(self, progress: Progress) -> Layers:
        settings = self.settings
        total = settings.candidates + sum(stage.steps for stage in settings.stages)
        for done, name in enumerate(self._steps(), 1):
            progress(name, done / total)
        with torch.no_grad():
            return self._layers(self._clean(settings.stages[-1]), self._lit())

    def _steps(self) -> Iterator[str]:
        yield from self._choose_latent()
        for stage in self.settings.stages:
            yield from self._descend(stage)

    def _sample(self, count: int) -> Tensor:
        return self.prior.map(torch.randn(count, LATENT, generator=self.random).to(self.device))

    def _choose_latent(self) -> Iterator[str]:
        """Lines 1-4: start from the likest of many random faces, or else the average one."""
        settings, first = self.settings, self.settings.stages[0]
        if settings.posed and settings.directions:
            samples = self._sample(_SAMPLES)
            self.face = HeldLatent(self.prior, samples.mean(0)[None], samples, settings.directions)
            self.face.pose_as(self.problem)
            return
        candidates = self._sample(settings.candidates)
        if settings.directions:
            samples = self._sample(_SAMPLES)
            candidates = torch.lerp(samples.mean(0), candidates, 0.5)
        error = self._error(first, self.problem.start.clean)
        errors = []
        for w in candidates:
            errors.append(error(resize(self.prior.draw(w[None], first.drawn), settings.size)))
            yield "choosing a face"
        best = candidates[torch.stack(errors).argmin()][None]
        if settings.directions:
            self.face = HeldLatent(self.prior, best, samples, settings.directions)
        else:
            self.face = FreeLatent(self.prior, best)

    def _descend(self, stage: Stage) -> Iterator[str]:
        """Lines 5-9, 13-18 or 20-25, as the stage has it."""
        adam = self._adam(stage)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            adam, lambda step: min(1, 2.5 * (1 - step / stage.steps)) if self.settings.anneal else 1
        )
        error = self._error(
            stage, self.problem.photo if stage.layered else self.problem.start.clean
        )
        for step in range(stage.steps):
            if step == 0 or "latent" in stage.moves:
                clean = self._clean(stage)
            if step == 0 or "mask" in stage.moves:
                lit = self._lit()
            picture = self._layers(clean, lit).compose() if stage.layered else clean
            adam.zero_grad()
            (error(picture) + self._penalty(stage, clean, lit)).backward()
            adam.step()
            schedule.step()
            self.colour.data.clamp_(0, 1)
            yield stage.name

    def _adam(self, stage: Stage) -> torch.optim.Adam:
        """Free what this stage moves, and hold the rest."""
        unknowns: dict[Unknown, tuple[list, float]] = {
            "latent": ([*self.face.parameters()], self.settings.latent_rate),
            "noise": (self.face.maps, self.settings.latent_rate),
            "mask": ([*self.masknet.parameters()], self.settings.mask_rate),
            "colour": ([self.colour], self.settings.colour_rate),
        }
        for name, (tensors, _) in unknowns.items():
            for tensor in tensors:
                tensor.requires_grad_(name in stage.moves)
        groups = [{"params": unknowns[name][0], "lr": unknowns[name][1]} for name in stage.moves]
        return torch.optim.Adam(groups, foreach=True)

    def _clean(self, stage: Stage) -> Tensor:
        return resize(self.face(stage.drawn), self.settings.size)

    def _lit(self) -> Tensor:
        return torch.sigmoid(self.problem.start.lit.logit() + self.masknet())

    def _layers(self, clean: Tensor, lit: Tensor) -> Layers:
        return Layers(clean, self.colour.clone(), lit, self.problem.start.marked)

    def _error(self, stage: Stage, photo: Tensor) -> Callable[[Tensor], Tensor]:
        """The terms that compare a picture with `photo` (Eq. 4, 8, 9)."""
        region = self.problem.region
        light = functools.partial(losses.light_error, brighter=stage.brighter)
        terms: list[tuple[float, Callable[[Tensor], Tensor]]] = [
            (stage.squared, lambda picture: losses.squared_error(picture, photo, region)),
            (stage.light, lambda picture: light(picture, photo, region)),
        ]
        if self.lpips and stage.lpips:
            terms.append((stage.lpips, losses.RegionLpips(self.lpips, photo, region)))
        if self.lpips and stage.features:
            for part in self.problem.features:
                terms.append(
                    (stage.features, losses.RegionLpips(self.lpips, photo, part, crop=True))
                )
        return lambda picture: torch.stack([k * term(picture) for k, term in terms if k]).sum()

    def _penalty(self, stage: Stage, clean: Tensor, lit: Tensor) -> Tensor | float:
        """The terms on the unknowns themselves (Eq. 5, 12, and ours)."""
        face, problem, start = self.face, self.problem, self.problem.start
        terms: list[tuple[float, Callable[[], Tensor]]] = [
            (stage.binary * start.marked, lambda: losses.indecision(lit)),
            (stage.roughness, lambda: losses.roughness(lit - start.lit)),
            (stage.extent, lambda: losses.extent(lit, problem.region)),
            (
                stage.fringe,
                lambda: losses.darkness(clean, problem.photo, problem.forehead, problem.skin),
            ),
            (stage.noise, lambda: losses.noise_correlation(face.noise()))
            if isinstance(face, FreeLatent)
            else (stage.oddness, face.oddness),
        ]
        return sum(k * term() for k, term in terms if k)
