"""The invert method beside the input and the fast method.

    python benchmarks/inversion.py pairs DATA [--every 3]
    python benchmarks/inversion.py experiments DATA [--paper --device cuda]
    python benchmarks/inversion.py paper DATA --device cuda
    python benchmarks/inversion.py marks DATA --font A.ttf --font B.otf

DATA holds portraits/pairs and portraits/clean. Results are kept under runs/inversion.
"""

import resource
import time
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from PIL import Image
from synthetic import Spoiler

import unshade
from unshade.api.estimating import Method
from unshade.evaluation import metrics
from unshade.faces import Face, find_faces
from unshade.inversion import InvertMethod, settings
from unshade.tasks.fast import FastMethod
from unshade.training.packing import is_held_out

app = typer.Typer()
KEEP = Path("runs/inversion")


def largest_face(photo: unshade.Photo) -> Face:
    return max(find_faces(photo), key=lambda face: face.radius)


def corrected(
    method: Method | None, photo: unshade.Photo, mask: np.ndarray | None = None
) -> np.ndarray:
    pixels = photo.pixels.copy()
    if method:
        method.correct(photo, largest_face(photo), mask=mask).apply(photo, pixels, 1)
    return pixels


def keep(pixels: np.ndarray, folder: str, name: str) -> None:
    (KEEP / folder).mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(KEEP / folder / f"{name}.png")


def compare(methods: dict[str, Method], data: Path, chosen: slice) -> None:
    shadowed = sorted((data / "portraits/pairs/shadow").iterdir())[chosen]
    print(f"| {len(shadowed)} pairs | PSNR | SSIM | LPIPS | Lab error | Seconds a face |")
    print("|---|---|---|---|---|---|")
    for name, method in {"input": None, "fast": FastMethod("portrait"), **methods}.items():
        rows = []
        for path in shadowed:
            began = time.perf_counter()
            result = corrected(method, unshade.read(path))
            seconds = time.perf_counter() - began
            keep(result, name, path.stem)
            truth = unshade.read(path.parent.with_name("free") / path.name).pixels
            pair = metrics.to_protocol(result), metrics.to_protocol(truth)
            measures = metrics.psnr, metrics.ssim, metrics.lpips, metrics.lab_error
            rows.append([*(measure(*pair) for measure in measures), seconds])
        row = "| {} | {:.2f} | {:.3f} | {:.3f} | {:.2f} | {:.1f} |"
        print(row.format(name, *np.mean(rows, axis=0)), flush=True)
    peak_memory()


def peak_memory() -> None:
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


@app.command()
def pairs(data: Path, every: int = 3, alone: bool = True, device: str = "cpu") -> None:
    """The default preset on real shadows, and the same without the fast method's start."""
    presets = {"invert": settings.SHADOW} | ({"alone": settings.SHADOW_ALONE} if alone else {})
    methods = {n: InvertMethod("portrait", preset=s, device=device) for n, s in presets.items()}
    compare(methods, data, np.s_[::every])


@app.command()
def experiments(data: Path, every: int = 9, paper: bool = False, device: str = "cpu") -> None:
    """He et al.'s Table 1: no generative prior, joint optimisation, and progressive."""
    base = settings.PAPER if paper else settings.SHADOW_ALONE
    presets = {
        "no prior": settings.without_prior(base),
        "joint": settings.jointly(base),
        "progressive": base,
    }
    methods = {n: InvertMethod("portrait", preset=s, device=device) for n, s in presets.items()}
    compare(methods, data, np.s_[::every])


@app.command()
def paper(data: Path, device: str = "cpu") -> None:
    """The published settings, on four pairs."""
    compare({"paper": InvertMethod("portrait", preset="paper", device=device)}, data, np.s_[3::16])


def barred(spoiler: Spoiler) -> np.ndarray:
    """A solid black or white bar over an eye or the mouth. It is given with a rough mask."""
    face, random = spoiler.face, spoiler.random
    ends = face.landmarks[random.choice([(33, 133), (263, 362), (61, 291)]), :2].astype(int)
    pixels, colour = np.rint(spoiler.clean * 255).astype(np.uint8), [255 * int(random.integers(2))]
    return cv2.line(pixels, *ends.tolist(), colour * 3, round(face.radius / 5), cv2.LINE_AA)


@app.command()
def marks(data: Path, font: Annotated[list[Path], typer.Option()], people: int = 6) -> None:
    """Synthetic marks at 900 px on people in no training pack, and those people's clean photos."""
    paths = [p for p in sorted((data / "portraits/clean").rglob("*.jpg")) if is_held_out(p)]
    kinds = {"tattoo": Spoiler.tattoo, "watermark": Spoiler.watermark, "solid bar": barred}
    print("| Mark | Method | Mean gain | Least gain | Seconds | Clean: identical | Least dB |")
    print("|---|---|---|---|---|---|---|")
    for kind, spoil in kinds.items():
        task = "tattoo" if kind == "tattoo" else "watermark"
        for name, method in {"fast": FastMethod(task), "invert": InvertMethod(task)}.items():
            rows = []
            for seed, index in enumerate(np.linspace(0, len(paths) - 1, people).astype(int)):
                image = Image.open(paths[index]).convert("RGB")
                clean = np.asarray(image.resize((round(900 * image.width / image.height), 900)))
                photo = unshade.Photo.from_array(clean)
                marked = spoil(Spoiler(photo, largest_face(photo), font, seed))
                rough = cv2.dilate((marked != clean).any(2) * np.uint8(255), np.ones((21, 21)))
                began = time.perf_counter()
                result = corrected(
                    method, photo.with_pixels(marked), rough if spoil is barred else None
                )
                seconds = time.perf_counter() - began
                keep(np.hstack([marked, result]), f"{kind} {name}", paths[index].stem)
                gain = metrics.psnr(result, clean) - metrics.psnr(marked, clean)
                rows.append((gain, seconds, metrics.psnr(corrected(method, photo), clean)))
            gains, times, kept = np.array(rows).T
            print(
                f"| {kind} | {name} | {gains.mean():+.1f} dB | {gains.min():+.1f} dB "
                f"| {times.mean():.1f} | {(kept == metrics.IDENTICAL_PSNR).sum()} of {people} "
                f"| {kept.min():.1f} |",
                flush=True,
            )
    peak_memory()


if __name__ == "__main__":
    app()
