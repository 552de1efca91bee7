"""Each row of the table reaches the library, the command and the HTTP API, with its options."""

import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from fastapi.testclient import TestClient

import unshade
from unshade.cli.commands import app
from unshade.errors import OptionError
from unshade.options import OPTIONS
from unshade.tasks.table import TASKS
from unshade.web.app import create_app
from unshade.web.limits import Limits

each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


@each_task
def test_the_library_has_a_function_that_explains_itself(task):
    function = getattr(unshade, task.name)
    names = ["source", "output", "overwrite", "mask", *(option.name for option in task.options)]
    assert list(inspect.signature(function).parameters) == names
    shown = pydoc.plain(pydoc.render_doc(function))
    assert f"function {task.name}" in shown and task.summary in shown
    assert all(f"    {name}: " in shown for name in names)
    assert pickle.loads(pickle.dumps(function)) is function  # as a process pool needs


@each_task
def test_the_command_offers_the_task_s_options_and_no_other_s(task):
    command = typer.main.get_command(app).commands[task.name]
    flags = {parameter.name for parameter in command.params}
    every = {option.spelling for option in OPTIONS.values()}
    assert flags & every == {option.spelling for option in task.options}


def test_the_server_lists_every_task_and_accepts_the_options_that_it_lists():
    client = TestClient(create_app(Limits()), base_url="http://localhost")
    listed = client.get("/api/info").json()["tasks"]
    assert [task["name"] for task in listed] == list(TASKS)
    parameters = client.get("/api/openapi.json").json()["paths"]["/api/{task}"]["post"][
        "parameters"
    ]
    accepted = {parameter["name"] for parameter in parameters}
    assert all(set(task["options"]) <= accepted for task in listed)
    assert not accepted & {"model", "prior", "device"}


def test_the_page_spells_out_no_task():
    static = Path(unshade.__file__).parent / "web" / "static"
    names = "|".join(TASKS)
    for path in static.iterdir():
        assert not re.findall(rf"""["'`#=/]({names})\b""", path.read_text()), path.name


@pytest.mark.parametrize(
    ("task", "keywords"),
    [
        ("scene", {"faces": 1}),
        ("scene", {"box": (0, 0, 9, 9)}),
        ("scene", {"method": "invert"}),
        ("tattoo", {"soften": 0.5}),
        ("scene", {"paper": "white"}),
    ],
)
def test_another_task_s_option_is_refused(task, keywords):
    with pytest.raises(OptionError, match=f"{next(iter(keywords))}.* is not for {task}, only for"):
        unshade.Options(task, **keywords)


def test_the_command_s_help_loads_nothing_slow():
    program = "import sys, unshade.cli.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "cv2", "PIL", "onnxruntime", "torch", "pydantic"} & set(loaded)
