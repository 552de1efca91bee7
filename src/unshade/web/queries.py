"""The query parameters of the HTTP API. Unknown ones are refused, so a typo is never ignored."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from unshade.errors import OptionError
from unshade.options import OPTIONS, from_text, parse_box
from unshade.photo import FormatName
from unshade.tasks.options import Options
from unshade.tasks.table import TASKS
from unshade.web.recipes import Recipe

# An enumeration, so that an unknown task is refused by name and OpenAPI lists the known ones.
TaskName = StrEnum("TaskName", list(TASKS))  # type: ignore[misc]


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NameQuery(_Query):
    name: str = Field("", description="The photo's file name, to name the result")


class WaitQuery(_Query):
    wait: float = Field(0, ge=0, le=60, description="Seconds to wait for the job to end")


class _FormatQuery(_Query):
    format: FormatName | Literal["jpg", "tif"] | None = Field(
        None, description="Default: that of the photo"
    )


_IN_REQUESTS: dict[str, Any] = {
    option.spelling: (option.text_type, Field(option.text_default, description=option.help))
    for option in OPTIONS.values()
    if option.about.in_requests
}
_OptionFields: Any = create_model("_OptionFields", __base__=_Query, **_IN_REQUESTS)


class _OptionsQuery(_OptionFields):
    def options(self, task: TaskName, device: str) -> Options:
        return Options(task.value, device=device, **from_text(self.model_dump()))


class RemoveQuery(_OptionsQuery, _FormatQuery, NameQuery):
    pass


class JobQuery(_OptionsQuery, WaitQuery):
    task: TaskName
    stretch: bool = Field(False, description="Resize the mask to the photo")
    confine: bool = Field(False, description="The mask only limits what is found without it")
    missed: list[str] = Field(
        [], max_length=100, description="X,Y,W,H of a face to add to those that are found"
    )

    def recipe(self, device: str) -> Recipe:
        """All but the mask, which is the body."""
        options = self.options(self.task, device)
        if self.missed and not options.row.finds_faces:
            raise OptionError(f"missed is not for {options.task}, which looks for no face")
        missed = tuple(OPTIONS["box"].check(parse_box(text, "missed")) for text in self.missed)
        return Recipe(options, missed, stretch=self.stretch, confine=self.confine)


class _AppliedQuery(_Query):
    face: list[int] = Field([], description=OPTIONS["faces"].help)
    skip: list[int] = Field([], description="Leave this face alone. Several may be given.")
    strength: float | None = Field(
        None, description=f"{OPTIONS['strength'].help} Default: that of the job"
    )


class ResultQuery(_AppliedQuery, _FormatQuery):
    pass


class PreviewQuery(_AppliedQuery):
    layer: Literal["before", "after", "mask"] = "after"
    region: str | None = Field(None, description="X,Y,W,H. Default: the whole photo")
    side: int = Field(1600, ge=1, le=4096, description="The longest side at most")
