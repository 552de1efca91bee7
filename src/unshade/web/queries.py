"""The query parameters of the HTTP API. Unknown ones are refused, so a typo is never ignored."""

from typing import Annotated, Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from unshade.options import Box, MethodName, Options, Preset, Task
from unshade.photo import FormatName

_Rectangle = Annotated[
    str, Field(pattern=r"^(-?[0-9]{1,6},){3}[0-9]{1,6}$", examples=["0,0,64,64"])
]


def rectangle(text: str | None) -> Box | None:
    return cast(Box, tuple(map(int, text.split(",")))) if text else None


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NameQuery(_Query):
    name: str = Field("", description="The photo's file name, to name the result")


class WaitQuery(_Query):
    wait: float = Field(0, ge=0, le=60, description="Seconds to wait for the job to end")


class _FaceQuery(_Query):
    face: list[int] = Field([], description="Only this face, from 1, left to right; repeatable")


class _FormatQuery(_Query):
    format: FormatName | Literal["jpg", "tif"] | None = Field(
        None, description="Default: that of the photo"
    )


class _MethodQuery(_FaceQuery):
    method: MethodName = "fast"
    strength: float = Field(1, description="From 0 to 2")
    soften: float = Field(0, description="From 0 to 1: lift a face's own shading too")
    box: _Rectangle | None = Field(None, description="X,Y,W,H of a face that is not found")
    preset: Preset = "default"
    seed: int = Field(0, ge=0, lt=2**32)

    def options(self, task: Task, device: str) -> Options:
        shared = self.model_dump(include={"method", "strength", "soften", "preset", "seed"})
        faces, box = tuple(self.face), rectangle(self.box)
        return Options(task, faces=faces, box=box, device=device, **shared)


class RemoveQuery(_MethodQuery, _FormatQuery, NameQuery):
    pass


class JobQuery(_MethodQuery, WaitQuery):
    task: Task
    stretch: bool = Field(False, description="Resize the mask to the photo")


class _AppliedQuery(_FaceQuery):
    strength: float | None = Field(None, description="From 0 to 2. Default: that of the job")


class ResultQuery(_AppliedQuery, _FormatQuery):
    pass


class PreviewQuery(_AppliedQuery):
    layer: Literal["before", "after", "mask"] = "after"
    region: _Rectangle | None = Field(None, description="X,Y,W,H. Default: the whole photo")
    side: int = Field(1600, ge=1, le=4096, description="The longest side at most")
