"""The library's entry points. The command and the web page call these too."""

import functools
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeAlias, get_args

import cv2
import numpy as np
from PIL import Image

from unshade.api.result import Estimate, check_numbers
from unshade.errors import NoFaceError, needs_extra
from unshade.faces import Face, face_in_box, find_faces, networks, share
from unshade.faces.face import HEAD
from unshade.options import MethodName, Options, Preset, Task, check_type
from unshade.photo import Photo, read_mask
from unshade.photo.reading import as_photo
from unshade.render.correction import Correction
from unshade.tasks.fast import FastMethod
from unshade.tasks.marks import separate

Source: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray
Progress: TypeAlias = Callable[[str, float], None]  # a stage's name, and the share done; may raise


class Method(Protocol):
    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None,
        soften: float,
        progress: Progress,
    ) -> Correction: ...


# One lock a method, so that fetching the slow one's models holds up no fast request.
_loading = {method: threading.Lock() for method in get_args(MethodName)}


def load(options: Options) -> Method:
    """Fetch and load all that these options need. It is kept for later calls."""
    check_type("options", options, Options)
    files = (Path(file) for file in (options.model, options.prior) if file)
    modified = tuple(file.stat().st_mtime_ns for file in files if os.path.exists(file))  # noqa: PTH110
    with _loading[options.method]:
        if options.task != "scene":
            networks.load()
        o = options
        return _method(o.task, o.method, o.model, o.device, o.preset, o.prior, o.seed, modified)


@functools.lru_cache(maxsize=8)
def _method(
    task: Task,
    method: MethodName,
    model: Path | None,
    device: str,
    preset: Preset,
    prior: Path | None,
    seed: int,
    _modified: tuple[int, ...],
) -> Method:
    if method == "fast":
        return FastMethod(task, model, device)
    with needs_extra("torch", "The invert method"):
        from unshade.inversion import InvertMethod

        return InvertMethod(task, preset=preset, prior=prior, device=device, seed=seed)


def estimate(
    source: Source | Photo,
    options: Options,
    *,
    mask: Source | bytes | None = None,
    progress: Progress | None = None,
) -> Estimate:
    """Find a photo's corrections. `mask` has the photo's size and is white where to fix."""
    if progress is not None:
        check_type("progress", progress, Callable)
    photo = as_photo(source)
    within = None if mask is None else read_mask(mask, photo)
    method, report = load(options), progress or (lambda stage, done: None)
    faces = _faces(photo, options)
    numbers = _subjects(faces, options, within)
    masks = [within] * len(numbers)
    if within is not None and numbers == [0] and options.task != "scene":
        # One view of marks that lie far apart would be too coarse for any of them.
        masks = list(separate(within, max(128, max(within.shape) // 16)))
        numbers = [0] * len(masks)
    corrections = []
    for index, number in enumerate(numbers):

        def step(stage: str, done: float, index: int = index) -> None:
            report(stage, (index + done) / len(numbers))

        step(f"face {number}" if number else options.task, 0)
        face = faces[number - 1] if number else None
        found = method.correct(photo, face, mask=masks[index], soften=options.soften, progress=step)
        if face and len(faces) > 1 and not found.is_empty:
            found = found.scaled(share(face, faces, found.view))
        corrections.append(found)
    mask_file = Path(mask).absolute() if isinstance(mask, str | os.PathLike) else None
    return Estimate(photo, faces, corrections, numbers, options.strength, within, mask_file)


def _faces(photo: Photo, options: Options) -> list[Face]:
    if options.task == "scene":
        return []
    return [face_in_box(photo, options.box)] if options.box else find_faces(photo)


def _subjects(faces: list[Face], options: Options, mask: np.ndarray | None) -> list[int]:
    """The numbers of the faces to correct, or just 0 to work without one."""
    if mask is not None and not mask.any():
        return []
    if options.task == "scene":
        return [0]
    anywhere = options.task != "portrait" and options.method == "fast" and not options.faces
    if mask is not None and anywhere and not any(_on_head(mask, face) for face in faces):
        return [0]
    if not faces:
        remedy = "Point to one with --box X,Y,W,H, or use 'unshade scene' for other subjects."
        if options.task != "portrait":
            remedy = "Show the fast method where the mark is with --mask."
        raise NoFaceError(f"no face found. {remedy}")
    return check_numbers(options.faces or range(1, len(faces) + 1), len(faces))


def _on_head(mask: np.ndarray, face: Face) -> bool:
    """Whether all of the mask lies within the crop that a face is corrected in."""
    x, y, width, height = cv2.boundingRect(mask)
    centre, side, _ = face.frame(HEAD)
    return bool(np.abs(np.array([(x, y), (x + width, y + height)]) - centre).max() <= side / 2)
