import signal
import socket
import subprocess
import sys

import pytest

# Signals itself at a chosen moment of the real command.
PROGRAM = """
import atexit, signal, sys
def press(*_):
    for _ in range(3):
        signal.raise_signal(signal.{signal})
def at_import(name):
    sys.addaudithook(lambda event, given: event == "import" and given[0] == name and press())
def instead(work):
    import unshade.cli.commands
    unshade.cli.commands.app = lambda **_: work()
{moment}
from unshade.cli import main
main()
"""
MOMENTS = {
    "first import": "at_import('typer')",
    "compiled import": "at_import('numpy._core._multiarray_umath')",
    "work": "instead(press)",
    "finaliser": "instead(type('Dying', (), {'__del__': press}))",
    "clean-up": """
def work():
    try:
        press()
    finally:
        press()
        print("cleaned up")
        raise RuntimeError
instead(work)""",
}


def hear():
    """A test run in a shell's background would pass on its deafness to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run(moment, name="SIGINT", words=("scene", "gone.jpg")):
    command = [sys.executable, "-c", PROGRAM.format(moment=moment, signal=name), *words]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=hear, timeout=120)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("moment", MOMENTS)
def test_three_presses_at_any_moment_stop_quietly(moment, name):
    ended = run(MOMENTS[moment], name)
    assert (ended.returncode, ended.stderr) == (130, "")
    assert ("cleaned up" in ended.stdout) == (moment == "clean-up")


def test_a_press_after_the_work_changes_nothing():
    ended = run("atexit.register(press)", words=["--version"])
    assert (ended.returncode, ended.stderr) == (0, "")


def test_nothing_slow_is_imported_before_the_handler_is_in_place():
    program = "import sys, unshade.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"typer", "lazy_loader", "numpy"} & set(loaded)


def test_the_server_stops_quietly_in_the_middle_of_an_upload():
    command = [sys.executable, "-m", "unshade", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=hear, **pipes) as server:
        try:
            port = int(server.stdout.readline().split(":")[2].split()[0])
            with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
                client.sendall(
                    b"POST /api/scene HTTP/1.1\r\nHost: localhost\r\n"
                    b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n"
                )
                assert b"100 Continue" in client.recv(99)
                for _ in range(600):
                    server.send_signal(signal.SIGINT)
                    try:
                        server.wait(0.1)
                        break
                    except subprocess.TimeoutExpired:
                        continue
        finally:
            server.kill()
        assert (server.wait(), "Traceback" in server.stderr.read()) == (130, False)
