"""Scoring folders of pictures."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np

from unshade.errors import MissingExtraError, ModelError, UnshadeError
from unshade.evaluation import metrics
from unshade.evaluation.pairing import partners, pictures
from unshade.evaluation.report import Report, Scored, load
from unshade.photo import PhotoError, read_mask

Place = str | PathLike[str]


def evaluate(
    results: Place,
    truth: Place,
    inputs: Place | None = None,
    masks: Place | None = None,
    *,
    lpips: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """Score each result that has a truth of the same name. Places are folders or single files.

    `inputs` adds the unedited photos' scores, and `masks` (white is shadow) those by region.
    """
    truths = pictures(Path(truth))
    found = partners(list(truths), Path(results), results=True)
    if not found:
        raise UnshadeError(f"no picture in {results} has one of the same name in {truth}")
    places = {"input": inputs, "mask": masks}
    others = {kind: partners(list(truths), Path(at)) for kind, at in places.items() if at}
    notes = []
    try:
        lpips = lpips and bool(metrics.load_lpips())
    except (MissingExtraError, ModelError) as error:
        lpips, notes = False, [str(error)]

    scored, failed = [], {}
    for done, (name, result) in enumerate(found.items()):
        progress(done, len(found))
        try:
            for kind, paths in others.items():
                if name not in paths:
                    raise PhotoError(f"it has no {kind} in {places[kind]}")
            files = {kind: paths[name] for kind, paths in others.items()}
            scored.append(_score(name, files | {"result": result, "truth": truths[name]}, lpips))
        except PhotoError as error:
            failed[name.as_posix()] = str(error)
    if identical := sum(picture.psnr == metrics.IDENTICAL_PSNR for picture in scored):
        notes.append(f"{identical} equal their truth and count as {metrics.IDENTICAL_PSNR:.0f} dB")
    used = {*found.values(), *others.get("input", {}).values()}
    return Report(
        sorted(scored, key=lambda picture: picture.psnr),
        failed,
        [name.as_posix() for name in truths if name not in found],
        [name.as_posix() for name, path in pictures(Path(results)).items() if path not in used],
        notes,
    )


def _score(name: Path, files: dict[str, Path], lpips: bool) -> Scored:
    regions: dict[str, np.ndarray | None] = {"all": None}
    if mask := files.pop("mask", None):
        shadow = metrics.to_protocol(read_mask(mask)) > 127
        regions |= {key: part for key, part in (("shadow", shadow), ("lit", ~shadow)) if part.any()}
    loaded = {kind: load(path) for kind, path in files.items()}
    truth, scores = loaded.pop("truth"), {}
    for row, picture in loaded.items():
        scores[row] = {
            region: {
                measure.__name__: measure(picture, truth, part)
                for measure in (metrics.psnr, metrics.ssim, metrics.lab_error)
            }
            for region, part in regions.items()
        }
        if lpips:
            scores[row]["all"]["lpips"] = metrics.lpips(picture, truth)
    return Scored(name.as_posix(), files, scores)
