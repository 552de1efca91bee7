"""What a training run shows of itself: curves and picture sheets."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from torch import Tensor

from unshade.render.sheets import sheet

CURVES = ("history.json", "curves.png")


def save_curves(folder: Path, history: Sequence[Mapping[str, float]]) -> None:
    """history.json, and curves.png with a panel for each measure against `step`."""
    (folder / "history.json").write_text(json.dumps(history, indent=1))
    names = list(dict.fromkeys(name for row in history for name in row if name != "step"))
    rows = -(-len(names) // 4)
    figure = Figure(figsize=(14, 2.8 * rows), layout="tight")
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, 4, index, title=name, xlabel="step")
        axes.plot(
            *zip(*((row["step"], row[name]) for row in history if name in row), strict=True), ".-"
        )
    figure.savefig(folder / "curves.png", dpi=80)


def save_sheet(path: Path, columns: Mapping[str, Tensor]) -> None:
    """A row for each sample; each column is N x 3 x H x W or N x 1 x H x W, in 0..1."""
    arrays = [
        each.detach().float().permute(0, 2, 3, 1).squeeze(3).cpu().numpy()
        for each in columns.values()
    ]
    picture = sheet([dict(zip(columns, row, strict=True)) for row in zip(*arrays, strict=True)])
    picture.save(path, quality=92, subsampling=0)
