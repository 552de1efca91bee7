import numpy as np
import pytest
from PIL import Image, ImageOps

from unshade.api.result import Estimate
from unshade.photo import Photo, read
from unshade.render.correction import relight, replace
from unshade.render.view import affine, view

TONES = {
    "grey": ("black", "white", None),
    "sepia": ((35, 15, 0), (255, 240, 205), (165, 120, 70)),
    "split": ((0, 15, 50), (255, 235, 190), None),
}
WHERE = np.pad(np.ones((48, 48), np.float32), 40)


@pytest.fixture(scope="module")
def portrait(samples):
    return Image.open(samples / "portrait.jpg").resize((256, 256))


def toned(image, tone):
    return np.asarray(ImageOps.colorize(image.convert("L"), *TONES[tone]))


def off_tone(pixels, tone):
    """Each pixel's distance in levels from the nearest colour of the tone."""
    curve = toned(Image.linear_gradient("L"), tone)[:, 0].astype(np.int16)
    return np.abs(pixels[80:176, 80:176, None] - curve).max(axis=3).min(axis=2)


def with_a_tint(photo, fill=False):
    seen = view(photo, affine(2), (128, 128))
    if fill:
        correction = replace(seen, np.full((128, 128, 3), (0.8, 0.5, 0.5)), WHERE)
    else:
        correction = relight(seen, seen.pixels * (1 + WHERE[..., None] * (0.5, 0.2, 0.3)))
    return Estimate(photo, [], [correction], [None]).apply().pixels


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_photo_in_one_tone_is_lightened_along_it(portrait, tone, dtype):
    scale = dtype(np.iinfo(dtype).max // 255)
    before = toned(portrait, tone) * scale
    after = with_a_tint(Photo.from_array(before))
    assert after[90:166, 90:166].mean() > 1.2 * before[90:166, 90:166].mean()
    assert np.percentile(off_tone(after // scale, tone), 99) <= 2
    assert np.array_equal(after[:70], before[:70])
    assert tone != "grey" or not np.ptp(after, axis=2).any()


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("quality", [60, 90])
def test_a_tone_is_found_through_jpeg_compression(portrait, saved, tone, quality):
    photo = read(saved(toned(portrait, tone), "JPEG", quality=quality))
    assert off_tone(with_a_tint(photo), tone).mean() < off_tone(photo.pixels, tone).mean() + 2


@pytest.mark.parametrize("tone", TONES)
def test_a_coloured_mark_is_filled_in_the_photos_tone(portrait, tone):
    marked = toned(portrait, tone).copy()
    marked[100:150, 100:150] = (255, 0, 0)
    filled = with_a_tint(Photo.from_array(marked), fill=True)
    assert off_tone(filled, tone)[4:-4, 4:-4].max() <= (0 if tone == "grey" else 3)


@pytest.mark.parametrize("saturation", [1, 0.3])
def test_a_colour_photo_takes_the_corrections_colour(portrait, saturation):
    before = np.asarray(Image.blend(portrait.convert("L").convert("RGB"), portrait, saturation))
    after = with_a_tint(Photo.from_array(before // 2))
    gain = after[90:166, 90:166].mean(axis=(0, 1)) / (before // 2)[90:166, 90:166].mean(axis=(0, 1))
    assert gain == pytest.approx((1.5, 1.2, 1.3), abs=0.03)
