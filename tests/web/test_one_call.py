import io
import json
import tempfile
from email.message import Message
from email.utils import collapse_rfc2231_value

import numpy as np
import pytest
from PIL import Image, ImageCms

from unshade.api import estimating
from unshade.errors import MissingExtraError
from unshade.photo import encode, read
from unshade.tasks.options import Options


@pytest.mark.parametrize("task", ["auto", "portrait", "scene", "tattoo", "watermark"])
def test_a_photo_as_the_body_gives_what_the_library_gives(serve, samples, task):
    photo = (samples / "portrait.jpg").read_bytes()
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    response = serve().post(f"/api/{task}", content=photo, headers=as_curl_sends)
    assert response.headers["content-type"] == "image/jpeg"
    estimate = estimating.estimate(read(photo), Options(task))
    assert response.content == encode(estimate.apply()).data
    assert response.headers["unshade-tasks"] == (", ".join(estimate.tasks) or "none")
    assert json.loads(response.headers["unshade-findings"]) == list(estimate.findings)
    assert float(response.headers["unshade-score"]) == pytest.approx(estimate.score, abs=1e-3)


@pytest.mark.parametrize("strength", [0, 0.0001])
def test_a_result_in_which_no_pixel_changed_is_a_copy_and_says_so(client, pair, stored, strength):
    photo = stored(pair, "jpeg")
    response = client.post(f"/api/auto?strength={strength}", content=photo)
    assert (response.headers["unshade-tasks"], response.content) == ("none", photo)
    assert response.headers["unshade-findings"] == "[]"


def test_an_unstated_option_has_the_default_that_its_task_lists(client, method, pair, stored):
    listed = {task["name"]: task["defaults"] for task in client.get("/api/info").json()["tasks"]}
    assert listed["auto"]["soften"] > listed["portrait"]["soften"]
    assert "soften" not in listed["scene"]
    for task in ("auto", "portrait"):
        client.post(f"/api/{task}", content=stored(pair))
        assert method.calls[-1].soften == listed[task]["soften"]


def test_metadata_comes_back(client, pair, stored, decoded):
    exif = Image.Exif()
    exif[0x010F] = "A camera maker"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo = stored(pair, "jpeg", exif=exif, icc_profile=profile)
    result = client.post("/api/portrait", content=photo).content
    image = Image.open(io.BytesIO(result))
    assert (image.getexif()[0x010F], image.info["icc_profile"]) == ("A camera maker", profile)
    assert decoded(result).mean() > decoded(photo).mean() + 2


def test_options_reach_the_method(client, method, pair, stored, decoded):
    query = "face=2&soften=0.5&strength=0.5&format=tiff"
    response = client.post(f"/api/portrait?{query}", content=stored(pair))
    changed = (decoded(response.content) != pair).any(axis=2)
    assert changed[:, 400:].any() and not changed[:, :400].any()
    assert method.calls == [Options("portrait", strength=0.5, soften=0.5, faces=(2,))]
    assert response.headers["content-type"] == "image/tiff"


def test_a_form_carries_a_mask_and_the_name(client, pair, stored, decoded):
    mask = np.zeros(pair.shape[:2], np.uint8)
    mask[100:200, 150:250] = 255
    files = {"photo": ("two.png", stored(pair)), "mask": ("mask.png", stored(mask))}
    response = client.post("/api/scene", files=files)
    changed = (decoded(response.content) != pair).any(axis=2)
    assert changed[mask > 0].mean() > 0.9 and not changed[mask == 0].any()
    assert 'filename="two-unshaded.png"' in response.headers["content-disposition"]


def test_a_large_form_never_touches_the_disk(client, stored, monkeypatch):
    opened = []
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: opened.append(1) or io.BytesIO())
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    response = client.post("/api/scene?strength=0", files={"photo": ("a.png", stored(noise))})
    assert response.status_code == 200 and not opened


def test_what_a_format_cannot_keep_is_reported(client, stored):
    see_through = stored(np.full((8, 8, 4), 100, np.uint8))
    response = client.post("/api/scene?format=jpg", content=see_through)
    assert "transparency" in json.loads(response.headers["unshade-notes"])[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Été 影.PNG", "Été 影-unshaded.PNG"),
        ('a"; filename="b.exe', 'a"; filename="b-unshaded.png'),
        ("a\r\nSet-Cookie: b.png", "aSet-Cookie: b-unshaded.png"),
        ("../..\\folder/a.png", "a-unshaded.png"),
        ("é" * 500 + ".png", "é" * 100 + "-unshaded.png"),
        ("", "photo-unshaded.png"),
    ],
)
def test_a_file_name_stays_text(client, pair, stored, name, expected):
    response = client.post("/api/scene", params={"name": name}, content=stored(pair[:8, :8]))
    header = Message()
    header["Content-Disposition"] = response.headers["content-disposition"]
    _, (_, fallback), (_, exact) = header.get_params(header="Content-Disposition")
    assert collapse_rfc2231_value(exact) == expected
    assert not {*fallback} & {*'";/\\'} and "set-cookie" not in response.headers


@pytest.mark.parametrize(
    ("path", "status", "code", "words"),
    [
        ("portrait", 422, "no_face", "no face"),
        ("scene?strength=3", 400, "bad_option", "between 0 and 2"),
        ("scene?strength=nan", 400, "bad_option", "strength"),
        ("scene?strenght=1", 400, "bad_option", "strenght"),
        ("scene?model=some.onnx", 400, "bad_option", "model"),
        ("scene?method=invert", 400, "bad_option", "not for scene"),
        ("scene?format=exe", 400, "bad_option", "'png'"),
        ("portrait?box=1,2,3", 400, "bad_option", "box"),
        ("selfie", 400, "bad_option", "'portrait'"),
        ("scene?name=a.cr3", 422, "bad_photo", "RAW"),
    ],
)
def test_a_wrong_request_is_told_why(client, stored, path, status, code, words):
    response = client.post(f"/api/{path}", content=stored(np.full((64, 64), 128, np.uint8)))
    assert (response.status_code, response.json()["error"]) == (status, code)
    assert words in response.json()["detail"]


def test_a_wrong_body_is_told_why(client, pair, stored):
    def detail(**body):
        response = client.post("/api/scene", **body)
        assert response.is_client_error
        return response.json()["detail"]

    photo = stored(pair)
    assert "empty" in detail(content=b"")
    assert "cut short" in detail(content=photo[:5000])
    assert "same size" in detail(files={"photo": photo, "mask": stored(pair[:9])})
    assert "'photo'" in detail(files={"file": photo})
    assert "in the URL" in detail(files={"photo": photo}, data={"strength": "2"})


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(MissingExtraError("install it"), 501, "install it"), (KeyError("private"), 500, "KeyError")],
)
def test_a_fault_of_the_server_is_json_too(client, pair, stored, monkeypatch, error, status, words):
    def fail(options):
        raise error

    monkeypatch.setattr(estimating, "load", fail)
    response = client.post("/api/scene", content=stored(pair))
    assert response.status_code == status and words in response.json()["detail"]
    assert "private" not in response.text


def test_the_manual_names_every_route_and_parameter(client, samples):
    manual = (samples.parent / "docs" / "http-api.md").read_text()
    for path, operations in client.get("/api/openapi.json").json()["paths"].items():
        for verb, operation in operations.items():
            assert f"{verb.upper()} {path}`" in manual
            names = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]
            assert [name for name in names if f"`{name}`" not in manual] == []
