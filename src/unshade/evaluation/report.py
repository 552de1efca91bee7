"""The scores of a set of results, as means, JSON and a contact sheet."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from unshade.evaluation import metrics
from unshade.photo import PhotoError, read
from unshade.photo.pixels import unit
from unshade.render.sheets import sheet

FORMAT = 1
KEYS = (
    "format",
    "count",
    "means",
    "pictures",
    "failed",
    "without_result",
    "without_truth",
    "notes",
)
SHEET_ROWS = 100

# By row ("input", "result"), then region ("all", "shadow", "lit"), then measure.
Scores = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Scored:
    name: str
    files: dict[str, Path]  # "result" and "truth", and maybe "input"
    scores: Scores

    @property
    def psnr(self) -> float:
        return self.scores["result"]["all"]["psnr"]


@dataclass(frozen=True)
class Report:
    pictures: list[Scored]  # the worst first
    failed: dict[str, str]  # each picture that could not be scored, with the cause
    without_result: list[str]
    without_truth: list[str]
    notes: list[str]

    def means(self) -> Scores:
        """Each measure's mean over the pictures that have it."""
        means: Scores = {}
        for picture in self.pictures:
            for row, regions in picture.scores.items():
                for region, measures in regions.items():
                    if region not in means.setdefault(row, {}):
                        means[row][region] = {m: self._mean(row, region, m) for m in measures}
        return means

    def to_json(self) -> str:
        content = {
            "format": FORMAT,
            "count": len(self.pictures),
            "means": self.means(),
            "pictures": [{"name": picture.name, **picture.scores} for picture in self.pictures],
            "failed": self.failed,
            "without_result": self.without_result,
            "without_truth": self.without_truth,
            "notes": self.notes,
        }
        return json.dumps(content, indent=2) + "\n"

    def sheet(self) -> Image.Image:
        """The worst pictures, a row each: input, result, truth and four times the error."""
        rows = []
        for picture in self.pictures[:SHEET_ROWS]:
            shown = {kind: unit(load(path)) for kind, path in picture.files.items()}
            row = {
                f"{kind}  {regions['all']['psnr']:.2f} dB": shown[kind]
                for kind, regions in picture.scores.items()
            }
            row[f"truth  {picture.name[-32:].encode(errors='replace').decode()}"] = shown["truth"]
            rows.append(row | {"error x 4": 4 * np.abs(shown["result"] - shown["truth"])})
        return sheet(rows)

    def _mean(self, row: str, region: str, measure: str) -> float:
        rows = (picture.scores[row] for picture in self.pictures)
        return fmean(regions[region][measure] for regions in rows if region in regions)


def load(path: Path) -> np.ndarray:
    """The picture as it is measured: upright, 8-bit sRGB, 256x256."""
    try:
        return metrics.to_protocol(read(path).to_rgb8())
    except PhotoError as error:
        raise PhotoError(f"{path}: {error}") from error
