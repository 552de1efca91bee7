"""What a task corrects in a photo: each chosen face, each masked mark, or the whole frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import cv2
import numpy as np

from unshade.errors import NoFaceError
from unshade.faces import Face, face_in_box, find_faces, share
from unshade.faces.face import HEAD
from unshade.options import OPTIONS, Box, face_numbers
from unshade.photo import Photo
from unshade.render.correction import Correction
from unshade.tasks.fast import Method, Progress
from unshade.tasks.options import Options
from unshade.tasks.table import TASKS

Corrections: TypeAlias = list[tuple[int | None, Correction]]  # each with its face's number


@dataclass(frozen=True)
class Subject:
    """What one correction is for."""

    mask: np.ndarray | None  # its part of the user's mask
    face: Face | None = None
    number: int | None = None  # the face's, from 1 at the left


def faces_for(photo: Photo, options: Options, missed: Iterable[Box] = ()) -> list[Face]:
    """Left to right. The face in each `missed` box joins the others, unless it is one of them."""
    if not options.row.finds_faces:
        return []
    faces = [face_in_box(photo, options.box)] if options.box else find_faces(photo)
    for box in missed:
        marked = face_in_box(photo, OPTIONS["box"].check(box))
        if not any(face.covers(marked.centre) for face in faces):
            faces = sorted([*faces, marked], key=lambda face: face.centre[0])
    return faces


def subjects_of(faces: list[Face], options: Options, mask: np.ndarray | None) -> list[Subject]:
    task = options.row
    if mask is not None and not mask.any():
        return []
    if not task.finds_faces:
        return [Subject(mask)]
    needs_no_face = task.removes_marks and options.method == "fast" and not options.faces
    if mask is not None and needs_no_face and not any(_on_head(mask, face) for face in faces):
        # One view of marks that lie far apart would be too coarse for any of them.
        return [Subject(part) for part in _separate(mask, max(128, max(mask.shape) // 16))]
    if not faces:
        remedy = "Show the fast method where the mark is with --mask."
        if task.without_face:
            other = f"'unshade {task.without_face}'"
            remedy = f"Point to one with --box X,Y,W,H, or use {other} for other subjects."
        raise NoFaceError(f"no face found. {remedy}")
    numbers = check_numbers(options.faces or range(1, len(faces) + 1), len(faces))
    return [Subject(mask, faces[number - 1], number) for number in numbers]


def correct_each(
    method: Method,
    photo: Photo,
    subjects: Sequence[Subject],
    faces: Sequence[Face],
    options: Options,
    progress: Progress | None,
) -> Corrections:
    """Neighbours share the pixels between them, so that none is corrected twice."""
    corrections: Corrections = []
    for index, subject in enumerate(subjects):

        def step(stage: str, done: float, index: int = index) -> None:
            if progress:
                progress(stage, (index + done) / len(subjects))

        face = subject.face
        step(f"face {subject.number}" if face else options.task, 0)
        found = method.correct(photo, face, mask=subject.mask, options=options, progress=step)
        if face and len(faces) > 1 and not found.is_empty:
            found = found.scaled(share(face, faces, found.view))
        corrections.append((subject.number, named(found, options.task)))
    return corrections


def named(correction: Correction, task: str) -> Correction:
    """With its task, and with that task's usual finding unless it has its own."""
    return replace(correction, task=task, findings=correction.findings or (TASKS[task].finding,))


def check_numbers(numbers: Iterable[int] | int, found: int) -> tuple[int, ...]:
    """The faces' numbers in order, if there is a face for each."""
    numbers = face_numbers(numbers)
    for number in numbers:
        if not 1 <= number <= found:
            raise NoFaceError(f"there is no face {number}: found {found}")
    return numbers


def _on_head(mask: np.ndarray, face: Face) -> bool:
    """Whether all of the mask lies within the crop that a face is corrected in."""
    x, y, width, height = cv2.boundingRect(mask)
    centre, side, _ = face.frame(HEAD)
    return bool(np.abs(np.array([(x, y), (x + width, y + height)]) - centre).max() <= side / 2)


def _separate(mask: np.ndarray, gap: int) -> Iterator[np.ndarray]:
    """The mask's parts that lie over `gap` pixels apart, each as a mask of the same size."""
    cells = cv2.dilate(mask, np.ones((8, 8)), anchor=(0, 0))[::8, ::8]
    count, groups = cv2.connectedComponents(cv2.dilate(cells, np.ones((gap // 8, gap // 8))))
    groups = groups.astype(np.uint16).repeat(8, 0).repeat(8, 1)[: len(mask), : mask.shape[1]]
    return (mask * (groups == group) for group in range(1, count))
