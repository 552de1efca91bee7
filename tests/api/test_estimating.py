"""The shipped networks, through the library, on pictures spoiled here."""

import warnings

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageDraw

import unshade
from unshade.errors import ModelError, OptionError
from unshade.evaluation import metrics
from unshade.models.network_file import shipped


@pytest.fixture(scope="module")
def clean(samples):
    return unshade.read(samples / "portrait-clean.jpg").pixels


def shade(pixels, centre, axes, sigma=4):
    oval = cv2.ellipse(np.zeros(pixels.shape[:2], "f"), centre, axes, 30, 0, 360, 1, -1)
    return np.rint(pixels * (1 - 0.5 * cv2.GaussianBlur(oval, (0, 0), sigma))[..., None]).astype(
        "B"
    )


def write_on(pixels, place, colour):
    page = Image.new("RGBA", pixels.shape[1::-1], (*colour[:3], 0))
    ImageDraw.Draw(page).text(place, "Proof", colour, anchor="mm", font_size=44)
    return np.asarray(Image.alpha_composite(Image.fromarray(pixels).convert("RGBA"), page))[..., :3]


def gain(result, spoiled, clean):
    return metrics.psnr(result, clean) - metrics.psnr(spoiled, clean)


@pytest.fixture(scope="module")
def shadowed(clean):
    return shade(clean, (440, 400), (95, 50))


def test_a_portraits_shadow_goes_and_the_background_keeps_its_bits(clean, shadowed):
    result = unshade.portrait(shadowed)
    assert gain(result, shadowed, clean) > 12
    assert np.array_equal(result[:, :250], shadowed[:, :250])


@pytest.mark.parametrize(
    ("task", "colour"), [("tattoo", (20, 25, 40, 210)), ("watermark", (255, 255, 255, 150))]
)
@pytest.mark.parametrize("scale", [1, 2.5])
def test_a_mark_goes_and_nothing_else_changes(clean, task, colour, scale):
    pictures = clean, write_on(clean, (450, 325), colour)
    clean, marked = (cv2.resize(x, None, fx=scale, fy=scale) for x in pictures)
    result = getattr(unshade, task)(marked)
    assert gain(result, marked, clean) > 12
    assert np.array_equal(result[int(370 * scale) :], marked[int(370 * scale) :])


def test_a_mask_takes_the_marks_network_away_from_the_face(clean):
    marked = write_on(clean, (120, 120), (0, 0, 0, 120))
    mask = np.zeros(clean.shape[:2], bool)
    mask[80:160, 40:200] = True
    assert gain(unshade.watermark(marked, mask=mask), marked, clean) > 12


def test_marks_far_apart_go_as_well_as_each_alone(clean):
    large = cv2.resize(clean, None, fx=4, fy=4)
    marked, masks = large, []
    for x, y in ((200, 150), (3400, 2400)):
        marked = write_on(marked, (x, y), (0, 0, 0, 120))
        masks.append(cv2.circle(np.zeros(large.shape[:2], "B"), (x, y), 80, 255, -1) > 0)
    both = unshade.watermark(marked, mask=masks[0] | masks[1])
    for mask in masks:
        assert np.array_equal(both[mask], unshade.watermark(marked, mask=mask)[mask])
        assert gain(both[mask], marked[mask], large[mask]) > 10


def test_cuda_that_does_not_start_is_an_error_and_not_the_cpu(clean, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime.InferenceSession, "get_providers", lambda _: ["CPUExecutionProvider"]
    )
    with warnings.catch_warnings(action="ignore"), pytest.raises(OptionError, match="cannot start"):
        unshade.scene(clean, device="cuda:7")


def test_a_scenes_shadow_goes_and_its_print_stays():
    grain = np.random.default_rng(0).normal(0, 14, (480, 640, 1))
    paper = (cv2.GaussianBlur(grain, (0, 0), 1)[..., None] + (200, 185, 160)).astype("B")
    clean = write_on(paper, (300, 240), (10, 10, 10, 255))
    shadowed = shade(clean, (380, 280), (220, 110))
    result = unshade.scene(shadowed)
    assert gain(result, shadowed, clean) > 12
    assert np.median(result[clean[..., 0] < 15]) < 30


@pytest.mark.parametrize("task", ["portrait", "tattoo", "watermark"])
def test_a_clean_portrait_comes_back_as_it_was(clean, task):
    assert np.abs(getattr(unshade, task)(clean) - clean.astype(int)).mean() < 0.05


def test_only_the_chosen_face_changes(shadowed):
    two = np.hstack([shadowed[:, 280:620]] * 2)
    changed = (unshade.portrait(two, faces=(2,)) != two).any(axis=(0, 2))
    assert changed[340:].any()
    assert not changed[:300].any()
    with pytest.raises(unshade.NoFaceError, match="no face 3"):
        unshade.portrait(two, faces=(3,))


def test_soften_lifts_the_faces_own_shading_and_not_the_background(samples):
    photo = unshade.read(samples / "astronaut.jpg").pixels
    lift = unshade.portrait(photo, soften=1).astype(int) - unshade.portrait(photo)
    assert lift[80:170, 190:260].mean() > 3
    assert not lift[:, 340:].any()


def test_the_same_kind_comes_out_as_went_in(shadowed, tmp_path):
    array, image = unshade.portrait(shadowed), Image.fromarray(shadowed)
    assert np.array_equal(unshade.portrait(image), array)
    assert np.abs(unshade.portrait(shadowed / 255) * 255 - array).mean() < 0.1
    image.save(tmp_path / "a.png")
    path = unshade.portrait(str(tmp_path / "a.png"))
    assert path == tmp_path / "a-unshaded.png"
    assert np.array_equal(Image.open(path), array)
    with pytest.raises(unshade.UnshadeError, match="exists"):
        unshade.portrait(tmp_path / "a.png")
    with pytest.raises(unshade.UnshadeError, match="never overwritten"):
        unshade.portrait(tmp_path / "a.png", tmp_path / "a.png", overwrite=True)


def test_the_mask_layer_is_exactly_what_changed(shadowed, tmp_path):
    found = unshade.estimate(shadowed, unshade.Options("portrait"))
    names = [path.stem for path in found.save_layers(tmp_path, "a")]
    assert names == ["a-mask", *(f"a-face1-{x}" for x in ("clean", "shadow", "mask", "sheet"))]
    mask = Image.open(tmp_path / "a-mask.png")
    assert mask.text == {"unshade-layers": "1"}
    assert np.array_equal(np.asarray(mask) > 0, (found.apply().pixels != shadowed).any(axis=2))


def test_no_face_points_to_the_remedies():
    with pytest.raises(unshade.NoFaceError, match=r"--box.*unshade scene"):
        unshade.portrait(np.full((200, 200, 3), 128, np.uint8))


@pytest.mark.parametrize(
    "options",
    [
        {"strength": float("nan")},
        {"soften": 2},
        {"faces": (0,)},
        {"preset": "paper"},
        {"device": "tpu"},
    ],
)
def test_wrong_options_are_refused(clean, options):
    with pytest.raises(OptionError):
        unshade.portrait(clean, **options)


def test_a_wrong_model_file_is_named(clean, samples):
    with pytest.raises(ModelError, match="for scene, not portrait"):
        unshade.portrait(clean, model=shipped("scene"))
    with pytest.raises(ModelError, match=r"astronaut\.jpg"):
        unshade.portrait(clean, model=samples / "astronaut.jpg")
