"""`unshade serve`."""

from typing import Annotated

import typer

from unshade.errors import ModelError
from unshade.options import OPTIONS
from unshade.tasks.options import Options
from unshade.tasks.table import DEFAULT_TASK
from unshade.web.limits import Limits

_DEVICE = OPTIONS["device"]


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8420,
    browser: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    max_upload: Annotated[
        float, typer.Option(min=0.01, metavar="MB", help="The largest request.")
    ] = Limits.upload,
    queue: Annotated[
        int, typer.Option(min=1, help="Requests that may wait or run at once, for each method.")
    ] = Limits.queue,
    device: Annotated[str, typer.Option(help=_DEVICE.help)] = _DEVICE.default,
) -> None:
    """Serve the web page and the HTTP API, to this computer only."""
    from unshade.api import estimating
    from unshade.web.app import create_app
    from unshade.web.server import Server, address, listen

    app = create_app(Limits(upload=max_upload, queue=queue), device=device)
    with listen(port) as listener:
        try:
            estimating.load(Options(DEFAULT_TASK, device=device))
        except ModelError as error:  # scenes work without the download, and a request tries again
            typer.echo(f"Faces cannot be found yet: {error}", err=True)
        typer.echo(f"unshade is at {address(listener)}  (Ctrl-C stops it)")
        if browser:
            typer.launch(address(listener))
        Server(app).run([listener])
