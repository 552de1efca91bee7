"""A task and its options, checked against its row of the table."""

from dataclasses import dataclass

from unshade.errors import OptionError
from unshade.options import OPTIONS, OptionValues
from unshade.tasks.table import NOT_SHARED, TASKS, Task, find_task


@dataclass(frozen=True)
class Options(OptionValues):
    """What to remove and how, as in `Options("portrait", soften=0.5)`.

    The keywords are those of the task's own call: see `help(unshade.portrait)`.
    """

    task: str

    def __post_init__(self) -> None:
        row = find_task(self.task)
        for name, default in row.defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, default)
        super().__post_init__()
        for name in sorted(NOT_SHARED - set(row.own_options)):
            value, option = getattr(self, name), OPTIONS[name]
            if value != row.defaults.get(name, option.default):
                what = f"{name} '{value}'" if option.choices else name
                takers = ", ".join(task.name for task in TASKS.values() if name in task.own_options)
                raise OptionError(f"{what} is not for {self.task}, only for {takers}")

    @property
    def row(self) -> Task:
        return TASKS[self.task]
