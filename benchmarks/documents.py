"""The document task: real pairs, real pages with no truth, clean scans, Tesseract, and speed.

    python benchmarks/documents.py {pairs|wild|scans|ocr|speed} DATA

DATA holds documents/ and points.csv. `ocr` needs the tesseract command.
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import typer
from everyday import patches
from PIL import Image
from skimage.color import deltaE_cie76
from speed_jobs import GRAIN, QUALITY

import unshade

app = typer.Typer(add_completion=False)


def pictures(data: Path, folder: str) -> list[Path]:
    return sorted((data / "documents" / folder).iterdir())


def rgb(path: Path) -> np.ndarray:
    return np.asarray(unshade.read(path).to_pil().convert("RGB"))


def page_psnr(result: np.ndarray, truth: np.ndarray) -> float:
    """At 512 x 512, after one gain for each channel has matched the exposures."""
    result, truth = (
        np.asarray(Image.fromarray(x).resize((512, 512), Image.Resampling.BICUBIC)) / 255
        for x in (result, truth)
    )
    result = (result * truth.mean((0, 1)) / result.mean((0, 1))).clip(0, 1)
    return -10 * np.log10(np.mean((result - truth) ** 2))


def spread(page: np.ndarray) -> float:
    """How uneven the paper is: the range of L* over the middle 90% of a grid of 8 x 8 cells.

    A cell's paper is its 90th percentile. This shares nothing with the method's own estimate.
    """
    lightness = cv2.cvtColor(cv2.resize(page, (512, 512)) / np.float32(255), cv2.COLOR_RGB2Lab)
    cells = np.quantile(lightness[..., 0].reshape(8, 64, 8, 64), 0.9, axis=(1, 3))
    return float(np.ptp(np.quantile(cells, (0.05, 0.95))))


@app.command()
def pairs(data: Path) -> None:
    """PSNR against each truth, and how uneven the paper is in all three."""
    sets = defaultdict(list)
    for shadowed, free in zip(
        *(pictures(data, f"pairs/{x}") for x in ("shadow", "free")), strict=True
    ):
        photo, truth = rgb(shadowed), rgb(free)
        result = unshade.document(photo)
        figures = [page_psnr(x, truth) for x in (photo, result)]
        sets[shadowed.stem.split("-")[0]].append([*figures, *map(spread, (photo, result, truth))])
    sets["all but jung"] = [row for name, rows in sets.items() if name != "jung" for row in rows]
    print("| Set | Pairs | PSNR, input | PSNR, result | Spread, input | Result | Truth |")
    for name, rows in sets.items():
        print(f"| {name} | {len(rows)} |", *(f"{x:.2f} |" for x in np.mean(rows, axis=0)))


@app.command()
def wild(data: Path) -> None:
    """By labelled patches of shaded paper, lit paper and ink."""
    with (data / "points.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "page"]
    for paper in ("natural", "white"):
        closed, faded = [], 0
        for row in rows:
            photo = rgb(data / row["file"])
            before, after = (patches(x, row) for x in (photo, unshade.document(photo, paper=paper)))
            closed.append(1 - deltaE_cie76(*after[:2]) / deltaE_cie76(*before[:2]))
            faded += deltaE_cie76(*after[1:]) < 0.8 * deltaE_cie76(*before[1:])
        share = f"median {np.median(closed):.2f}, least {min(closed):.2f}"
        print(f"{paper}: share of the gap closed on {len(rows)} pages: {share}; faded ink: {faded}")


@app.command()
def scans(data: Path) -> None:
    """Evenly lit pages must come back as they were, and score below all photographed ones."""
    for folder in ("pages", "wild"):
        found = (unshade.estimate(x, unshade.Options("document")) for x in pictures(data, folder))
        same, scores = zip(
            *((each.apply() is each.photo, each.score) for each in found), strict=True
        )
        print(f"{folder}: {sum(same)} of {len(same)} unchanged;", end=" ")
        print(f"scores {min(scores):.2f} to {max(scores):.2f}")


def shadow(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """The share of light, in sRGB, under an arm that holds a phone and a lamp off to one side."""
    hidden = np.zeros((512, 512), np.float32)
    centre, angle = random.uniform(150, 362, 2), random.uniform(0, 2 * np.pi)
    phone = cv2.boxPoints(
        (centre.tolist(), random.uniform(130, 330, 2).tolist(), np.degrees(angle))
    )
    shoulder = centre + 600 * np.array([np.cos(angle), np.sin(angle)])
    cv2.fillConvexPoly(hidden, phone.astype(np.int32), 1)
    cv2.line(hidden, centre.astype(int).tolist(), shoulder.astype(int).tolist(), 1, 110)
    hidden = cv2.GaussianBlur(hidden, (0, 0), np.exp(random.uniform(0, 3)))
    depth = random.uniform(0.3, 0.6) * np.exp(random.uniform(-0.12, 0.12) * np.array([1, 0, -1]))
    distance = np.linalg.norm(np.indices((512, 512)).T / 512 - random.uniform(0, 1, 2), axis=2)
    light = (1 - hidden[..., None] * (1 - depth)) * (1 - 0.2 * distance[..., None] ** 2)
    return cv2.resize(light.astype(np.float32), shape[1::-1])


def photographed(page: np.ndarray, light: np.ndarray | float, grain: float) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((*page.shape[:2], 1), np.float32)
    return np.rint((20 + 0.82 * page.astype("f")) * light + grain * noise).clip(0, 255).astype("B")


def read_text(page: np.ndarray) -> str:
    file = cv2.imencode(".bmp", page[..., ::-1])[1].tobytes()
    command, one_thread = ["tesseract", "-", "-"], os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=file, env=one_thread, capture_output=True, check=True)
    return " ".join(done.stdout.decode().split())


def edit_distance(a: str, b: str) -> int:
    letters, steps = np.array(list(map(ord, b))), np.arange(len(b) + 1)
    row = steps
    for index, letter in enumerate(a, 1):
        row = np.r_[index, np.minimum(row[1:] + 1, row[:-1] + (letters != ord(letter)))]
        row = np.minimum.accumulate(row - steps) + steps  # insertions
    return int(row[-1])


@app.command()
def ocr(data: Path, every: int = 4) -> None:
    """Character errors against what Tesseract reads in the scan itself, at twice its size."""
    errors: dict[str, int] = defaultdict(int)
    characters, paths = 0, pictures(data, "pages")[::every]
    for seed, path in enumerate(paths):
        page = cv2.resize(rgb(path), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        shadowed = photographed(page, shadow(page.shape, np.random.default_rng(seed)), 2)
        versions = {
            "photographed with no shadow": photographed(page, 1, 2),
            "shadowed": shadowed,
            "document": unshade.document(shadowed),
        }
        truth = read_text(page)
        characters += len(truth)
        for name, version in versions.items():
            errors[name] += edit_distance(truth, read_text(version))
    for name, count in errors.items():
        print(f"{name}: {count / characters:.1%} of {characters} characters on {len(paths)} pages")


def cost(*command: object) -> np.ndarray:
    """CPU and wall seconds of a Python process."""

    def clocks() -> np.ndarray:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([used.ru_utime + used.ru_stime, time.perf_counter()])

    start = clocks()
    subprocess.run([sys.executable, *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    return clocks() - start


_PILLOW = """import pathlib, sys, PIL.Image
for path in pathlib.Path(sys.argv[1]).iterdir():
    PIL.Image.open(path).save(sys.argv[2], quality="keep")"""


@app.command()
def speed(data: Path, photos: int = 40) -> None:
    """One command on a folder of 12 MP pages on a desk, start-up included, against Pillow."""
    page = cv2.resize(rgb(pictures(data, "pages")[1]), (2600, 3600), interpolation=cv2.INTER_CUBIC)
    page = cv2.copyMakeBorder(page, *[200] * 4, cv2.BORDER_CONSTANT, value=(150, 110, 70))
    photo = photographed(page, shadow(page.shape, np.random.default_rng(0)), GRAIN)
    file = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "in")).mkdir()
        for number in range(photos):
            (folder / f"{number}.jpg").write_bytes(file)
        bare = cost("-c", _PILLOW, folder, Path(scratch, "bare.jpg"))
        ours = cost("-m", "unshade", "document", folder, "-o", Path(scratch, "out"))
    print(f"{photos} JPEGs of {len(file) / 1e6:.1f} MB")
    for clock, a, b in zip(("CPU", "wall"), ours, bare, strict=True):
        print(f"{clock} time: {a:.1f} s, against Pillow's {b:.1f} s: {a / b:.2f}x")


if __name__ == "__main__":
    app()
