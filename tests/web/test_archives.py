import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from unshade.web import archives


@pytest.fixture
def archive(client):
    return "/api/archives/" + client.post("/api/archives").json()["id"]


@pytest.fixture
def add(client, archive, opened):
    """Run a job on a photo of this name, and ask for its result to be added."""

    def add(name="a.png", query=""):
        path = opened(client, name)
        client.post(f"{path}/job?task=scene&wait=60")
        return client.post(f"{archive}{path.removeprefix('/api')}?{query}")

    return add


@pytest.fixture
def fetch(client, archive):
    """Start the download, and return its future."""
    with ThreadPoolExecutor() as pool:
        yield lambda: pool.submit(client.get, archive)
        client.server.should_exit = True


def test_each_result_gets_a_name_of_its_own_that_stays_text(client, archive, add, fetch):
    names = {
        "a.png": "a-unshaded.png",
        "folder/a.png": "a-unshaded (2).png",
        "A.PNG": "A-unshaded (3).PNG",
        "..\\../Été 影.png": "Été 影-unshaded.png",
        "E\u0301te\u0301 影.png": "Été 影-unshaded (2).png",
        'C:<b>"?\r\n.png': "C__b___-unshaded.png",
    }
    download = fetch()
    assert [add(name).json()["name"] for name in names] == list(names.values())
    assert client.post(f"{archive}/end").is_success
    made = zipfile.ZipFile(io.BytesIO(download.result().content))
    assert made.namelist() == list(names.values()) and made.testzip() is None
    assert client.get(archive).status_code == 410


def test_an_entry_is_the_result_as_asked_for(client, archive, add, fetch, pair, stored):
    download = fetch()
    entries = [add(query=query).json() for query in ("format=bmp", "strength=0")]
    assert [entry["tasks"] for entry in entries] == [["scene"], []]
    assert add(query="strength=9").status_code == 400
    client.post(f"{archive}/end")
    made = zipfile.ZipFile(io.BytesIO(download.result().content))
    alone = client.post("/api/scene?format=bmp", content=stored(pair)).content
    assert [made.read(name) for name in made.namelist()] == [alone, stored(pair)]


def test_no_second_result_is_held_until_the_first_is_sent(add, fetch, monkeypatch, eventually):
    monkeypatch.setattr(archives, "_PATIENCE", 0.05)
    assert [add().status_code, add().status_code] == [200, 503]
    fetch()
    eventually(lambda: add().is_success)


@pytest.mark.parametrize("server_stops", [False, True])
def test_an_unfinished_archive_fails_its_download(client, archive, add, fetch, server_stops):
    download = fetch()
    assert add().is_success and add().is_success
    if server_stops:
        client.server.should_exit = True
    else:
        client.delete(archive)
    assert isinstance(download.exception(), httpx.RemoteProtocolError)


def test_an_archive_is_fetched_once_and_closed_on_hanging_up(client, archive, add, eventually):
    with client.stream("GET", archive):
        assert client.get(archive).status_code == 409
    eventually(lambda: add().status_code == 410)


def test_archives_that_nobody_fetches_are_limited_and_forgotten(serve, eventually):
    client = serve(queue=1, idle=1)
    assert [client.post("/api/archives").status_code for _ in range(2)] == [201, 503]
    eventually(lambda: client.post("/api/archives").is_success)
