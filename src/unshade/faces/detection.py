"""Every face in a photo, each once. Turns and finer scans are spent only where a find asks."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from unshade.errors import NoFaceError
from unshade.faces import scanning
from unshade.faces.detectors import SMALLEST, Spot, distinct
from unshade.faces.face import Face
from unshade.faces.judging import Judge
from unshade.faces.landmarks import fit
from unshade.faces.pyramid import Pyramid
from unshade.options import Box

if TYPE_CHECKING:
    from unshade.photo import Photo

_RIGHT_ANGLE = np.pi / 2
_MOST_TURNED = 3  # hints; in a turned photo, some face is among the strongest
_WORTH_TURNING = -1.5  # a hint's logit
_CROWD = 8  # faces
_BARELY_SEEN = 16  # pixels of a scan across a face; others of its size are often missed


def find_faces(photo: "Photo") -> list[Face]:
    """The photo's faces, left to right."""
    if min(photo.pixels.shape[:2]) < SMALLEST:
        return []
    pyramid = Pyramid(photo)
    judge = Judge(pyramid)
    hints = scanning.scan(pyramid, 0)
    judge.weigh(hints, 0)
    judge.weigh_turned(_turned_hints(pyramid, judge, hints))
    if not judge.faces:
        return []
    turns = round(judge.faces[0].frame()[2] / _RIGHT_ANGLE) % 4
    if turns:  # where the plainest face is turned, the whole photo may be
        judge.weigh(scanning.scan(pyramid, turns), turns * _RIGHT_ANGLE)
    _look_closer(pyramid, judge, turns)
    return sorted(judge.faces, key=lambda face: face.centre[0])


def face_in_box(photo: "Photo", box: Box) -> Face:
    """The face that the user says is in a box, whatever the networks think of it."""
    x, y, width, height = box
    rows, columns = photo.pixels.shape[:2]
    if x >= columns or y >= rows or x + width <= 0 or y + height <= 0:
        raise NoFaceError(
            f"the box {x},{y},{width},{height} lies outside the {columns}x{rows} photo"
        )
    centre, side = np.array([x + width / 2, y + height / 2]), max(width, height)
    pyramid = Pyramid(photo)
    # People draw boxes tightly or loosely.
    guesses = (fit(pyramid, Spot(0, centre, side * tight, 0)) for tight in (1, 0.7, 0.5))
    return max(guesses, key=lambda face: face.score)


def _turned_hints(pyramid: Pyramid, judge: Judge, hints: list[Spot]) -> list[Spot]:
    """A face on its side or upside down leaves a hint, or is doubtfully taken for an upright one.

    A large one may leave none, but the near detector sees it cheaply in the turned frame.
    """
    strong = [hint for hint in judge.unsettled(hints) if hint.logit > _WORTH_TURNING]
    turned = []
    for turns in (1, 2, 3):
        turned += [replace(hint, angle=turns * _RIGHT_ANGLE) for hint in strong[:_MOST_TURNED]]
        if not judge.is_certain_of_one:
            turned += [spot for spot in scanning.large(pyramid, turns) if spot.logit > 0]
    return turned


def _look_closer(pyramid: Pyramid, judge: Judge, turns: int) -> None:
    """Scan at twice the scale around faces that were barely seen, to the end of a crowd."""
    scale = scanning.finest_scanned(pyramid.extent)
    while True:
        # Close neighbours hide a face from the detector, until it is shown twice as large.
        crowding = 2 if len(judge.faces) >= _CROWD else 1
        widest, finest = crowding * _BARELY_SEEN / scale, crowding * scanning.FINEST
        small = _narrower(judge.faces, widest)
        if not small or 1.5 * scale > finest:
            return
        scale = min(2 * scale, finest)
        waiting = scanning.tiles(pyramid.extent, scale)
        while near := [tile for tile in waiting if tile.is_near(small)]:
            waiting = [tile for tile in waiting if tile not in near]
            spots = [spot for tile in near for spot in tile.spots(pyramid, turns)]
            judge.weigh(distinct(spots), turns * _RIGHT_ANGLE)
            small = _narrower(judge.faces, widest)


def _narrower(faces: list[Face], width: float) -> list[np.ndarray]:
    """The centres of the faces that are under this many pixels across."""
    return [face.centre for face in faces if 2 * face.radius < width]
