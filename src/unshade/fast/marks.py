"""Tattoos and watermarks: where the network looks, and which of its findings are believed."""

from dataclasses import dataclass

import cv2
import numpy as np

from unshade.correction import Correction, replace
from unshade.faces import Face, regions, skin_like
from unshade.faces.face import HEAD
from unshade.fast.network import Network
from unshade.options import Task
from unshade.photo import Photo
from unshade.view import View, square, view

# Marks mostly score over 0.95. Lipstick, stubble and cloth pass for ink up to about 0.9.
_SURE = {"tattoo": 0.92, "watermark": 0.87}


@dataclass(frozen=True)
class _Patch:
    """One connected area that the network would change."""

    window: tuple[slice, slice]  # of the working picture, with room around the area
    area: np.ndarray  # bool, within the window
    confidence: float

    def mean(self, plane: np.ndarray) -> float:
        return float(plane[self.window][self.area].mean())

    def mean_around(self, plane: np.ndarray) -> float:
        ring = (cv2.dilate(self.area.astype(np.uint8), np.ones((11, 11))) > 0) & ~self.area
        return float(plane[self.window][ring].sum() / max(ring.sum(), 1))


def remove(
    network: Network, task: Task, photo: Photo, face: Face | None, mask: np.ndarray | None
) -> Correction:
    seen = _view(photo, face, mask, network.card.size)
    found = network(seen, mask, task)
    clean = found["clean"]
    change = np.maximum.reduce(cv2.split(cv2.absdiff(clean, seen.pixels)))
    patches = _patches(found["mask"] * seen.inside, change)
    # A user's mask settles what is a mark. Without one, a doubtful patch is left alone.
    if face and mask is None:
        if not any(patch.confidence > _SURE[task] for patch in patches):
            patches = []
        elif task == "tattoo":
            patches = _on_skin(patches, face, seen)
    alpha = np.zeros(change.shape, np.uint8)
    for patch in patches:
        alpha[patch.window] |= patch.area
    # Skin between the strokes stays the person's own.
    alpha &= cv2.dilate((change > 0.025).astype(np.uint8), np.ones((5, 5)))
    return replace(seen, clean, alpha)


def _view(photo: Photo, face: Face | None, mask: np.ndarray | None, size: int) -> View:
    """A crop along the photo's own rows, pixel for pixel if that suits the network's scale."""
    if face:
        centre, side, angle = face.frame(HEAD)
        step, side = side / size, 1.15 * side
    else:
        assert mask is not None
        x, y, width, height = cv2.boundingRect(mask)
        centre, angle = np.array([x + width / 2, y + height / 2]), 0.0
        side = 1.2 * max(width, height) + size / 4
        step = max(1, side / (2 * size))
    step = step if step > 1.4 else min(1, step / 0.55)  # small heads are enlarged just enough
    size = 32 * int(np.ceil(side / step / 32))
    quarter = np.round(angle / (np.pi / 2)) * np.pi / 2
    return view(photo, square(np.round(centre) + 0.5, size * step, quarter, size), (size, size))


def _patches(chance: np.ndarray, change: np.ndarray) -> list[_Patch]:
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((chance > 0.2).astype(np.uint8))
    patches = []
    for label, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        window = np.s_[max(y - 5, 0) : y + height + 5, max(x - 5, 0) : x + width + 5]
        area = labels[window] == label
        chances, changes = chance[window][area], change[window][area]
        if changes[chances > 0.9].sum() > 0.6:
            patches.append(_Patch(window, area, np.average(chances, weights=changes)))
    return patches


def _on_skin(patches: list[_Patch], face: Face, seen: View) -> list[_Patch]:
    """The patches that can be ink: not clothes, make-up or the arm of a pair of glasses."""
    parts = regions(face, seen)
    if not parts["skin"].any():
        return []
    radius = face.radius / seen.step
    x, y = np.rint(seen.locate(face.centre)).astype(int).tolist()
    head = cv2.circle(np.zeros_like(seen.inside), (x, y), round(1.75 * radius), 1, -1)
    skin = np.maximum(skin_like(seen.pixels, parts), parts["face"])
    features = parts["face"] - parts["skin"]

    def is_ink(patch: _Patch) -> bool:
        thin, long = sorted(cv2.minAreaRect(np.argwhere(patch.area).astype(np.int32))[1])
        return (
            patch.confidence > 0.86
            and patch.mean(head) > 0.5
            and patch.mean_around(skin) > 0.55
            and patch.mean(features) < 0.7
            and not (patch.mean(parts["glasses"]) > 0.5 and thin < min(long / 3, radius / 7))
        )

    ink = [patch for patch in patches if is_ink(patch)]
    return ink if any(patch.confidence > _SURE["tattoo"] for patch in ink) else []
