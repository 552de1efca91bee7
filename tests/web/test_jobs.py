import gc
import socket
import weakref

import numpy as np
import pytest

from unshade.web import app, photo_store, uploads


def job(client, path, wait=0):
    return client.get(path, params={"wait": wait}).json()["job"]


def connect(client, path, length, body):
    """A request that the test can leave unfinished, or hang up on."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 20)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def test_one_job_serves_any_strength_and_choice_of_faces(client, method, opened, pair, decoded):
    path = opened(client)
    faces = client.post(f"{path}/job?task=portrait&wait=60").json()["job"]["faces"]
    assert [(face["number"], face["box"][0] // 400) for face in faces] == [(1, 0), (2, 1)]

    def change(query):
        return decoded(client.get(f"{path}/result?{query}").content) - pair

    assert change("strength=2").mean() > change("").mean() > change("strength=0").max() == 0
    assert change("face=1")[:, :400].any() and not change("face=1")[:, 400:].any()
    mask = decoded(client.get(f"{path}/preview?layer=mask&face=2").content)
    assert np.array_equal(mask > 0, change("face=2").any(axis=2))
    assert len(method.calls) == 2


def test_a_face_that_the_job_left_out_is_not_passed_off_as_corrected(client, opened):
    path = opened(client)
    client.post(f"{path}/job?task=portrait&face=1&wait=60")
    assert [face["corrected"] for face in job(client, path)["faces"]] == [True, False]
    assert client.get(f"{path}/result?face=2").status_code == 409


def test_a_small_mask_is_stretched_only_when_asked(client, opened, pair, stored, decoded):
    path, mask = opened(client), np.zeros((40, 80), np.uint8)
    mask[:, 40:] = 255
    client.post(f"{path}/job?task=scene&wait=60", content=stored(mask))
    assert "same size" in job(client, path)["error"]["detail"]
    client.post(f"{path}/job?task=scene&wait=60&stretch=true", content=stored(mask))
    changed = (decoded(client.get(f"{path}/result").content) != pair).any(axis=2)
    assert changed[:, 410:].mean() > 0.9 and not changed[:, :390].any()


def test_a_slow_job_shows_progress_and_holds_up_nothing_fast(client, method, opened, eventually):
    slow, fast = opened(client), opened(client)
    client.post(f"{slow}/job?task=portrait&method=invert")
    eventually(lambda: job(client, slow)["stage"] == "fitting")
    assert job(client, slow)["progress"] == 0.25
    assert client.get(f"{slow}/result").status_code == 409
    assert client.post(f"{fast}/job?task=scene&wait=60").json()["job"]["state"] == "done"
    method.release.set()
    assert job(client, slow, wait=60)["state"] == "done"


@pytest.mark.parametrize("request_", ["DELETE /job", "DELETE ", "POST /job?task=scene"])
def test_cancelling_closing_or_replacing_stops_the_work(
    client, method, opened, eventually, request_
):
    path = opened(client)
    client.post(f"{path}/job?task=portrait&method=invert")
    eventually(lambda: method.waiting)
    verb, suffix = request_.split(" ")
    assert client.request(verb, path + suffix).is_success
    eventually(lambda: not method.waiting)


def test_hanging_up_stops_the_work(client, method, pair, stored, eventually):
    photo = stored(pair)
    with connect(client, "/api/portrait?method=invert", len(photo), photo):
        eventually(lambda: method.waiting)
    eventually(lambda: not method.waiting)


def test_stopping_the_server_does_not_wait_for_slow_work(client, method, pair, stored, eventually):
    photo = stored(pair)
    with connect(client, "/api/portrait?method=invert", len(photo), photo) as connection:
        eventually(lambda: method.waiting)
        client.server.should_exit = True
        assert b" 503 " in connection.recv(100)


def test_a_full_queue_refuses_until_a_place_is_free(serve, method, opened, eventually):
    client = serve(queue=2)
    paths = [opened(client) for _ in range(3)]

    def start(path):
        return client.post(f"{path}/job?task=portrait&method=invert")

    assert [start(path).status_code for path in paths] == [202, 202, 503]
    assert start(paths[2]).headers["retry-after"] and job(client, paths[1])["state"] == "queued"
    assert client.delete(f"{paths[1]}/job").json()["job"]["state"] == "cancelled"
    eventually(lambda: start(paths[2]).status_code == 202)


def test_an_upload_over_the_limit_is_refused_before_it_is_read(serve):
    client = serve(upload=0.1)
    with connect(client, "/api/scene", 10**9, b"") as connection:
        assert b" 413 " in connection.recv(100)
    of_unstated_length = (bytes(60_000) for _ in range(2))
    assert "0.1 MB" in client.post("/api/photos", content=of_unstated_length).json()["detail"]


def test_a_stalled_upload_loses_its_place(serve, opened, monkeypatch):
    client = serve(queue=1)
    with monkeypatch.context() as patch:
        patch.setattr(uploads, "_PATIENCE", 0.1)
        with connect(client, "/api/scene", 1000, b"half") as connection:
            assert b" 408 " in connection.recv(100)
    assert client.get(opened(client)).is_success


@pytest.mark.parametrize("limit", [{"photos": 2}, {"memory": 7}], ids=str)
def test_the_photo_unused_for_longest_makes_room(serve, opened, limit):
    client = serve(**limit)
    first, second = opened(client), opened(client)
    client.get(first)
    third = opened(client)
    assert [client.get(path).status_code for path in (first, second, third)] == [200, 404, 200]


def test_an_abandoned_photo_is_forgotten(serve, opened, eventually):
    client = serve(idle=0.2)
    opened(client)
    eventually(lambda: client.get("/api/info").json()["open_photos"] == 0)


def test_no_photo_stays_in_memory(client, method, opened, pair, stored, monkeypatch, eventually):
    photos, read = weakref.WeakSet(), photo_store.read

    def tracked(*arguments, **options):
        photos.add(photo := read(*arguments, **options))
        return photo

    monkeypatch.setattr(app, "read", tracked)
    monkeypatch.setattr(photo_store, "read", tracked)
    gc.disable()  # an idle server may not collect cycles for hours
    try:
        assert client.post("/api/portrait", content=stored(pair)).is_success
        assert client.post("/api/portrait?face=9", content=stored(pair)).is_client_error
        for query in ("", "&face=9", "&method=invert"):
            path = opened(client)
            client.post(f"{path}/job?task=portrait&wait=0.5{query}")
            client.get(f"{path}/preview")
            assert photos
            client.delete(path)
        eventually(lambda: not photos, seconds=5)
    finally:
        gc.enable()


def test_the_status_says_what_was_found_and_each_result_what_was_done(client, method, opened):
    method.wall, path = True, opened(client)
    status = client.post(f"{path}/job?task=auto&wait=60").json()["job"]
    assert (status["tasks"], status["score"]) == (["portrait", "scene"], 1)
    assert status["findings"] == ["a shadow on a face", "a shadow in the scene"]
    assert [change["face"] for change in status["changes"]] == [1, 2, None]
    done = {"skip=1": "portrait, scene", "skip=1&skip=2": "scene", "strength=0": "none"}
    for query, tasks in done.items():
        assert client.get(f"{path}/result?{query}").headers["unshade-tasks"] == tasks
    assert client.get(f"{path}/result?skip=3").json()["error"] == "no_face"


def test_a_task_whose_change_misses_the_mask_is_not_named(client, method, opened, stored):
    method.wall, path, corner = True, opened(client), np.zeros((400, 800), np.uint8)
    corner[:20, :20] = 255
    for task, tasks in (("auto", ["scene"]), ("portrait", [])):
        status = client.post(f"{path}/job?task={task}&wait=60", content=stored(corner)).json()
        assert (status["job"]["tasks"], status["job"]["empty"]) == (tasks, not tasks)
    assert client.get(f"{path}/result").headers["unshade-tasks"] == "none"


@pytest.mark.parametrize("task", ["auto", "portrait"])
def test_a_missed_face_joins_those_found_and_none_is_doubled(client, method, opened, task):
    method.overlooked, path = 0, opened(client)
    left, right = "missed=120,110,160,200", "missed=520,110,160,200"
    for boxes, halves in (([right], [1]), ([left, right, left], [0, 1])):
        status = client.post(f"{path}/job?task={task}&wait=60&{'&'.join(boxes)}").json()
        assert [face["box"][0] // 400 for face in status["job"]["faces"]] == halves


@pytest.mark.parametrize(
    "query", ["scene&missed=1,1,50,50", "auto&missed=1,1,0,0", "auto&missed=1"]
)
def test_a_box_that_cannot_be_used_is_refused(client, opened, query):
    assert client.post(f"{opened(client)}/job?task={query}").json()["error"] == "bad_option"


def test_a_slow_result_is_reused_only_where_it_is_the_same(client, method, opened, stored):
    method.release.set()
    path = opened(client)

    def runs(query="", mask=None):
        method.calls.clear()
        client.post(f"{path}/job?task=portrait&method=invert&wait=60{query}", content=mask)
        return len(method.calls)

    white = stored(np.full((400, 800), 255, np.uint8))
    assert [runs("&face=1"), runs("&face=1"), runs(), runs("&face=2&strength=0.5")] == [1, 0, 2, 0]
    assert [face["corrected"] for face in job(client, path)["faces"]] == [False, True]
    assert [runs("&confine=true", white), runs("", white), runs("&seed=1")] == [0, 2, 2]


@pytest.mark.parametrize("limit", [{"photos": 1}, {"idle": 2}], ids=str)
def test_slow_work_outlasts_a_photo_that_was_not_closed(
    serve, method, opened, pair, stored, eventually, limit
):
    method.release.set()
    client = serve(**limit)
    client.post("/api/portrait", content=stored(pair))  # so that no job below outlasts `idle`
    method.calls.clear()

    def run_and_be_forgotten():
        path = opened(client)
        client.post(f"{path}/job?task=portrait&method=invert&wait=60")
        result = client.get(f"{path}/result").raise_for_status().content
        client.delete(opened(client))
        eventually(lambda: not client.get("/api/info").json()["open_photos"])
        return path, result

    (_, first), (path, second) = run_and_be_forgotten(), run_and_be_forgotten()
    assert first == second and len(method.calls) == 2
    assert client.delete(path).is_success
    run_and_be_forgotten()
    assert len(method.calls) == 4
