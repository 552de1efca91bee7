"""`unshade evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unshade.cli.terminal import bars, say

if TYPE_CHECKING:
    from unshade.evaluation import Report

_COLUMNS = {"psnr": "PSNR", "ssim": "SSIM", "lpips": "LPIPS", "lab_error": "Lab error"}


def evaluate(
    results: Annotated[Path, Argument(exists=True, help="A folder of results, or one result.")],
    truth: Annotated[Path, Argument(exists=True, help="The clean photos, with the same names.")],
    inputs: Annotated[
        Path | None, Option(metavar="FOLDER", exists=True, help="The unedited photos, to compare.")
    ] = None,
    masks: Annotated[
        Path | None,
        Option(metavar="FOLDER", exists=True, help="Masks, white in shadow, to score by region."),
    ] = None,
    report: Annotated[
        Path | None,
        Option("--report", "--json", dir_okay=False, help="Write every picture's scores as JSON."),
    ] = None,
    sheet: Annotated[
        Path | None, Option(dir_okay=False, help="Write a contact sheet, the worst first.")
    ] = None,
    lpips: Annotated[bool, Option(help="LPIPS needs torch, and most of the time.")] = True,
) -> None:
    """Score results against their truth: PSNR, SSIM, LPIPS and Lab error at 256x256."""
    from unshade import evaluation
    from unshade.cli.reports import report_output, sheet_output
    from unshade.evaluation.pairing import pictures
    from unshade.evaluation.report import KEYS
    from unshade.photo import Photo, encode

    places = filter(None, (results, truth, inputs, masks))
    read = [path for place in places for path in pictures(place).values()]
    report_file = report and report_output(report, KEYS, read, filter(None, [sheet]))
    sheet_file = sheet and sheet_output(sheet, read)

    with bars() as shown:
        scores = evaluation.evaluate(
            results,
            truth,
            inputs,
            masks,
            lpips=lpips,
            progress=lambda done, total: shown.show("all", "Scoring", done, total),
        )
    if scores.pictures:
        _print_table(scores)
    for names, lack in ((scores.without_result, "result"), (scores.without_truth, "truth")):
        if names:
            some = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
            say(f"Note: {len(names)} not scored, having no {lack}: {some}", error=True)
    for note in scores.notes:
        say(f"Note: {note}", error=True)
    for name, cause in scores.failed.items():
        say(f"Failed: {name}: {cause}", error=True)
    if report_file:
        report_file.write(scores.to_json().encode())
    if sheet_file and scores.pictures:
        sheet_file.write(encode(Photo.from_pil(scores.sheet()), sheet_file.path.suffix).data)
    if scores.failed:
        raise typer.Exit(1)


def _print_table(scores: "Report") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    means = scores.means()
    columns = (Column(title, justify="right") for title in _COLUMNS.values())
    table = Table(f"Mean of {len(scores.pictures)}", *columns, box=box.SIMPLE_HEAD)
    for region in (region for region in ("all", "shadow", "lit") if region in means["result"]):
        for row, regions in means.items():
            cells = (
                f"{regions[region][key]:.{3 if key in ('ssim', 'lpips') else 2}f}"
                if key in regions[region]
                else "-"
                for key in _COLUMNS
            )
            table.add_row(row.title() + f", {region}" * (region != "all"), *cells)
    Console().print(table)
