"""Chooses the tasks that a photo needs, and keeps them apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from unshade.faces import Face, person_matte
from unshade.faces.face import OVAL
from unshade.models.network import Network
from unshade.photo import Photo
from unshade.render.correction import Correction
from unshade.render.smoothing import blur, kernel
from unshade.render.view import View
from unshade.tasks import portrait, scene
from unshade.tasks.fast import FastMethod, Progress
from unshade.tasks.options import Options
from unshade.tasks.subjects import Corrections, Subject, correct_each, named

_PAGE = 2 / 3  # the least chance of a page; the document task would spoil any other photo
_PRINTED_FACE = 1 / 12  # of the photo's longer side; a face with a larger radius is the subject


class AutoMethod:
    def __init__(self, methods: Mapping[str, FastMethod]) -> None:
        self.methods = methods

    def correct_all(
        self,
        photo: Photo,
        faces: Sequence[Face],
        mask: np.ndarray | None,
        options: Options,
        progress: Progress | None,
    ) -> Corrections:
        if mask is not None and not mask.any():
            return []
        network = self.methods["scene"].network
        glance = scene.glance_at(network, photo)
        largest = max((face.radius for face in faces), default=0) / max(photo.pixels.shape)
        if glance.found.page >= _PAGE and largest < _PRINTED_FACE:
            page, whole = Options("document"), [Subject(mask)]
            return correct_each(self.methods["document"], photo, whole, [], page, progress)

        people = [Subject(mask, face, number) for number, face in enumerate(faces, 1)]
        method = _Portraits(self.methods["portrait"].network)
        each = Options("portrait", soften=options.soften)
        on_faces = correct_each(method, photo, people, faces, each, progress)
        if mask is None:
            behind = scene.after_glance(network, glance, lambda: _off_people(glance.small, faces))
        else:
            behind = scene.estimate(network, photo, None, mask, Options("scene"))
        if faces and not behind.is_empty:
            behind = behind.scaled(_off_faces(behind.view, faces))
        return [*on_faces, (None, named(behind, "scene"))]


@dataclass(frozen=True)
class _Portraits:
    """The portrait task, with its fill light kept for faces in hard sun."""

    network: Network

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        options: Options | None = None,
        progress: Progress | None = None,
    ) -> Correction:
        assert face and options
        return portrait.estimate(self.network, photo, face, mask, options, only_in_sun=True)


def _off_people(seen: View, faces: Sequence[Face]) -> np.ndarray:
    """1 where a shadow is the scene's to remove, and 0 well within a person: h x w.

    The matte's outline is not exact, and to stop at it would leave a rim of the shadow.
    """
    if not faces:
        return seen.inside
    return 1 - blur(cv2.erode(person_matte(seen.pixels), kernel(7)) > 0.7, 1)


def _off_faces(seen: View, faces: Sequence[Face]) -> np.ndarray:
    """1 outside the faces' outlines, falling to 0 just within them: h x w."""
    within = np.zeros(seen.inside.shape, np.uint8)
    for face in faces:
        cv2.fillPoly(within, [np.rint(seen.locate(face.landmarks[OVAL, :2])).astype(np.int32)], 1)
    return (1 - cv2.distanceTransform(within, cv2.DIST_L2, 3) / 3).clip(0, 1)
