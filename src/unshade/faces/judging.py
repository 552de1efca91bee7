"""Which hints are faces. Each look costs more than the last, and fewer hints reach it.

No network here tells a face from a wheel or a dog alone, but they seldom err together. A face's
evidence is a weighted sum of their logits, and 0 is enough. The weights are a logistic
regression's, rounded, on about 700 doubtful hints in `everyday/train` (model-labelled). Its
constant is lowered until one in twenty of the false ones passes.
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
_PLAIN = 1.4  # a detector's logit that, with a certain fit, needs no other look
_FAIR = -0.5  # a detector's logit that, with a good fit, will do for a face that the frame cuts
_TURNED = 0.5  # the logit that each closer look must give a turned face
_AMPLE = 4.0  # evidence that a face fitted the wrong way up never has
_LAST_LOOK = (-1.2, 2.0)  # the far detector's look overturns no evidence outside this range
_CORNERS = np.array([(-1, -1), (1, 1)])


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

    @property
    def is_certain_of_one(self) -> bool:
        return any(each.is_certain for each in self._findings)

    def unsettled(self, hints: Sequence[Spot]) -> list[Spot]:
        """The hints that do not lie on a certain face."""
        return [hint for hint in hints if not self._is_settled(hint)]

    def weigh(self, hints: Sequence[Spot], up: float) -> None:
        """Add the faces among the hints. `up` is the angle of an upright face in this photo."""
        for hint in hints:
            if hint.logit > _FAIR and not self._is_settled(hint):
                self._add_if_plain(hint)
        self._confirm(self._sift(self.unsettled(hints), -np.inf), up)

    def weigh_turned(self, hints: Sequence[Spot]) -> None:
        """Add the faces among hints that are on their side or upside down."""
        # The strongest of so many tries says little, so only the closer looks count.
        self._confirm(self._sift([replace(hint, logit=_FAIR) for hint in hints], _TURNED), 0)

    def _add_if_plain(self, hint: Spot) -> None:
        """A clear face needs no closer look, and one that the frame cuts gains nothing by it."""
        if hint.logit > _PLAIN and (face := self._fit(hint)).score > _CERTAIN:
            self._add(_Finding(face, _AMPLE + 2 * hint.logit))
        elif self._outside(hint.centre + hint.side / 2 * _CORNERS):
            # The detector may have measured only the part that it saw.
            fits = map(self._fit, (hint, replace(hint, side=1.4 * hint.side)))
            face = max(fits, key=lambda face: face.score)
            good = np.interp(hint.logit, (0.3, 1), (0.9, 0.3))
            if face.score > good and self._outside(face.landmarks[:, :2]) > 0.05:
                self._add(_Finding(face, hint.logit - _FAIR))

    def _outside(self, points: np.ndarray) -> float:
        """The share of N x 2 points that lie past the photo's frame."""
        return float(((points < 0) | (points > self._pyramid.extent)).any(axis=1).mean())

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
            evidence = 0.8 * hint.logit + 0.2 * look.logit + 1.15 * closer.logit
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
            finding = replace(finding, evidence=finding.evidence + 1.3 * look.logit)
            if finding.evidence > _LAST_LOOK[1]:
                self._add(finding)
            elif finding.evidence > _LAST_LOOK[0]:
                open_cases.append(finding)

        far = FAR.examine(self._pyramid, [each.aligned for each in open_cases], cell=64, span=2.6)
        for finding, look in zip(open_cases, far, strict=True):
            if (evidence := finding.evidence + 0.75 * look.logit) > 0:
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
    return 0.1 * math.log(score / (1 - score)) - 2.1 * min(tilt, 1) - 0.9


def _surest_first(*spots: Spot) -> list[Spot]:
    return sorted(spots, key=lambda spot: -spot.logit)


def _are_one(face: Face, other: Face) -> bool:
    return face.covers(other.centre) or other.covers(face.centre)
