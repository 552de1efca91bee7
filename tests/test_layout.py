"""The package keeps to the plan in docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "unshade"
PLAN = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", (ROOT / "docs/architecture.md").read_text())
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or not path.name.startswith("__")
}


def imported_by(module):
    """Our modules that it imports, even inside a function. A package's own names count as it."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{module} has a relative import"
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (name := start + alias.name).startswith("unshade."):
                    name = name.removeprefix("unshade.")
                    yield name if name in MODULES else name.rpartition(".")[0]


def test_nothing_lies_outside_the_plan():
    assert {module.split(".")[0] for module in MODULES} == set(PLAN)


def test_imports_point_down_the_plan():
    rank = {module: PLAN.index(module.split(".")[0]) for module in MODULES}
    upwards = [(a, b) for a in MODULES for b in imported_by(a) if rank.get(b, -1) < rank[a]]
    assert upwards == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imported_by(module)) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)
