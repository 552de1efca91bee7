"""Time and peak memory of unshade, as ratios to bare Pillow decoding and encoding in the same run.

    python benchmarks/speed.py                 every section, with the fast method
    python benchmarks/speed.py folder network  some sections
    python benchmarks/speed.py camera everyday --against ../old/src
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

TASKS = ("auto", "portrait", "scene", "tattoo", "watermark")
UNSHADE = (sys.executable, "-m", "unshade")
JOBS = (sys.executable, Path(__file__).with_name("speed_jobs.py"))
FOLDER_PHOTOS = 24
DATA = Path(__file__).parents[2] / "shared" / "data"

Rows = Iterator[list[object]]  # the first is the heading


class Process:
    """A child process, and the clock that started with it."""

    def __init__(self, *command: object, source: Path | None = None) -> None:
        """`source` is the folder to import unshade from, in place of the installed one."""
        self.processor_seconds = 0.0  # on all cores; known once it has finished
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed by `finish`)
        self._start = time.perf_counter()
        self.child = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            env=os.environ | ({"PYTHONPATH": str(source)} if source else {}),
        )

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def finish(self, success: tuple[int, ...] = (0,)) -> float:
        """Wait for the end, and return the peak resident memory in MB."""
        self.child.stdout.read()
        _, status, usage = os.wait4(self.child.pid, 0)
        self.child.returncode = os.waitstatus_to_exitcode(status)
        self.processor_seconds = usage.ru_utime + usage.ru_stime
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
    processor_seconds: float = 0.0

    @classmethod
    def of(cls, process: Process) -> "Cost":
        ends, megabytes = [process.seconds for _ in process.child.stdout], process.finish()
        return cls(ends, megabytes, process.processor_seconds)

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
    even: bool = False  # the photo has nothing to remove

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
        flaw = "nothing" if case.even else case.task
        path = self.scratch / f"{flaw}-{case.megapixels}-{case.faces}.jpg"
        if not path.exists():
            job("make", path, flaw, case.megapixels, case.faces).finish()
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
        method = () if case.method == "fast" else ("--method", case.method)
        return self.run(case.task, self.folder(case, count), *method)

    def run(
        self, *arguments: object, source: Path | None = None, success: tuple[int, ...] = (0,)
    ) -> Cost:
        shutil.rmtree(self.result.parent, ignore_errors=True)
        process = Process(*UNSHADE, *arguments, "-o", self.result.parent, source=source)
        megabytes = process.finish(success)
        return Cost([process.seconds], megabytes, process.processor_seconds)

    def command(self, case: Case) -> Cost:
        return self.batch(case, 1)

    def library(self, case: Case) -> Cost:
        photos = [self.photo(case)] * (1 + case.repeats)
        return Cost.of(job("library", photos, self.result, case.task, case.method))

    def http(self, case: Case) -> Cost:
        body, ends = self.photo(case).read_bytes(), []
        query = "" if case.method == "fast" else f"?method={case.method}"
        self.result.parent.mkdir(exist_ok=True)
        server = Process(*UNSHADE, "serve", "--port", 0)
        try:
            address = re.search(r"http://(\S+)", server.child.stdout.readline())
            with closing(HTTPConnection(address[1])) as connection:
                for _ in range(1 + case.repeats):
                    connection.request("POST", f"/api/{case.task}{query}", body)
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
            if task in ("auto", "scene") and method != "fast":
                continue
            if task == "scene" and faces != args.faces[0]:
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


def camera(bench: Bench) -> Rows:
    """As the folder section, on portraits whose head fills half the height, with a shadow and
    without. Processor time is the sum over all cores, and is steady on a busy machine."""
    yield ["Face", "Task", "Time", "Processor time"]
    for face, even in (("shadowed", False), ("evenly lit", True)):
        photos = sorted(bench.folder(Case("portrait", 12, even=even), FOLDER_PHOTOS).iterdir())
        bare = Cost.of(job("bare", photos, bench.scratch / "bare.jpg"))
        yield [face, "bare Pillow", f"{bare.ends[-1]:.2f} s", f"{bare.processor_seconds:.2f} s"]
        for case in (Case(task, 12, even=even) for task in ("portrait", "auto")):
            cost = bench.batch(case, FOLDER_PHOTOS)
            work = seconds(cost.processor_seconds, bare.processor_seconds)
            yield [face, case.task + bench.remark(case), seconds(cost.cold, bare.ends[-1]), work]


def everyday(bench: Bench) -> Rows:
    """One portrait command on each folder of everyday photos, start-up included. Each ratio is how
    many times as fast it is as the version that --against names. Faces in things are counted."""
    yield ["Photos", "Version", "Faces", "Time", "Processor time"]
    report = bench.scratch / "report.json"
    for name in ("everyday/measure", "wild/mixed"):
        if not (DATA / name).is_dir():
            yield [name, "not found", "", "", ""]
            continue
        first = None
        for source in [*filter(None, [bench.args.against]), None]:
            report.unlink(missing_ok=True)
            # A photo without a face is a failure, which makes the exit code 1.
            cost = bench.run(
                "portrait", DATA / name, "--report", report, source=source, success=(0, 1)
            )
            faces = sum(photo["faces"] or 0 for photo in json.loads(report.read_text())["photos"])
            first = first or cost
            pairs = (cost.cold, first.cold), (cost.processor_seconds, first.processor_seconds)
            times = (f"{now:.2f} s ({then / now:.1f}x)" for now, then in pairs)
            yield [name, "the other" if source else "this", faces, *times]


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
    for task in (task for task in bench.args.tasks if task != "auto"):
        case = Case(task, 12)
        (height, width), runs = answer(job("network", bench.photo(case), task, 15))
        middle = statistics.median(runs)
        ratio = middle / bench.bare(case).warm
        yield [task, f"{width}x{height}", f"{middle * 1000:.0f} ms ({ratio:.2f}x)"]


SECTIONS = {
    section.__name__: section for section in (photo, folder, camera, everyday, count, size, network)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument(
        "--against", type=Path, metavar="SRC", help="another version's src folder, for everyday"
    )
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
