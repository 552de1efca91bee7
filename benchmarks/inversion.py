"""The invert method beside the input and the fast method.

    python benchmarks/inversion.py pairs DATA [--preset default] [--every 3]
    python benchmarks/inversion.py harm DATA
    python benchmarks/inversion.py experiments DATA [--paper --device cuda]
    python benchmarks/inversion.py paper DATA --device cuda
    python benchmarks/inversion.py marks DATA --font A.ttf --font B.otf [--preset default]

DATA holds portraits/ and faces/measure. Results are kept under runs/inversion.
"""

import itertools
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
from unshade.options import Preset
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
    return pixels if mask is None else np.where(mask[..., None] > 0, pixels, photo.pixels)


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
def pairs(data: Path, preset: Preset = "unsupervised", every: int = 1, device: str = "cpu") -> None:
    """A preset on real shadows."""
    compare({preset: InvertMethod("portrait", preset=preset, device=device)}, data, np.s_[::every])


@app.command()
def harm(data: Path, preset: Preset = "unsupervised", faces: int = 20) -> None:
    """A preset on faces that need nothing. One that comes back identical counts as 60 dB."""
    method = InvertMethod("portrait", preset=preset)
    print("| Faces | Identical | Mean PSNR | Mean of the changed | Least |\n|---|---|---|---|---|")
    for folder in ("portraits/pairs/free", "faces/measure/even"):
        paths = spread(sorted((data / folder).iterdir()), faces)
        photos = map(unshade.read, paths)
        kept = np.array([metrics.psnr(corrected(method, photo), photo.pixels) for photo in photos])
        changed = kept[kept < metrics.IDENTICAL_PSNR]
        print(
            f"| {folder} | {len(kept) - len(changed)} of {len(kept)} "
            f"| {kept.clip(max=60).mean():.1f} "
            f"| {changed.sum() / max(len(changed), 1):.1f} | {kept.min():.1f} |",
            flush=True,
        )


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
def marks(
    data: Path,
    font: Annotated[list[Path], typer.Option()],
    preset: Preset = "unsupervised",
    people: int = 6,
    only: Annotated[str | None, typer.Option(help="tattoo, watermark or bar.")] = None,
) -> None:
    """Synthetic marks at 900 px on people in no training pack, and those people's clean photos."""
    paths = [p for p in sorted((data / "portraits/clean").rglob("*.jpg")) if is_held_out(p)]
    cleans = {path.stem: at_900(path) for path in spread(paths, people)}
    print(f"| Mark | Mask | Fast: mean (least) | {preset}: mean (least) | Seconds |")
    print("|---|---|---|---|---|")
    cases = [*itertools.product(("tattoo", "watermark"), (False, True)), ("bar", True)]
    for kind, masked in (case for case in cases if only in (None, case[0])):
        task = "tattoo" if kind == "tattoo" else "watermark"
        spoil = barred if kind == "bar" else getattr(Spoiler, kind)
        methods = {"fast": FastMethod(task), preset: InvertMethod(task, preset=preset)}
        gains, began = {name: [] for name in methods}, time.perf_counter()
        for seed, (person, photo) in enumerate(cleans.items()):
            clean, marked = photo.pixels, spoil(Spoiler(photo, largest_face(photo), font, seed))
            rough = cv2.dilate((marked != clean).any(2) * np.uint8(255), np.ones((21, 21)))
            for name, method in methods.items():
                result = corrected(method, photo.with_pixels(marked), rough if masked else None)
                keep(np.hstack([marked, result]), f"{kind} {name}{' masked' * masked}", person)
                gains[name].append(metrics.psnr(result, clean) - metrics.psnr(marked, clean))
        cells = " | ".join(f"{np.mean(each):+.1f} dB ({min(each):+.1f})" for each in gains.values())
        seconds = (time.perf_counter() - began) / people
        print(f"| {kind} | {'rough' if masked else 'none'} | {cells} | {seconds:.1f} |", flush=True)
    same = sum(np.array_equal(corrected(methods[preset], p), p.pixels) for p in cleans.values())
    print(f"Clean photos that come back identical: {same} of {people}")
    peak_memory()


def at_900(path: Path) -> unshade.Photo:
    image = Image.open(path).convert("RGB")
    size = round(900 * image.width / image.height), 900
    return unshade.Photo.from_array(np.asarray(image.resize(size)))


def spread(paths: list[Path], count: int) -> list[Path]:
    return [paths[index] for index in np.linspace(0, len(paths) - 1, count).astype(int)]


if __name__ == "__main__":
    app()
