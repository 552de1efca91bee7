"""Runs the app on the loopback interface, and on no other."""

import os
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from unshade.errors import UnshadeError


def listen(port: int) -> socket.socket:
    """A listening socket; port 0 picks a free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise UnshadeError(
            f"cannot use port {port}: {reason}. Choose another with --port."
        ) from error
    # Without it, a small answer's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    return "http://{}:{}".format(*listener.getsockname())


class Server(uvicorn.Server):
    """Start it with `run([listener])`. It logs no requests, as they hold file names."""

    def __init__(self, app: FastAPI) -> None:
        self._lasting = app.state.lasting
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, ws="none"
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl-C ends the process, which holds nothing that is not in memory.

        Uvicorn's own forced exit would print a traceback for each task that it cancels.
        """
        if self.should_exit:
            os._exit(130)
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Stop slow work and open downloads first, or Ctrl-C would wait for them."""
        for each in self._lasting:
            each.stop()
        await super().shutdown(sockets)
