"""What `/api/info` says. The page builds its tasks and controls from it."""

from pydantic import BaseModel, Field

from unshade.options import OPTIONS, Option
from unshade.tasks.table import TASKS, Task

_MARK_STRENGTH = 1  # a shadow can be overcorrected, but a mark can only go


class TaskInfo(BaseModel):
    name: str
    summary: str
    caption: str
    icon: str = Field(description="An SVG path in a 24 x 24 box")
    options: list[str] = Field(description="The query parameters that it takes")
    defaults: dict[str, float | str] = Field(description="Its own, for each control that it has")
    finds_faces: bool
    max_strength: float = Field(description="More changes nothing")
    without_face: str | None = Field(description="The task to try if no face is found")


class Control(BaseModel):
    """An option that the page shows: a slider if it has limits, and otherwise a choice."""

    name: str
    label: str
    limits: tuple[float, float] | None
    choices: dict[str, str] = Field(description="Each value, with its caption")


class Info(BaseModel):
    version: str
    formats: list[str]
    max_upload_megabytes: float
    open_photos: int
    tasks: list[TaskInfo] = Field(description="The default comes first")
    controls: list[Control]


def tasks() -> list[TaskInfo]:
    return [_task(task) for task in TASKS.values()]


def controls() -> list[Control]:
    """Sliders first."""
    shown = [(option, label) for option in OPTIONS.values() if (label := option.about.label)]
    return sorted((_control(*each) for each in shown), key=lambda control: not control.limits)


def _task(task: Task) -> TaskInfo:
    _, strongest = OPTIONS["strength"].about.limits or (0, 1)
    return TaskInfo(
        name=task.name,
        summary=task.summary,
        caption=task.caption,
        icon=task.icon,
        options=[option.spelling for option in task.options if option.about.in_requests],
        defaults={option.spelling: option.default for option in task.options if option.about.label},
        finds_faces=task.finds_faces,
        max_strength=_MARK_STRENGTH if task.removes_marks else strongest,
        without_face=task.without_face,
    )


def _control(option: Option, label: str) -> Control:
    return Control(
        name=option.spelling,
        label=label,
        limits=option.about.limits,
        choices={choice: option.about.captions[choice] for choice in option.choices},
    )
