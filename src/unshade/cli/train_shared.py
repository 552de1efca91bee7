"""What the training commands share: given options, and progress."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from unshade.cli.terminal import bars, say
from unshade.training.length import Length

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from unshade.training.loop import Run

_Settings = TypeVar("_Settings", bound="DataclassInstance")
_SHOWN = ("Lab error", "LPIPS", "PSNR", "cycle pixel")


def with_given(settings: _Settings, **values: Any) -> _Settings:
    """The settings with each value that is not None."""
    return replace(settings, **{name: v for name, v in values.items() if v is not None})


def show_run(run: "Run", length: Length, what: str) -> None:
    """Train to the end. Of several processes, only the first speaks."""
    if run.objective.processes.rank:
        for _ in run.train(length):
            pass
        return
    say(f"{f'Resuming after step {run.step}' if run.step else 'Training'} {what}.")
    with bars() as progress:
        for step, done, report in run.train(length):
            progress.show(run, f"Step {step}", done, 1)
            if report:
                scores = ", ".join(
                    f"{name} {report[name]:.4g}" for name in _SHOWN if name in report
                )
                say(f"Step {step}, {run.seconds / 60:.1f} min: {scores}")
