import cv2
import numpy as np
import pytest
from PIL import Image

from unshade.photo import read


@pytest.fixture
def shown(client):
    def show(photo, query=""):
        id = client.post("/api/photos", content=photo).json()["id"]
        return client.get(f"/api/photos/{id}/preview?layer=before&{query}")

    return show


def test_a_region_at_full_size_is_the_very_pixels(shown, pair, stored, decoded):
    region = decoded(shown(stored(pair), "region=10,20,300,200").content)
    assert np.array_equal(region, pair[20:220, 10:310])


def test_a_reduced_preview_is_the_same_picture(shown, pair, stored, decoded):
    expected = np.asarray(Image.fromarray(pair).resize((150, 75), Image.Resampling.BOX))
    assert np.abs(decoded(shown(stored(pair), "side=150").content) - expected).mean() < 2.5


def test_a_very_thin_photo_has_a_preview(shown, stored, decoded):
    assert decoded(shown(stored(np.zeros((1, 5000), np.uint8))).content).shape == (1, 1600, 3)


@pytest.mark.parametrize("region", ["-1,0,9,9", "0,0,801,9", "0,399,9,2", "0,0,0,9"])
def test_a_region_outside_the_photo_is_refused(shown, pair, stored, region):
    assert "800x400" in shown(stored(pair), f"region={region}").json()["detail"]


def test_rotated_deep_and_cmyk_photos_look_like_their_twin(shown, pair, stored, decoded):
    exif = Image.Exif()
    exif[0x0112] = 6
    deep = cv2.imencode(".png", pair[..., ::-1].astype(np.uint16) * 257)[1].tobytes()
    cmyk = stored(Image.fromarray(pair).convert("CMYK"), "tiff")
    for photo in (stored(np.rot90(pair), exif=exif), deep, cmyk):
        assert np.abs(decoded(shown(photo).content) - pair).max() <= 1


def test_what_is_transparent_does_not_show(shown, stored, decoded):
    hidden_red = np.full((32, 32, 4), (255, 0, 0, 0), np.uint8)
    assert not np.ptp(decoded(shown(stored(hidden_red)).content), axis=2).any()


def test_every_ordinary_file_is_shown_in_srgb(shown, data, decoded):
    for path in sorted((data / "files").iterdir()):
        photo, preview = read(path), decoded(shown(path.read_bytes(), "side=200").content)
        expected = cv2.resize(photo.to_rgb8(), preview.shape[1::-1], interpolation=cv2.INTER_AREA)
        opaque = photo.alpha is None or photo.alpha.min() == np.iinfo(photo.alpha.dtype).max
        assert not opaque or np.abs(preview - expected).mean() < 3, path.name
