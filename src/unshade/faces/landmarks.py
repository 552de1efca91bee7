"""A face's 468 landmarks, from where a detector or the user put it."""

import numpy as np

from unshade.faces import networks
from unshade.faces.detectors import Spot
from unshade.faces.face import Face
from unshade.faces.pyramid import Pyramid
from unshade.render.view import move, square

_SIZE = 192
_HOPELESS = 1e-4  # a first score that no second pass redeems


def fit(pyramid: Pyramid, spot: Spot) -> Face:
    """Landmarks in two passes: the second looks through the frame that the first one found."""
    to_photo = square(spot.centre, 1.5 * spot.side, spot.angle, _SIZE)
    first = _landmarks(pyramid.glance(to_photo, (_SIZE, _SIZE)), to_photo)
    if first.score < _HOPELESS:
        return first
    to_photo = square(first.centre, 3.3 * first.radius, first.frame()[2], _SIZE)
    second = _landmarks(pyramid.look(to_photo, (_SIZE, _SIZE)), to_photo)
    return second if second.score > first.score / 2 else first


def _landmarks(picture: np.ndarray, to_photo: np.ndarray) -> Face:
    mesh, logit = networks.run("face_landmark", picture)
    points = mesh.reshape(-1, 3)
    depth = points[:, 2] * np.hypot(*to_photo[:, 0])
    placed = np.column_stack([move(points[:, :2] - 0.5, to_photo), depth])
    return Face(placed, float(0.5 + 0.5 * np.tanh(logit.item() / 2)))
