"""Loading a method and running it on a photo. The command and the web page call these too."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from unshade.api.result import Estimate
from unshade.errors import needs_extra
from unshade.faces import networks
from unshade.options import OPTIONS, Box, Preset, check_type
from unshade.photo import Photo, read_mask
from unshade.photo.reading import FileData, as_photo
from unshade.tasks.auto import AutoMethod
from unshade.tasks.fast import FastMethod, Method, Progress
from unshade.tasks.options import Options
from unshade.tasks.subjects import correct_each, faces_for, subjects_of

Source: TypeAlias = str | os.PathLike[str] | FileData | Image.Image | np.ndarray

# One lock a method, so that fetching the slow one's models holds up no fast request.
_loading = {method: threading.Lock() for method in OPTIONS["method"].choices}


def load(options: Options) -> Method | AutoMethod:
    """Fetch and load all that these options need. It is kept for later calls."""
    check_type("options", options, Options)
    # With the files' times in the cache's key, a model that is trained again is loaded again.
    modified = tuple(
        path.stat().st_mtime_ns for path in filter(os.path.exists, options.model_files)
    )
    task, device = options.task, options.device
    with _loading[options.method]:
        if options.row.finds_faces:
            networks.load()
        if parts := options.row.chooses_from:
            return AutoMethod({part: _fast(part, None, device, ()) for part in parts})
        if options.method == "fast":
            return _fast(task, options.model, device, modified)
        return _invert(task, options.preset, options.prior, device, options.seed, modified)


@functools.lru_cache(maxsize=8)
def _fast(task: str, model: Path | None, device: str, _modified: object) -> FastMethod:
    return FastMethod(task, model, device)


@functools.lru_cache(maxsize=4)
def _invert(
    task: str, preset: Preset, prior: Path | None, device: str, seed: int, _modified: object
) -> Method:
    with needs_extra("torch", "The invert method"):
        from unshade.inversion import InvertMethod

        return InvertMethod(task, preset=preset, prior=prior, device=device, seed=seed)


def estimate(
    source: Source | Photo,
    options: Options,
    *,
    mask: Source | None = None,
    missed: Iterable[Box] = (),
    progress: Progress | None = None,
) -> Estimate:
    """Find a photo's corrections. `mask` has the photo's size and is white where to fix.

    `missed` holds an X,Y,W,H box round each face to add to those that are found.
    """
    if progress is not None:
        check_type("progress", progress, Callable)
    photo = as_photo(source)
    within = None if mask is None else read_mask(mask, photo)
    method = load(options)
    faces = faces_for(photo, options, missed)
    if isinstance(method, AutoMethod):
        found = method.correct_all(photo, faces, within, options, progress)
    else:
        subjects = subjects_of(faces, options, within)
        found = correct_each(method, photo, subjects, faces, options, progress)
    numbers, corrections = [number for number, _ in found], [each for _, each in found]
    mask_file = Path(mask).absolute() if isinstance(mask, str | os.PathLike) else None
    return Estimate(photo, faces, corrections, numbers, options.strength, within, mask_file)
