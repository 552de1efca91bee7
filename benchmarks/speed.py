"""Time and peak memory of unshade, as ratios to bare Pillow decoding and encoding in the same run.

    python benchmarks/speed.py                 every section, with the fast method
    python benchmarks/speed.py folder network  some sections
    python benchmarks/speed.py photo --methods fast invert --sizes 12 --faces 1

Invert runs five times for each row, on each face, so narrow the rows when you add it. Prints
Markdown. Needs Linux or macOS, and the models fetched.
"""

# A child's peak memory starts from its parent's, so this process imports nothing large.
import argparse
import filecmp
import functools
import itertools
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

TASKS = ("portrait", "scene", "tattoo", "watermark")
UNSHADE = (sys.executable, "-m", "unshade")
JOBS = (sys.executable, Path(__file__).with_name("speed_jobs.py"))
FOLDER_PHOTOS = 24

Rows = Iterator[list[object]]  # the first is the heading


class Process:
    """A child process, and the clock that started with it."""

    def __init__(self, *command: object) -> None:
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed by `finish`)
        self._start = time.perf_counter()
        self.child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=self._errors, text=True
        )

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def finish(self, success: tuple[int, ...] = (0,)) -> float:
        """Wait for the end, and return the peak resident memory in MB."""
        self.child.stdout.read()
        _, status, usage = os.wait4(self.child.pid, 0)
        self.child.returncode = os.waitstatus_to_exitcode(status)
        with self._errors as errors, self.child:
            if self.child.returncode not in success:
                errors.seek(0)
                sys.exit(f"{' '.join(self.child.args)} failed:\n{errors.read()}")
        return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def job(name: str, *arguments: object) -> Process:
    return Process(*JOBS, name, json.dumps(arguments, default=str))


def answer(process: Process) -> object:
    line = process.child.stdout.readline()
    process.finish()
    return json.loads(line)


@dataclass(frozen=True)
class Cost:
    ends: list[float]  # seconds from the process's start to the end of each photo
    megabytes: float

    @classmethod
    def of(cls, process: Process) -> "Cost":
        return cls([process.seconds for _ in process.child.stdout], process.finish())

    @property
    def cold(self) -> float:
        return self.ends[0]

    @property
    def warm(self) -> float:
        return statistics.median(end - start for start, end in itertools.pairwise(self.ends))


@dataclass(frozen=True)
class Case:
    task: str
    megapixels: float
    faces: int = 1
    method: str = "fast"

    @property
    def repeats(self) -> int:
        """Warm runs: more where they are short, and so noisy."""
        return 3 if self.method == "fast" and self.megapixels < 20 and self.faces == 1 else 1


@dataclass
class Bench:
    scratch: Path
    args: argparse.Namespace
    _baselines: dict[tuple[float, int], Cost] = field(default_factory=dict)

    def photo(self, case: Case) -> Path:
        path = self.scratch / f"{case.task}-{case.megapixels}-{case.faces}.jpg"
        if not path.exists():
            job("make", path, case.task, case.megapixels, case.faces).finish()
        return path

    def folder(self, case: Case, count: int) -> Path:
        folder = self.scratch / "photos"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number in range(count):
            shutil.copyfile(self.photo(case), folder / f"{number}.jpg")
        return folder

    @property
    def result(self) -> Path:
        return self.scratch / "results" / "0.jpg"

    def remark(self, case: Case) -> str:
        """A photo that needs no change is copied, which would flatter the figures."""
        return " (unchanged)" * filecmp.cmp(self.photo(case), self.result, shallow=False)

    def bare(self, case: Case) -> Cost:
        """The tasks' photos differ little, so they share a baseline."""
        key = case.megapixels, case.faces
        if key not in self._baselines:
            photos = [self.photo(case)] * 4
            self._baselines[key] = Cost.of(job("bare", photos, self.scratch / "bare.jpg"))
        return self._baselines[key]

    def batch(self, case: Case, count: int) -> Cost:
        """One command on a folder; only its end is timed."""
        folder, results = self.folder(case, count), self.result.parent
        shutil.rmtree(results, ignore_errors=True)
        method = ("--method", case.method) if case.task != "scene" else ()
        process = Process(*UNSHADE, case.task, folder, "-o", results, *method)
        megabytes = process.finish()
        return Cost([process.seconds], megabytes)

    def command(self, case: Case) -> Cost:
        return self.batch(case, 1)

    def library(self, case: Case) -> Cost:
        photos = [self.photo(case)] * (1 + case.repeats)
        return Cost.of(job("library", photos, self.result, case.task, case.method))

    def http(self, case: Case) -> Cost:
        body, ends = self.photo(case).read_bytes(), []
        self.result.parent.mkdir(exist_ok=True)
        server = Process(*UNSHADE, "serve", "--port", 0)
        try:
            address = re.search(r"http://(\S+)", server.child.stdout.readline())
            with closing(HTTPConnection(address[1])) as connection:
                for _ in range(1 + case.repeats):
                    connection.request("POST", f"/api/{case.task}?method={case.method}", body)
                    response = connection.getresponse()
                    if response.status != 200:
                        sys.exit(f"{case}: {response.read().decode()}")
                    self.result.write_bytes(response.read())
                    ends.append(server.seconds)
        finally:
            os.kill(server.child.pid, signal.SIGINT)
            megabytes = server.finish(success=(0, 130))
        return Cost(ends, megabytes)


def seconds(value: float, bare: float) -> str:
    return f"{value:.2f} s ({value / bare:.1f}x)"


def memory(cost: Cost, bare: Cost) -> str:
    return f"{cost.megabytes:.0f} MB ({cost.megabytes / bare.megabytes:.1f}x)"


def photo(bench: Bench) -> Rows:
    """One photo, file to file. Cold runs from the start of the process to the first result; warm
    is each further photo. A command is warm only within a folder, which has its own section. Each
    ratio is to bare Pillow, measured in the same way."""
    args = bench.args
    yield ["MP", "Faces", "Task", "Method", "Through", "Cold", "Warm", "Peak memory"]
    for megapixels, faces in itertools.product(args.sizes, args.faces):
        plain = Case("portrait", megapixels, faces)
        found, bare = answer(job("count_faces", bench.photo(plain))), bench.bare(plain)
        size = [f"{megapixels:g}", faces if found == faces else f"{found} found of {faces}"]
        weight = f"{bench.photo(plain).stat().st_size / 1e6:.1f} MB file"
        costs = f"{bare.cold:.2f} s", f"{bare.warm:.3f} s", f"{bare.megabytes:.0f} MB"
        yield [*size, weight, "", "bare Pillow", *costs]
        for task, method, way in itertools.product(args.tasks, args.methods, args.through):
            if task == "scene" and (method != "fast" or faces != args.faces[0]):
                continue
            case = Case(task, megapixels, faces, method)
            cost = getattr(bench, way)(case)
            warm = "" if way == "command" else seconds(cost.warm, bare.warm)
            costs = seconds(cost.cold, bare.cold), warm, memory(cost, bare)
            yield [*size, task + bench.remark(case), method, way, *costs]


def folder(bench: Bench) -> Rows:
    """One command on a folder of 12 MP JPEGs, start-up included, against a plain Pillow loop."""
    yield ["Task", "Photos", "Time", "Peak memory"]
    photos = sorted(bench.folder(Case("portrait", 12), FOLDER_PHOTOS).iterdir())
    bare = Cost.of(job("bare", photos, bench.scratch / "bare.jpg"))
    yield ["bare Pillow", FOLDER_PHOTOS, f"{bare.ends[-1]:.2f} s", f"{bare.megabytes:.0f} MB"]
    for case in (Case(task, 12) for task in bench.args.tasks):
        cost = bench.batch(case, FOLDER_PHOTOS)
        costs = seconds(cost.cold, bare.ends[-1]), memory(cost, bare)
        yield [case.task + bench.remark(case), FOLDER_PHOTOS, *costs]


def count(bench: Bench) -> Rows:
    """One command on more and more 0.3 MP portraits. Keeping each would add 1 MB a photo."""
    yield ["Photos", "Time a photo", "Peak memory, and ratio to the first row"]
    case, first = Case("portrait", 0.3), None
    for photos in (50, 500):
        cost = bench.batch(case, photos)
        first = first or cost
        each = f"{cost.cold / photos * 1000:.0f} ms"
        yield [f"{photos}{bench.remark(case)}", each, memory(cost, first)]


def size(bench: Bench) -> Rows:
    """A cold command on one larger and larger photo. Growth is for each megapixel since the row
    above, so it is constant if cost is linear."""
    yield ["Task", "MP", "Time", "Peak memory", "Growth"]
    for task in (task for task in bench.args.tasks if task in ("portrait", "scene")):
        last = None
        for megapixels in (12, 48, 120):
            case, growth = Case(task, megapixels), ""
            bare, cost = bench.bare(case), bench.batch(case, 1)
            now = megapixels, cost.cold * 1000, cost.megabytes
            if last:
                added, slower, larger = (new - old for new, old in zip(now, last, strict=True))
                growth = f"{slower / added:.0f} ms, {larger / added:.1f} MB"
            costs, last = (seconds(cost.cold, bare.cold), memory(cost, bare)), now
            yield [task + bench.remark(case), megapixels, *costs, growth]


def network(bench: Bench) -> Rows:
    """The passes of the network alone, for a 12 MP photo: the median of 15. The ratio is to bare
    Pillow on that photo."""
    yield ["Task", "Working size", "Time"]
    for task in bench.args.tasks:
        case = Case(task, 12)
        (height, width), runs = answer(job("network", bench.photo(case), task, 15))
        middle = statistics.median(runs)
        ratio = middle / bench.bare(case).warm
        yield [task, f"{width}x{height}", f"{middle * 1000:.0f} ms ({ratio:.2f}x)"]


SECTIONS = {section.__name__: section for section in (photo, folder, count, size, network)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    rows = functools.partial(parser.add_argument_group("the photo section").add_argument, nargs="+")
    rows("--methods", choices=("fast", "invert"), default=["fast"])
    rows("--through", choices=(ways := ("command", "library", "http")), default=ways)
    rows("--sizes", type=float, default=[0.3, 12, 48], metavar="MP")
    rows("--faces", type=int, default=[1, 10], metavar="N")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(unknown)}")

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args)
        for name in args.sections or SECTIONS:
            section = SECTIONS[name]
            print(f"## {name.capitalize()}\n\n{' '.join(section.__doc__.split())}\n")
            for number, row in enumerate(section(bench)):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if not number:
                    print("|---" * len(row) + "|")
            print()


if __name__ == "__main__":
    main()
