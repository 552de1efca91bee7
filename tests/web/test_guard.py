import pytest

from unshade.errors import UnshadeError
from unshade.web.server import listen


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "example.test", "Origin": "http://example.test"},
        {"Origin": "https://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_are_refused(client, method, pair, stored, headers):
    response = client.post("/api/scene", content=stored(pair[:8]), headers=headers)
    assert (response.status_code, response.json()["error"]) == (403, "forbidden")
    assert not method.calls


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8420"])
def test_the_page_is_answered_under_any_local_name(client, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client.get("/api/info", headers=headers).is_success


def test_a_link_opens_the_page_but_nothing_frames_or_caches_it(client):
    response = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.is_success and response.headers["cache-control"] == "no-store"
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy


def test_there_is_no_page_that_loads_from_elsewhere(client):
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


def test_it_listens_on_loopback_and_names_a_port_in_use():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(UnshadeError, match=f"{port}.*--port"):
            listen(port)
