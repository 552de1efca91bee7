"""One call for each task: a path, a PIL image or an array in, and the same kind out."""

import os
import warnings
from pathlib import Path
from typing import TypedDict, Unpack, overload

import numpy as np
from PIL import Image

from unshade.api import Source, estimate
from unshade.errors import OptionError, UnshadeError
from unshade.options import Box, MethodName, Options, Preset, Task
from unshade.photo import result_path, write

PathLike = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """The fields of `Options` after `task`."""

    method: MethodName
    strength: float
    soften: float
    faces: tuple[int, ...]
    box: Box | None
    model: Path | None
    device: str
    preset: Preset
    prior: Path | None
    seed: int


class Verb:
    """Runs one task. See `__call__`."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @overload
    def __call__(
        self, source: np.ndarray, *, mask: Source | None = None, **options: Unpack[Keywords]
    ) -> np.ndarray: ...

    @overload
    def __call__(
        self, source: Image.Image, *, mask: Source | None = None, **options: Unpack[Keywords]
    ) -> Image.Image: ...

    @overload
    def __call__(
        self,
        source: PathLike,
        output: PathLike | None = None,
        *,
        overwrite: bool = False,
        mask: Source | None = None,
        **options: Unpack[Keywords],
    ) -> Path: ...

    def __call__(
        self,
        source: Source,
        output: PathLike | None = None,
        *,
        overwrite: bool = False,
        mask: Source | None = None,
        **options: Unpack[Keywords],
    ) -> np.ndarray | Image.Image | Path:
        """Correct one photo.

        An array is H x W, or H x W x 1 to 4 in RGB order: uint8, uint16, or float in 0..1. A
        path's result is written to `output`, or to NAME-unshaded.EXT beside it.
        """
        settings = Options(self.task, **options)
        if isinstance(source, np.ndarray | Image.Image):
            if output is not None:
                raise OptionError("output goes with a path; images and arrays are returned")
            result = estimate(source, settings, mask=mask).apply()
            return result.to_array() if isinstance(source, np.ndarray) else result.to_pil()
        target = Path(output) if output else result_path(Path(source))
        found = estimate(source, settings, mask=mask)
        if target.exists() and target.samefile(source):
            raise UnshadeError(f"{target} is the input, which is never overwritten")
        if target.exists() and not overwrite:
            raise UnshadeError(f"{target} exists; pass overwrite=True to replace it")
        written = write(found.apply(), target)
        for note in written.notes:
            warnings.warn(f"{written.path}: {note}", stacklevel=2)
        return written.path


portrait = Verb("portrait")
tattoo = Verb("tattoo")
watermark = Verb("watermark")
scene = Verb("scene")
