"""The table of tasks. It imports nothing slow, because the command's help is made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from unshade.models.network_file import shipped
from unshade.options import OPTIONS, Option, check_choice


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    summary: str  # its line in the command's help and the library's
    caption: str  # under its name on the page
    icon: str  # on the page: an SVG path in a 24 x 24 box
    finding: str = ""  # what it removes, as the terminal, the report and the page put it
    module: str = ""  # in this folder; its `estimate` is the fast method
    network: str = ""  # the shipped network that it runs
    network_task: str = ""  # the task that this network, or a user's own, must be trained for
    chooses_from: tuple[str, ...] = ()  # the tasks that it runs, if it has no network of its own
    finds_faces: bool = False  # and corrects each of them; otherwise it corrects the frame
    removes_marks: bool = False  # by replacing pixels; otherwise it relights them
    own_options: tuple[str, ...] = ()  # beside those that all tasks share
    defaults: Mapping[str, Any] = field(default_factory=lambda: {"soften": 0.0}, hash=False)
    mask_in_command: bool = True  # the library and the HTTP API always take a mask
    without_face: str | None = None  # the task to suggest for a photo with no face

    @property
    def weights(self) -> Path:
        return shipped(self.network)

    @property
    def all_weights(self) -> list[Path]:
        return [TASKS[name].weights for name in self.chooses_from or (self.name,)]

    @property
    def options(self) -> list[Option]:
        """All that it takes. Those of the invert method come with the choice of a method."""
        left_out = NOT_SHARED - set(self.own_options)
        inverts = "method" in self.own_options
        return [
            replace(option, default=self.defaults.get(name, option.default))
            for name, option in OPTIONS.items()
            if name not in left_out and (inverts or option.about.group != "invert")
        ]


_FACE_OPTIONS = ("model", "method", "faces", "box")


def _marks(name: str, icon: str) -> Task:
    return Task(
        name=name,
        summary=f"Take {name}s off the head and neck, in photos that you have the right to edit.",
        caption="On head and neck",
        icon=icon,
        finding=f"a {name}",
        module="marks",
        network="marks",
        network_task=name,
        finds_faces=True,
        removes_marks=True,
        own_options=_FACE_OPTIONS,
    )


_ROWS = (
    Task(
        name="auto",
        summary="Correct each photo as it needs, and leave the rest as they are.",
        caption="Whatever it needs",
        icon="M10 4l1.9 5.6 5.6 1.9-5.6 1.9L10 19l-1.9-5.6-5.6-1.9 5.6-1.9z"
        "M18.5 3v4M16.5 5h4M19 16.5v4M17 18.5h4",
        chooses_from=("document", "portrait", "scene"),
        finds_faces=True,
        own_options=("soften",),
        defaults={"soften": 0.75},
        mask_in_command=False,
    ),
    Task(
        name="portrait",
        summary="Take cast shadows off faces.",
        caption="Shadows on faces",
        icon="M8 8.5a4 4 0 0 0 8 0 4 4 0 0 0-8 0M4.5 20.5a7.5 6 0 0 1 15 0",
        finding="a shadow on a face",
        module="portrait",
        network="portrait",
        network_task="portrait",
        finds_faces=True,
        own_options=(*_FACE_OPTIONS, "soften"),
        mask_in_command=False,
        without_face="scene",
    ),
    Task(
        name="scene",
        summary="Take shadows out of any scene.",
        caption="Shadows anywhere",
        icon="M14.8 7a2.2 2.2 0 0 0 4.4 0 2.2 2.2 0 0 0-4.4 0M2.5 19.5 9 9l4.5 7 2.5-3 5.5 6.5z",
        finding="a shadow in the scene",
        module="scene",
        network="scene",
        network_task="scene",
        own_options=("model",),
    ),
    Task(
        name="document",
        summary="Even out the light on a photographed page, receipt or whiteboard.",
        caption="Pages and notes",
        icon="M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
        finding="uneven light on a page",
        module="document",
        network="scene",
        network_task="scene",
        own_options=("model", "paper"),
    ),
    _marks(
        "tattoo",
        "M12 3c3.5 4.5 6 7.5 6 11.5a6 6 0 0 1-12 0C6 10.5 8.5 7.5 12 3z"
        "M9.5 15a2.5 2.5 0 0 0 2.5 2.5",
    ),
    _marks(
        "watermark",
        "M6 4h12a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8.5 9h7M12 9v7",
    ),
)
TASKS = {task.name: task for task in _ROWS}
DEFAULT_TASK = _ROWS[0].name  # the one that the page starts with
NOT_SHARED = {name for task in _ROWS for name in task.own_options}


def find_task(name: object) -> Task:
    return TASKS[check_choice("task", name, TASKS)]
