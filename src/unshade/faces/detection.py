"""Every face in a photo, each once: detectors propose, and the landmark network confirms."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from unshade.errors import NoFaceError
from unshade.faces import networks
from unshade.faces.face import Face
from unshade.options import Box
from unshade.render.view import affine, chain, cut, move, square, warp

if TYPE_CHECKING:
    from unshade.photo import Photo

_SMALLEST = 14  # pixels across a face
_CERTAIN = 0.999  # the landmark network's score for nearly every real face


@dataclass(frozen=True)
class _Detector:
    network: networks.Network
    size: int
    layers: tuple[tuple[int, int], ...]  # cells across, and anchors in each cell

    @functools.cached_property
    def anchors(self) -> np.ndarray:
        layers = []
        for cells, each in self.layers:
            centres = np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5
            layers.append(np.repeat(centres, each, axis=0) * self.size / cells - 0.5)
        return np.concatenate(layers)


_NEAR = _Detector("face_detection_short_range", 128, ((16, 2), (8, 6)))
_FAR = _Detector("face_detection_full_range_sparse", 192, ((48, 1),))


@dataclass(frozen=True)
class _Proposal:
    score: float
    centre: np.ndarray
    side: float
    angle: float


def find_faces(photo: "Photo") -> list[Face]:
    """The photo's faces, left to right."""
    height, width = photo.pixels.shape[:2]
    if min(height, width) < _SMALLEST:
        return []
    search = _Search(photo)
    longest = max(height, width)
    search.confirm([*search.scan(_NEAR, 1), *search.scan(_FAR, 1), *search.scan(_FAR, 2)])
    # The finest scan costs more than all the rest, and only crowds and distant people need it.
    if longest > 400 and all(face.radius < longest / 25 for face in search.faces):
        search.confirm(list(search.scan(_FAR, 4)))
    # A face upside down is either missed or taken, doubtfully, for an upright one.
    for turn in (4, 2, -2, 1, -1, 3, -3):
        if any(face.score > _CERTAIN for face in search.faces):
            break
        search.retry(turn * np.pi / 4)
    return sorted(search.faces, key=lambda face: face.centre[0])


def face_in_box(photo: "Photo", box: Box) -> Face:
    """The face that the user says is in a box, whatever the networks think of it."""
    x, y, width, height = box
    rows, columns = photo.pixels.shape[:2]
    if x >= columns or y >= rows or x + width <= 0 or y + height <= 0:
        raise NoFaceError(
            f"the box {x},{y},{width},{height} lies outside the {columns}x{rows} photo"
        )
    centre, side = np.array([x + width / 2, y + height / 2]), max(width, height)
    # People draw boxes tightly or loosely.
    guesses = (_fit(photo, _Proposal(1, centre, side * tight, 0)) for tight in (1, 0.7, 0.5))
    return max(guesses, key=lambda face: face.score)


class _Search:
    def __init__(self, photo: "Photo") -> None:
        self.photo = photo
        self.faces: list[Face] = []
        self.extent = np.array(photo.pixels.shape[1::-1])
        size = np.ceil(self.extent * min(1, 4 * _FAR.size / self.extent.max())).astype(int)
        self.preview = _exposed(_look(photo, affine(self.extent / size), tuple(size)))

    def scan(self, detector: _Detector, zoom: int, angle: float = 0) -> Iterator[_Proposal]:
        """Proposals from overlapping tiles, `zoom` of which span the photo's longer side."""
        side = self.extent.max() / zoom
        size = np.ceil(self.extent * detector.size / side).astype(int)
        level = cv2.resize(self.preview, size.tolist(), interpolation=cv2.INTER_AREA)
        to_level = cv2.invertAffineTransform(affine(self.extent / size))
        across, down = (_tile_centres(length, side) for length in self.extent)
        for centre in ((x, y) for y in down for x in across):
            to_photo = square(np.array(centre), side, angle, detector.size)
            tile = warp(level, chain(to_level, to_photo), (detector.size, detector.size))
            boxes, logits = networks.run(detector.network, tile * 2 - 1)
            for index in np.flatnonzero(logits[:, 0] > -0.5):
                points = move(boxes[index].reshape(8, 2) + detector.anchors[index], to_photo)
                eyes = points[3] - points[2]
                yield _Proposal(
                    _sigmoid(logits[index, 0]),
                    points[0],
                    boxes[index, 2] * side / detector.size,
                    np.arctan2(eyes[1], eyes[0]),
                )

    def retry(self, angle: float) -> None:
        """Look at the photo turned; faces that are certain that way replace the doubtful ones."""
        doubtful, self.faces = self.faces, []
        proposals = [*self.scan(_NEAR, 1, angle), *self.scan(_FAR, 1, angle)]
        self.confirm([proposal for proposal in proposals if proposal.score > 0.7])
        self.faces = [face for face in self.faces if face.score > _CERTAIN] or doubtful

    def confirm(self, proposals: list[_Proposal]) -> None:
        tried: list[_Proposal] = []
        for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
            repeated = any(
                np.hypot(*(proposal.centre - other.centre)) < 0.3 * other.side
                and 0.6 < proposal.side / other.side < 1.6
                for other in tried
            )
            if repeated or proposal.side < _SMALLEST or self._is_known(proposal.centre):
                continue
            tried.append(proposal)
            face = _fit(self.photo, proposal)
            # The landmark network doubts profiles and cut faces, so a surer detection needs less.
            sure = face.score > np.interp(proposal.score, (0.6, 0.75), (0.9, 0.02))
            if sure and not self._is_known(face.centre):
                self.faces.append(face)

    def _is_known(self, point: np.ndarray) -> bool:
        return any(np.hypot(*(point - face.centre)) < face.radius for face in self.faces)


def _tile_centres(length: float, side: float) -> np.ndarray:
    if length <= side:
        return np.array([length / 2])
    return np.linspace(side / 2, length - side / 2, int(np.ceil((length / side - 1) / 0.75)) + 1)


def _fit(photo: "Photo", proposal: _Proposal) -> Face:
    """Landmarks in two passes: the second looks through the frame that the first one found."""
    first = _landmarks(photo, proposal.centre, 1.5 * proposal.side, proposal.angle)
    if first.score < 1e-3:
        return first
    second = _landmarks(photo, first.centre, 3.3 * first.radius, first.frame()[2])
    return second if second.score > first.score / 2 else first


def _landmarks(photo: "Photo", centre: np.ndarray, side: float, angle: float) -> Face:
    to_photo = square(centre, side, angle, 192)
    mesh, logit = networks.run("face_landmark", _exposed(_look(photo, to_photo, (192, 192))))
    points = mesh.reshape(-1, 3)
    placed = np.column_stack([move(points[:, :2] - 0.5, to_photo), points[:, 2] * side / 192])
    return Face(placed, _sigmoid(logit.item()))


def _look(photo: "Photo", to_photo: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return photo.to_srgb(
        cut(photo.pixels, to_photo, size, rough=True).reshape(size[1], size[0], -1)
    )


def _exposed(picture: np.ndarray) -> np.ndarray:
    """Brighten a dark picture, since the faces that matter here are in shadow."""
    mean = float(np.clip(picture[::4, ::4].mean(), 0.05, 0.4))
    return cv2.pow(picture, np.log(0.4) / np.log(mean)) if mean < 0.4 else picture


def _sigmoid(logit: float) -> float:
    return float(0.5 + 0.5 * np.tanh(logit / 2))
