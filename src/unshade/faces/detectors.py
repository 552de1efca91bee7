"""MediaPipe's two face detectors, on a picture, on tiles of one, or on many small crops at once."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unshade.faces import networks
from unshade.faces.pyramid import Pyramid
from unshade.render.view import affine, chain, move, square

_FAINTEST = -2.0  # logit; about ten places in an everyday photo answer more strongly
SMALLEST = 12  # pixels of the photo across a face


@dataclass(frozen=True, eq=False)
class Spot:
    """A place that may hold a face, in the photo's pixels."""

    logit: float
    centre: np.ndarray
    side: float
    angle: float


@dataclass(frozen=True)
class Detector:
    network: networks.Network
    size: int
    layers: tuple[tuple[int, int], ...]  # cells across, and anchors in each cell

    def spots(self, picture: np.ndarray, to_photo: np.ndarray) -> list[Spot]:
        """The faces and the hints of faces in a picture of at most the detector's size."""
        boxes, logits = self._run(picture)
        wide = boxes[:, 2] * np.hypot(*to_photo[:, 0]) >= SMALLEST
        found = np.flatnonzero((logits > _FAINTEST) & wide)
        centres = boxes[found, :2] + self.anchors[found]
        found = found[_strongest(logits[found], centres, boxes[found, 2])]
        return [self._spot(boxes, logits, anchor, to_photo) for anchor in found.tolist()]

    def examine(
        self, pyramid: Pyramid, spots: Sequence[Spot], cell: int, span: float
    ) -> list[Spot]:
        """Each spot as it is found when it is shown upright and at a good size.

        The crops are laid side by side, so that one pass examines many. Each is `cell` pixels and
        `span` faces wide.
        """
        across = self.size // cell
        examined = []
        for start in range(0, len(spots), across**2):
            mosaic = np.zeros((self.size, self.size, 3), np.float32)
            crops = []
            for number, spot in enumerate(spots[start : start + across**2]):
                x, y = number % across * cell, number // across * cell
                to_photo = square(spot.centre, span * spot.side, spot.angle, cell)
                mosaic[y : y + cell, x : x + cell] = pyramid.glance(to_photo, (cell, cell))
                crops.append(((x, y), chain(to_photo, affine(1, (-x, -y)))))
            boxes, logits = self._run(mosaic)
            for corner, to_photo in crops:
                near = _anchors_near(self, corner, cell, span)
                examined.append(self._spot(boxes, logits, near[logits[near].argmax()], to_photo))
        return examined

    @functools.cached_property
    def anchors(self) -> np.ndarray:
        layers = []
        for cells, each in self.layers:
            centres = np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5
            layers.append(np.repeat(centres, each, axis=0) * self.size / cells - 0.5)
        return np.concatenate(layers).astype(np.float32)

    def _run(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each anchor: a box's offset and size, then its eyes' offsets; and its logit."""
        padded = np.full((self.size, self.size, 3), -1, np.float32)
        padded[: picture.shape[0], : picture.shape[1]] = picture * 2 - 1
        boxes, logits = networks.run(self.network, padded)
        return boxes, logits[:, 0]

    def _spot(
        self, boxes: np.ndarray, logits: np.ndarray, anchor: int, to_photo: np.ndarray
    ) -> Spot:
        centre, _, left, right = move(
            boxes[anchor, :8].reshape(4, 2) + self.anchors[anchor], to_photo
        )
        side = max(float(boxes[anchor, 2]), 1) * math.hypot(*to_photo[:, 0])
        return Spot(float(logits[anchor]), centre, side, math.atan2(*(right - left)[::-1]))


NEAR = Detector("face_detection_short_range", 128, ((16, 2), (8, 6)))  # faces from 15 pixels
FAR = Detector("face_detection_full_range_sparse", 192, ((48, 1),))  # faces of 9 to 90 pixels


def distinct(spots: Sequence[Spot]) -> list[Spot]:
    """The strongest spot for each face, strongest first."""
    logits, sides = (
        np.array([spot.logit for spot in spots]),
        np.array([spot.side for spot in spots]),
    )
    return [spots[n] for n in _strongest(logits, np.array([spot.centre for spot in spots]), sides)]


def _strongest(logits: np.ndarray, centres: np.ndarray, sides: np.ndarray) -> list[int]:
    left, kept = np.argsort(-logits), []
    while len(left):
        best, left = left[0], left[1:]
        kept.append(int(best))
        near = np.hypot(*(centres[left] - centres[best]).T) < 0.45 * sides[best]
        left = left[~(near & (sides[left] < 1.7 * sides[best]) & (1.7 * sides[left] > sides[best]))]
    return kept


@functools.cache
def _anchors_near(
    detector: Detector, corner: tuple[int, int], cell: int, span: float
) -> np.ndarray:
    """The anchors that answer for the face in the middle of a crop, and not for its neighbours."""
    offsets = detector.anchors - corner - (cell - 1) / 2
    return np.flatnonzero(np.hypot(*offsets.T) < 0.4 * cell / span)
