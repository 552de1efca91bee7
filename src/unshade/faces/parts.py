"""The regions of a face in a working picture, from its landmarks and the person matte."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from unshade.faces import face as mesh
from unshade.faces import networks
from unshade.faces.face import Face
from unshade.render.view import View, grid


def regions(face: Face, view: View) -> dict[str, np.ndarray]:
    """The `features`, and the person."""
    parts = features(face, view)
    return parts | {"person": np.maximum(person_matte(view.pixels), parts["face"]) * view.inside}


def features(face: Face, view: View) -> dict[str, np.ndarray]:
    """Masks (h x w, float32 in 0..1) of the face, its bare skin and each feature."""
    points = view.locate(face.landmarks[:, :2])
    unit = face.radius / view.step / 25

    def hulls(*outlines: list[int], grow: float) -> np.ndarray:
        canvas = np.zeros(view.inside.shape, np.uint8)
        for outline in outlines:
            hull = cv2.convexHull(np.rint(points[outline]).astype(np.int32))
            cv2.fillConvexPoly(canvas, hull, 1)
            cv2.polylines(canvas, [hull], True, 1, max(1, round(2 * grow * unit)))
        return canvas * view.inside

    parts = {
        "face": hulls(list(range(len(points))), grow=0),
        "brows": hulls(mesh.LEFT_BROW, mesh.RIGHT_BROW, grow=1),
        "eyes": hulls(mesh.LEFT_EYE, mesh.RIGHT_EYE, grow=1.5),
        "nose": hulls(mesh.NOSE, grow=1),
        "mouth": hulls(mesh.MOUTH, grow=1),
        "glasses": hulls([127, 162, 105, 334, 389, 356, 347, 118], grow=0),  # where they would sit
    }
    parts["skin"] = parts["face"] * (parts["brows"] + parts["eyes"] + parts["mouth"] == 0)
    return parts


def person_matte(pixels: np.ndarray) -> np.ndarray:
    """Where the people are in an h x w x 3 working picture: h x w in 0..1."""
    small = cv2.resize(pixels, (256, 256), interpolation=cv2.INTER_AREA)
    return cv2.resize(networks.run("selfie_segmentation", small)[0], pixels.shape[1::-1])


def share(face: Face, everyone: Sequence[Face], view: View) -> np.ndarray:
    """How far each working pixel belongs to this face and not to a neighbour: h x w in 0..1."""
    points = grid(view.to_photo, view.size)

    def distance(other: Face) -> np.ndarray:
        offset = points - other.centre.astype(np.float32)
        return cv2.magnitude(offset[..., 0], offset[..., 1]) / other.radius

    own, nearest = distance(face), np.full(view.inside.shape, np.inf, np.float32)
    reach = float(own.max())
    for other in everyone:
        # In a crowd, most faces are too far away to claim any of these pixels.
        gap = math.dist(other.centre, face.centre) - reach * face.radius
        if other is not face and gap / other.radius < reach + 0.25:
            nearest = np.minimum(nearest, distance(other))
    return (0.5 + 2 * (nearest - own)).clip(0, 1)
