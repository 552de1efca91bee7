"""The shipped networks on real pairs, and on people who are in no training pack.

    python benchmarks/quality.py DATA --font A.ttf --font B.otf [--task portrait] [--keep FOLDER]

DATA holds portraits/pairs, portraits/clean, scenes/test and scenes/srd/test.
Give fonts that are in no pack.
"""

import collections
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from PIL import Image
from synthetic import Spoiler

import unshade
from unshade.evaluation import evaluate, metrics
from unshade.faces import find_faces
from unshade.training.packing import is_held_out

PAIRS = {"portrait": ["portraits/pairs"], "scene": ["scenes/test", "scenes/srd/test"]}
TONES = {"dark (L* under 52)": 52, "medium (52 to 66)": 66, "light (over 66)": 101}


def real_pairs(options: unshade.Options, pairs: Path, keep: Path) -> None:
    gains, kept = [], []
    for path in sorted((pairs / "shadow").iterdir()):
        shadowed, clean = unshade.read(path), unshade.read(pairs / "free" / path.name)
        result = unshade.estimate(shadowed, options).apply()
        unshade.write(result, keep / f"{path.stem}.png", overwrite=True)
        again = unshade.estimate(clean, options).apply()
        truth, *others = (metrics.to_protocol(x.pixels) for x in (clean, shadowed, result, again))
        before, after, same = (_psnr(other, truth) for other in others)
        gains.append(after - before)
        kept.append(min(same, 60))
    for row, scores in evaluate(keep, pairs / "free", pairs / "shadow").means().items():
        print(f"  {row}:", ", ".join(f"{name} {x:.4g}" for name, x in scores["all"].items()))
    print(f"  worse by over 0.5 dB: {sum(gain < -0.5 for gain in gains)} of {len(gains)}")
    print(f"  truths fed in (capped at 60 dB): mean {np.mean(kept):.1f}, least {min(kept):.1f} dB")


def held_out(options: unshade.Options, folder: Path, fonts: list[Path], keep: Path) -> None:
    rows = collections.defaultdict(list)
    for seed, path in enumerate(p for p in sorted(folder.rglob("*.jpg")) if is_held_out(p)):
        clean = Image.open(path).convert("RGB")
        clean = np.asarray(clean.resize((round(900 * clean.width / clean.height), 900)))
        photo = unshade.Photo.from_array(clean)
        spoiler = Spoiler(photo, max(find_faces(photo), key=lambda face: face.radius), fonts, seed)
        spoiled = getattr(spoiler, options.task)()
        result, same = (unshade.estimate(x, options).apply().pixels for x in (spoiled, clean))
        Image.fromarray(np.hstack([spoiled, result, same])).save(keep / path.name, quality=95)
        skin = spoiler.parts["skin"] > 0
        before, after = (_lightness(x)[skin].mean() for x in (clean, same))
        row = _psnr(result, clean) - _psnr(spoiled, clean), _psnr(same, clean), abs(after - before)
        for group in ("all", next(tone for tone, top in TONES.items() if before < top)):
            rows[group].append(row)
    print(
        "| Skin | Photos | Mean gain | Least gain | Clean: identical | Least dB | Most L* moved |"
    )
    print("|---|---|---|---|---|---|---|")
    for group in ("all", *(tone for tone in TONES if tone in rows)):
        gain, same, moved = np.array(rows[group]).T
        print(
            f"| {group} | {len(gain)} | {gain.mean():+.1f} dB | {gain.min():+.1f} dB "
            f"| {np.isinf(same).sum()} | {same.min():.1f} | {moved.max():.2f} |"
        )


def _psnr(result: np.ndarray, truth: np.ndarray) -> float:
    return np.inf if np.array_equal(result, truth) else metrics.psnr(result, truth)


def _lightness(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2Lab)[..., 0]


def main(
    data: Path,
    font: Annotated[list[Path], typer.Option()],
    task: list[str] | None = None,
    model: Path | None = None,
    keep: Path = Path("runs/quality"),
) -> None:
    for name in task or ("portrait", "tattoo", "watermark", "scene"):
        options = unshade.Options(name, model=model)
        print(f"\n## {name}")
        for pairs in PAIRS.get(name, []):
            print(pairs)
            real_pairs(options, data / pairs, keep / pairs)
        if name != "scene":
            (keep / name).mkdir(parents=True, exist_ok=True)
            held_out(options, data / "portraits/clean", font, keep / name)


if __name__ == "__main__":
    typer.run(main)
