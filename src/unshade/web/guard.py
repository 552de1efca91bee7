"""Keeps other sites out. Binding to loopback is not enough: any page in a browser can call it."""

import re
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unshade.web.failures import Refusal, answer

# Any port, so that an SSH tunnel works. Any other name could be DNS rebinding.
_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",  # or the browser's cache would keep photos on disk
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (reason := _foreign(request := Request(scope))):
            app = await answer(request, Refusal(403, "forbidden", reason))
        await app(scope, receive, send_with_headers)


def _foreign(request: Request) -> str | None:
    host = request.headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        return "This server answers only as localhost or 127.0.0.1."
    own = f"http://{host}"
    # Browsers send no Origin for a picture or a link; a link to the page itself is welcome.
    site = request.headers.get("sec-fetch-site", "none")
    embedded = site not in ("none", "same-origin") and request.scope["path"] != "/"
    if embedded or request.headers.get("origin", own) != own:
        return "This server answers only its own page, not other sites."
    return None
