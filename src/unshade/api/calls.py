"""One call for each task: a path, a PIL image or an array in, and the same kind out."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack, overload

import numpy as np
from PIL import Image

from unshade.api.estimating import Source, estimate
from unshade.api.provenance import recipe
from unshade.errors import OptionError
from unshade.options import Box, MethodName, Options, Preset, Task, check_type
from unshade.photo import PhotoError, read_mask, result_path
from unshade.photo.naming import check_format
from unshade.photo.writing import encode_for
from unshade.storage.files import as_path, fingerprint
from unshade.storage.outputs import Origin, Output, check_not_inputs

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
        if unknown := sorted(set(options) - Keywords.__optional_keys__):
            known = ", ".join(["mask", "overwrite", *Keywords.__annotations__])
            raise OptionError(f"there is no keyword '{unknown[0]}'; choose from {known}")
        settings = Options(self.task, **options)
        check_type("overwrite", overwrite, bool)
        if isinstance(source, np.ndarray | Image.Image):
            if output is not None:
                raise OptionError("output goes with a path; images and arrays are returned")
            result = estimate(source, settings, mask=mask).apply()
            return result.to_array() if isinstance(source, np.ndarray) else result.to_pil()
        path = as_path(source, "a picture that is no image or array")
        if not path.name:
            raise PhotoError(f"cannot open {path}: it is a folder")
        target = result_path(path) if output is None else as_path(output, "output")
        format = check_format(target.suffix) if target.suffix != path.suffix else None
        within = None if mask is None else read_mask(mask)
        file = Output(
            target,
            inputs=[path, *([Path(mask)] if isinstance(mask, str | os.PathLike) else [])],
            replaces="any file" if overwrite else "nothing",
            remedy="pass overwrite=True to replace it",
        )
        check_not_inputs([target], filter(None, (settings.model, settings.prior)))
        file.check()
        origin = Origin.of(path, fingerprint(recipe(settings, within), format))
        encoded = encode_for(estimate(path, settings, mask=within).apply(), target)
        replace(file, origin=origin).write(encoded.data)
        for note in encoded.notes:
            warnings.warn(f"{target}: {note}", stacklevel=2)
        return target


portrait = Verb("portrait")
tattoo = Verb("tattoo")
watermark = Verb("watermark")
scene = Verb("scene")
