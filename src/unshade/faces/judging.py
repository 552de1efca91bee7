"""Which hints are faces. Each look costs more than the last, and fewer hints reach it.

No network here tells a face from a wheel or a dog alone, but they seldom err together. A face's
evidence is a weighted sum of their logits, and 0 is enough. The weights are a logistic
regression's, rounded, on about 1,000 doubtful hints in everyday photos (model-labelled).
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unshade.faces.detectors import FAR, NEAR, Spot
from unshade.faces.face import Face
from unshade.faces.landmarks import fit
from unshade.faces.pyramid import Pyramid

_CERTAIN = 0.999  # the landmark network's score for most faces that are seen from the front
_DOUBTFUL = 0.5
_NO_FIT = 0.005  # below this score the landmarks lie anywhere
_PLAIN = 1.0  # a detector's logit that, with a certain fit, needs no other look
_TURNED = 0.5  # the logit that each closer look must give a turned face
_AMPLE = 4.0  # evidence that a face fitted the wrong way up never has
_LAST_LOOK = (-1.2, 2.0)  # the far detector's look overturns no evidence outside this range


@dataclass(frozen=True, eq=False)
class _Finding:
    face: Face
    evidence: float

    @property
    def is_certain(self) -> bool:
        return self.evidence >= _AMPLE and self.face.score > _CERTAIN

    @property
    def aligned(self) -> Spot:
        return Spot(0, self.face.centre, 2 * self.face.radius, self.face.frame()[2])


@dataclass(frozen=True)
class _Candidate:
    spots: Sequence[Spot]  # where the detectors put it, the surest first
    evidence: float


class Judge:
    """Holds the faces that are found so far."""

    def __init__(self, pyramid: Pyramid) -> None:
        self._findings: list[_Finding] = []
        self._pyramid = pyramid
        self._fit = functools.cache(functools.partial(fit, pyramid))

    @property
    def faces(self) -> list[Face]:
        """The best attested first."""
        return [each.face for each in sorted(self._findings, key=lambda each: -each.evidence)]

    def unsettled(self, hints: Sequence[Spot]) -> list[Spot]:
        """The hints that do not lie on a certain face."""
        return [hint for hint in hints if not self._is_settled(hint)]

    def weigh(self, hints: Sequence[Spot], up: float) -> None:
        """Add the faces among the hints. `up` is the angle of an upright face in this photo."""
        for hint in hints:
            if hint.logit > _PLAIN and not self._is_settled(hint):
                face = self._fit(hint)
                if face.score > _CERTAIN:
                    self._add(_Finding(face, _AMPLE + 2 * hint.logit))
        self._confirm(self._sift(self.unsettled(hints), -np.inf), up)

    def weigh_turned(self, hints: Sequence[Spot]) -> None:
        """Add the hints that are faces on their side or upside down."""
        angles = np.arange(1, 4) * np.pi / 2
        # How strong a hint was says little of how it looks another way up.
        turned = [replace(hint, logit=-0.5, angle=angle) for hint in hints for angle in angles]
        self._confirm(self._sift(turned, _TURNED), 0)

    def _sift(self, hints: Sequence[Spot], least: float) -> list[_Candidate]:
        """The hints that two closer looks bear out, each with over `least`; likeliest first."""
        first = NEAR.examine(self._pyramid, hints, cell=42, span=1.7)
        # So tight a crop may miss a face under a hat, and does not overrule a fair hint.
        pairs = [
            (hint, look)
            for hint, look in zip(hints, first, strict=True)
            if look.logit > least and hint.logit + max(look.logit, -1) > -1.4
        ]
        surer = [_surest_first(*pair)[0] for pair in pairs]
        second = NEAR.examine(self._pyramid, surer, cell=64, span=2)
        candidates = []
        for (hint, look), closer in zip(pairs, second, strict=True):
            evidence = 0.9 * hint.logit + 0.3 * look.logit + closer.logit
            if closer.logit > least and evidence > -0.75:
                candidates.append(_Candidate(_surest_first(hint, closer), evidence))
        return sorted(candidates, key=lambda each: -each.evidence)

    def _confirm(self, candidates: Sequence[_Candidate], up: float) -> None:
        """Fit landmarks to each, and show it to both detectors as those landmarks align it."""
        fitted: list[_Finding] = []
        for each in candidates:
            centre = each.spots[0].centre
            if any(other.face.score > _CERTAIN and other.face.covers(centre) for other in fitted):
                continue
            face = self._best_fit(each)
            if face.score > _NO_FIT:
                fitted.append(_Finding(face, each.evidence + _evidence_of_fit(face, up)))

        open_cases = []
        near = NEAR.examine(self._pyramid, [each.aligned for each in fitted], cell=64, span=2)
        for finding, look in zip(fitted, near, strict=True):
            finding = replace(finding, evidence=finding.evidence + 1.5 * look.logit)
            if finding.evidence > _LAST_LOOK[1]:
                self._add(finding)
            elif finding.evidence > _LAST_LOOK[0]:
                open_cases.append(finding)

        far = FAR.examine(self._pyramid, [each.aligned for each in open_cases], cell=64, span=2.6)
        for finding, look in zip(open_cases, far, strict=True):
            if (evidence := finding.evidence + 0.7 * look.logit) > 0:
                self._add(replace(finding, evidence=evidence))

    def _best_fit(self, candidate: _Candidate) -> Face:
        """A profile's fit depends on where it starts, so a likely face gets a second start."""
        face = self._fit(candidate.spots[0])
        if face.score < _DOUBTFUL and candidate.evidence > 1:
            return max(face, self._fit(candidate.spots[1]), key=lambda face: face.score)
        return face

    def _add(self, new: _Finding) -> None:
        """Of two fits of one face, the better attested stays."""
        rivals = [old for old in self._findings if _are_one(old.face, new.face)]
        if all(new.evidence > old.evidence for old in rivals):
            self._findings = [*(old for old in self._findings if old not in rivals), new]

    def _is_settled(self, hint: Spot) -> bool:
        return any(each.is_certain and each.face.covers(hint.centre) for each in self._findings)


def _evidence_of_fit(face: Face, up: float) -> float:
    """The landmark network doubts every profile, and things lie at all angles while heads don't."""
    score = min(max(face.score, 0.05), 0.99995)
    tilt = abs(math.remainder(face.frame()[2] - up, math.tau))
    return 0.15 * math.log(score / (1 - score)) - 1.9 * min(tilt, 1) - 1.25


def _surest_first(*spots: Spot) -> list[Spot]:
    return sorted(spots, key=lambda spot: -spot.logit)


def _are_one(face: Face, other: Face) -> bool:
    return face.covers(other.centre) or other.covers(face.centre)
