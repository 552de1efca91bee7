from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

import unshade
from unshade.errors import OptionError
from unshade.evaluation.metrics import psnr
from unshade.faces import find_faces
from unshade.inversion import InvertMethod, settings
from unshade.models.network import Network


def brief(preset, steps, **changes):
    stages = tuple(replace(stage, steps=steps, **changes) for stage in preset.stages)
    return replace(preset, stages=stages, candidates=min(preset.candidates, 2))


@pytest.fixture(scope="module")
def clean(samples):
    return unshade.read(samples / "portrait-clean.jpg")


@pytest.fixture(scope="module")
def face(clean):
    return find_faces(clean)[0]


@pytest.fixture(scope="module")
def shadowed(clean, face):
    """A slanting band of shadow across the face."""
    y, x = (np.indices(clean.pixels.shape[:2]).T - face.centre[::-1]).T / face.radius
    band = (np.abs(x + y / 2 - 0.3) < 0.35) & (np.hypot(x, y) < 1.1)
    shade = 1 - 0.5 * cv2.GaussianBlur(band.astype("f"), (0, 0), face.radius / 30)
    return clean.with_pixels((clean.pixels * shade[..., None]).astype(np.uint8))


def barred(photo, face, ends, width, colour=(10, 10, 30)):
    """The photo with a solid bar between two landmarks."""
    points = (tuple(face.landmarks[end, :2].astype(int).tolist()) for end in ends)
    pixels = cv2.line(photo.pixels.copy(), *points, colour, round(width * face.radius))
    return photo.with_pixels(pixels)


def brushed(photo, face, ends, width):
    """A user's mask, drawn as such a bar."""
    return (barred(photo, face, ends, width).pixels != photo.pixels).any(axis=2) * np.uint8(255)


def applied(correction, photo):
    pixels = photo.pixels.copy()
    correction.apply(photo, pixels, 1)
    return pixels


def gain(correction, photo, clean):
    return psnr(applied(correction, photo), clean.pixels) - psnr(photo.pixels, clean.pixels)


def on_face(pixels, face):
    """The face alone, since a large unchanged background would hide damage to it."""
    x, y, width, height = face.box
    return pixels[y : y + height, x : x + width]


def fine_detail(pixels):
    """Pores, lashes and the edges of features, whatever the light on them."""
    level = np.log(pixels.mean(axis=2) + 14)
    return level - cv2.GaussianBlur(level, (0, 0), 1.5)


def test_the_prior_alone_finds_and_lifts_a_shadow(shadowed, clean, face):
    method = InvertMethod("portrait", preset=brief(settings.SHADOW_ALONE, 20))
    correction = method.correct(shadowed, face)
    assert gain(correction, shadowed, clean) > 3
    assert set(correction.layers) == {"clean", "shadow", "mask"}
    depth = correction.view.sample((clean.pixels - shadowed.pixels).max(axis=2))
    mask = correction.layers["mask"]
    assert mask[depth > 0.2].mean() > 0.3 + mask[(depth == 0) & (mask > 0)].mean()
    assert np.array_equal(applied(correction, shadowed)[:, :40], shadowed.pixels[:, :40])


@pytest.mark.parametrize("task", ["portrait", "tattoo", "watermark"])
def test_the_unsupervised_preset_loads_no_trained_network(task, shadowed, face, monkeypatch):
    def refuse(*args):
        raise AssertionError("a network that learnt from shadows or marks was loaded")

    monkeypatch.setattr(Network, "__init__", refuse)
    with pytest.raises(AssertionError):
        InvertMethod(task)
    preset = brief(InvertMethod(task, preset="unsupervised").settings, 1, drawn=128)
    options = unshade.Options(task, soften=1 if task == "portrait" else None)
    correction = InvertMethod(task, preset=preset).correct(shadowed, face, options=options)
    assert "clean" in correction.layers


def test_the_unsupervised_preset_leaves_a_clean_face_unless_a_mask_insists(clean, face):
    method = InvertMethod("portrait", preset=brief(settings.SHADOW_ALONE, 20))
    left = method.correct(clean, face)
    assert left.is_empty and left.score < 0.5
    everywhere = np.full(clean.pixels.shape[:2], 255, np.uint8)
    assert not method.correct(clean, face, mask=everywhere).is_empty


def test_the_average_face_takes_the_photo_s_pose(samples):
    """With no step taken, the generator's landmarks already lie on those of a widened face."""
    photo = unshade.read(samples / "portrait-clean.jpg")
    photo = unshade.Photo.from_array(cv2.resize(photo.pixels, None, fx=1.3, fy=1))
    face = find_faces(photo)[0]

    def distance(**changes):
        still = replace(brief(settings.SHADOW_ALONE, 1, moves=("colour",), layered=True), **changes)
        found = InvertMethod("portrait", preset=still).correct(photo, face)
        drawn = find_faces(unshade.Photo.from_array(found.layers["clean"]))[0]
        return np.abs(drawn.landmarks[:, :2] - found.view.locate(face.landmarks[:, :2])).mean()

    assert distance() < 0.7 * distance(posed=False, candidates=1)


@pytest.mark.parametrize("colour", [(30, 40, 70), (255, 255, 255)], ids=["ink", "white"])
@pytest.mark.parametrize("masked", [False, True])
def test_the_prior_alone_removes_lettering(clean, face, colour, masked):
    corner = (face.landmarks[151, :2] + face.radius * np.array([-0.4, 0.08])).astype(int).tolist()
    written = cv2.putText(clean.pixels.copy(), "Proof", corner, 0, face.radius / 100, colour, 6)
    marked = clean.with_pixels(cv2.addWeighted(written, 0.7, clean.pixels, 0.3, 0))
    rough = cv2.dilate((written != clean.pixels).any(axis=2) * np.uint8(255), np.ones((31, 31)))
    method = InvertMethod("watermark", preset=brief(settings.MARK_ALONE, 6, drawn=128))
    assert gain(method.correct(marked, face, mask=rough if masked else None), marked, clean) > 8


def test_the_prior_alone_finds_no_mark_on_a_clean_face(clean, face):
    method = InvertMethod("tattoo", preset=brief(settings.MARK_ALONE, 6, drawn=128))
    assert method.correct(clean, face).is_empty


def test_the_optimiser_deepens_a_start_that_is_too_weak(shadowed, clean, face, monkeypatch):
    method = InvertMethod("portrait", preset=brief(settings.SHADOW, 20))
    start = method.fast.correct(shadowed, face)
    weak = start.scaled(np.full_like(start.view.inside, 0.7))
    monkeypatch.setattr(method.fast, "correct", lambda *args, **options: weak)
    assert gain(method.correct(shadowed, face), shadowed, clean) > gain(weak, shadowed, clean) + 1


def test_a_seed_fixes_the_result_and_leaves_torch_s_own_generator_out(shadowed, face):
    def result(seed):
        method = InvertMethod("portrait", preset=brief(settings.SHADOW, 2), seed=seed)
        return method.correct(shadowed, face).clean

    with torch.no_grad():
        first = result(1)
    assert np.array_equal(first, result(1))
    assert not np.array_equal(first, result(2))


@pytest.mark.parametrize("task", ["portrait", "tattoo", "watermark"])
def test_a_clean_portrait_is_left_alone(task, clean, face):
    result = unshade.estimate(clean, unshade.Options(task, method="invert")).apply()
    assert psnr(on_face(result.pixels, face), on_face(clean.pixels, face)) >= 45


@pytest.mark.parametrize("preset", [settings.SHADOW, settings.SHADOW_ALONE], ids=["fast", "alone"])
def test_the_optimiser_keeps_the_person_s_own_face(preset, shadowed, clean, face):
    """The generator's face is only like the person's, so its features must not reach the result."""
    result = applied(
        InvertMethod("portrait", preset=brief(preset, 20)).correct(shadowed, face), shadowed
    )
    before, after, truth = (on_face(x, face) for x in (shadowed.pixels, result, clean.pixels))
    assert psnr(after, truth) > psnr(before, truth) + 3
    assert np.corrcoef(fine_detail(after).ravel(), fine_detail(truth).ravel())[0, 1] > 0.9
    assert 0.85 < fine_detail(after).std() / fine_detail(truth).std() < 1.15
    lit = (before == truth).all(axis=2)
    assert np.abs(after[lit] - truth[lit].astype(int)).mean() < 8


@pytest.mark.parametrize("preset", [settings.MARK, settings.MARK_ALONE], ids=["fast", "alone"])
def test_a_mask_over_a_whole_clean_face_harms_nothing(preset, clean, face):
    method = InvertMethod("tattoo", preset=brief(preset, 8, drawn=128))
    correction = method.correct(clean, face, mask=brushed(clean, face, (168, 2), 1.8))
    assert psnr(on_face(applied(correction, clean), face), on_face(clean.pixels, face)) >= 37


@pytest.mark.parametrize("preset", [settings.SHADOW, settings.SHADOW_ALONE], ids=["fast", "alone"])
def test_soften_lightens_the_result(preset, shadowed, face):
    method = InvertMethod("portrait", preset=brief(preset, 1))
    both = (unshade.Options("portrait", soften=soften) for soften in (0, 1))
    plain, soft = (method.correct(shadowed, face, options=options).clean for options in both)
    assert (soft.mean(axis=2) >= plain.mean(axis=2) - 0.01).all()
    assert soft.mean() > plain.mean()


@pytest.mark.parametrize(
    ("preset", "colour"),
    [(settings.MARK, (10, 10, 30)), (settings.MARK_ALONE, (255, 255, 255))],
    ids=["fast", "alone"],
)
def test_the_generator_draws_what_a_solid_mark_hides(preset, colour, clean, face):
    marked = barred(clean, face, (61, 291), 0.2, colour)
    method = InvertMethod("watermark", preset=brief(preset, 12, drawn=128))
    correction = method.correct(marked, face, mask=brushed(clean, face, (61, 291), 0.3))
    assert gain(correction, marked, clean) > 10
    assert set(correction.layers) == {"clean", "ink", "mask"}


def test_a_mask_shows_a_solid_mark_that_the_start_missed(clean, face, monkeypatch):
    marked = barred(clean, face, (50, 207), 0.15)
    rough = brushed(clean, face, (50, 207), 0.25)
    method = InvertMethod("tattoo", preset=brief(settings.MARK, 8, drawn=128))
    start = method.fast.correct(marked, face)
    missed = start.scaled(np.zeros_like(start.view.inside))
    monkeypatch.setattr(method.fast, "correct", lambda *args, **options: missed)
    assert method.correct(marked, face).is_empty
    assert gain(method.correct(marked, face, mask=rough), marked, clean) > 10


@pytest.mark.parametrize("task", ["portrait", "tattoo"])
def test_the_paper_s_stages_run_in_order_on_a_checkpoint(
    task, shadowed, face, tiny_stylegan2, tmp_path
):
    torch.save({"g_ema": tiny_stylegan2}, tmp_path / "g.pt")
    preset = replace(brief(settings.PAPER, 1), size=64)
    heard = []
    method = InvertMethod(task, preset=preset, prior=tmp_path / "g.pt")
    correction = method.correct(shadowed, face, progress=lambda *report: heard.append(report))
    assert heard[1:] == [("choosing a face", 0.4), ("face", 0.6), ("mask", 0.8), ("details", 1)]
    assert np.isfinite(correction.clean).all()


@pytest.mark.parametrize("experiment", [settings.jointly, settings.without_prior])
def test_each_controlled_experiment_gives_other_layers(experiment, shadowed, face):
    base = brief(settings.SHADOW_ALONE, 1)
    usual, other = (
        InvertMethod("portrait", preset=preset).correct(shadowed, face).layers["clean"]
        for preset in (base, experiment(base))
    )
    assert np.abs(usual - other).mean() > 1e-3


def test_progress_can_cancel_and_the_method_works_again(shadowed, face):
    def cancel(stage, done):
        raise InterruptedError

    method = InvertMethod("portrait", preset=brief(settings.SHADOW, 1))
    with pytest.raises(InterruptedError):
        method.correct(shadowed, face, progress=cancel)
    assert not method.correct(shadowed, face).is_empty


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_an_unusable_device_is_named(device):
    with pytest.raises(OptionError, match=device):
        InvertMethod("portrait", device=device)
