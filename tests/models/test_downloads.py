import hashlib
import os
import re
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from unshade.errors import ModelError
from unshade.models import downloads

CONTENT = b"weights" * 100


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index in a folder, with the one wheel that the model 'toy' comes from."""
    monkeypatch.setenv("UNSHADE_MODELS", str(tmp_path / "store"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    hashes = {"toy/w.bin": hashlib.sha256(CONTENT).hexdigest()}
    toy = downloads.Model("", 1, "", downloads.Wheel("toy==1"), hashes)
    monkeypatch.setitem(downloads.MODELS, "toy", toy)

    def publish(content):
        path = tmp_path / "toy-1-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("toy/w.bin", content)
            wheel.writestr(
                "toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1"
            )
            wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        return path

    return publish


def test_a_fetched_model_works_offline_until_it_is_damaged(index):
    wheel = index(CONTENT)
    downloads.fetch("toy")
    wheel.unlink()
    path = downloads.fetch("toy") / "w.bin"
    assert path.read_bytes() == CONTENT
    path.write_bytes(CONTENT[:-1])
    with pytest.raises(ModelError, match="damaged"):
        downloads.fetch("toy")


def test_a_corrupt_download_leaves_nothing_behind(index):
    index(CONTENT[:50])
    with pytest.raises(ModelError, match="cut or corrupt"):
        downloads.fetch("toy")
    assert list(downloads.folder().iterdir()) == []


def test_an_unreachable_model_says_how_to_work_offline(index):
    with pytest.raises(ModelError, match="UNSHADE_MODELS"):
        downloads.fetch("toy")


@pytest.fixture
def refusing():
    """Starts a server on loopback that answers everything with one status; gives its address."""
    servers = []

    def start(status):
        class Handler(BaseHTTPRequestHandler):
            def refuse(self):
                self.send_response(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            do_GET = do_HEAD = do_CONNECT = refuse

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return f"127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def fetch_fails(name, tmp_path, **settings):
    """What the command says. Its input stays open, so a question would wait for ever."""
    unset = ("PIP_", "HF_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith(unset)}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_RETRIES": "0", "PIP_NO_CACHE_DIR": "1"}
    environment |= {"HF_HOME": str(tmp_path / "hub"), **settings}
    command = [sys.executable, "-m", "unshade", "models", name, "--fetch", "--folder", tmp_path]
    silent, held = os.pipe()
    try:
        ended = subprocess.run(
            command, env=environment, stdin=silent, capture_output=True, text=True, timeout=120
        )
    finally:
        os.close(silent)
        os.close(held)
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr and "secret" not in ended.stderr
    return ended.stderr.partition("Could not fetch the")[2]


@pytest.mark.parametrize("status", [401, 403, 503])
def test_an_index_that_refuses_is_the_named_cause(refusing, tmp_path, status):
    said = fetch_fails("lpips", tmp_path, PIP_INDEX_URL=f"http://{refusing(status)}/simple")
    assert re.search(rf"\b{status}\b", said)


@pytest.mark.parametrize("name", ["lpips", "encoder"])
def test_a_proxy_that_wants_a_password_is_the_named_cause(refusing, tmp_path, name):
    if name == "encoder":
        pytest.importorskip("huggingface_hub")
    address = refusing(407)
    places = dict.fromkeys(("PIP_INDEX_URL", "HF_ENDPOINT"), f"https://{address}")
    said = fetch_fails(name, tmp_path, HTTPS_PROXY=f"http://me:secret@{address}", **places)
    assert "407 Proxy Authentication Required" in said


def test_a_hub_that_refuses_is_the_named_cause(refusing, tmp_path):
    pytest.importorskip("huggingface_hub")
    said = fetch_fails("encoder", tmp_path, HF_ENDPOINT=f"http://me:secret@{refusing(403)}")
    assert "403 Forbidden" in said
