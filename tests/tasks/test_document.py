"""Pages are drawn here, so that the true colour of each part is known."""

import cv2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image, ImageCms, ImageDraw
from typer.testing import CliRunner

import unshade
from unshade.cli.commands import app
from unshade.evaluation.metrics import psnr
from unshade.web.app import create_app
from unshade.web.limits import Limits

SIZE = 900, 1200
PAPER, INK = (225, 220, 205), (35, 35, 45)
PARTS = {  # left, top, right and bottom, each at least partly in the shadow
    "highlighter": ((70, 296, 560, 324), (225, 215, 90)),
    "blue box": ((90, 620, 400, 740), (150, 180, 205)),
    "grey box": ((460, 620, 800, 740), (198, 194, 181)),
}
PICTURE = np.s_[800:1040, 120:360]
PENCIL = np.s_[1085:1115, 100:500]
Y, X = np.indices(SIZE[::-1], np.float32)


def write(page, rows, colour):
    for row in rows:
        words = "The quick brown fox jumps over the lazy dog, and pays 12.50 for it"
        ImageDraw.Draw(page).text((80, row), words, colour, font_size=23)


def writing(paper=PAPER, ink=INK):
    page = Image.new("RGB", SIZE, paper)
    write(page, range(80, 1120, 36), ink)
    return np.array(page)


@pytest.fixture(scope="module")
def clean(samples):
    page = Image.new("RGB", SIZE, PAPER)
    for box, colour in PARTS.values():
        ImageDraw.Draw(page).rectangle(box, colour)
    write(page, [*range(80, 580, 36), 650], INK)
    write(page, [1088], (190, 186, 175))
    ImageDraw.Draw(page).ellipse((520, 830, 720, 1030), outline=(190, 50, 60), width=4)
    page.paste(Image.open(samples / "astronaut.jpg").resize((240, 240)), (120, 800))
    return np.array(page)


def shaded(pixels, softness=25, depth=(0.5, 0.52, 0.58)):
    """A phone's shadow from the left, a lamp's fall-off, and a little grain."""
    hidden = ((520 + 60 * np.sin(Y / 170) > X) & (Y > 200)).astype("f")
    hidden = cv2.GaussianBlur(hidden, (0, 0), softness)[..., None]
    light = (1 - hidden * (1 - np.array(depth))) * (1 - 0.18 * (Y / SIZE[1]) ** 2)[..., None]
    grain = np.random.default_rng(0).normal(0, 1, pixels.shape)
    return np.rint((pixels + 14.0) * light - 14 + grain).clip(0, 255).astype("B")


def unevenness(result, clean, paper=PAPER):
    """The worst error of bare paper, in levels of 255, once the grain is averaged out."""
    bare = cv2.erode((clean == paper).all(axis=2).astype("B"), np.ones((5, 5))) > 0
    return np.quantile(np.abs(cv2.blur(result.astype("f"), (5, 5)) - paper)[bare], 0.995)


@pytest.mark.parametrize("softness", [60, 10, 3])
def test_the_paper_comes_out_even_with_no_line_or_halo(clean, softness):
    assert unevenness(shaded(clean, softness), clean) > 100
    assert unevenness(unshade.document(shaded(clean, softness)), clean) < 10


def test_a_shadow_as_sharp_as_print_goes():
    assert psnr(unshade.document(shaded(writing(), 0.8)), writing()) > 30


def test_print_keeps_its_colour_and_contrast(clean):
    result = unshade.document(shaded(clean))
    for colour in (INK, (190, 50, 60), *(colour for _, colour in PARTS.values())):
        assert np.abs(result[(clean == colour).all(axis=2)].mean(axis=0) - colour).max() < 8, colour
    assert psnr(result[PICTURE], clean[PICTURE]) > 30
    assert result[PENCIL][..., 1].std() > 0.9 * clean[PENCIL][..., 1].std()


def test_white_paper_is_white_and_its_pencil_stays(clean):
    result = unshade.document(shaded(clean), paper="white")
    assert unevenness(result, np.where(clean == PAPER, 255, clean), (255,) * 3) < 8
    grey = result[700:730, 480:780].mean(axis=(0, 1))
    assert np.ptp(grey) < 5 and 205 < grey.mean() < 240
    assert result[PENCIL].min() < 230


def test_an_evenly_lit_scan_is_the_same_photo(clean):
    found = unshade.estimate(clean, unshade.Options("document"))
    assert found.apply() is found.photo and found.score < 0.1
    assert unshade.estimate(shaded(clean), unshade.Options("document")).score > 0.9


def test_squared_paper_keeps_its_squares():
    page = writing()
    page[::24], page[:, ::24] = (150, 175, 200), (150, 175, 200)
    assert psnr(unshade.document(shaded(page)), page) > 34


@pytest.mark.parametrize("paper", ["natural", "white"])
def test_light_writing_on_dark_paper_stays_so(paper):
    board = writing((55, 80, 65), (235, 235, 225))
    result = unshade.document(shaded(board), paper=paper)
    assert unevenness(result, board, (55, 80, 65)) < 6
    assert result[(board == (235, 235, 225)).all(axis=2)].mean() > 210


@pytest.mark.parametrize("dimmer", [0.08, 0.15])
def test_a_gutter_goes_and_both_pages_match(dimmer):
    book = np.hstack([writing()] * 2)
    gutter = (
        1 - 0.6 * np.exp(-np.abs(np.arange(1800) - 900) / 70) - dimmer * (np.arange(1800) > 900)
    )
    result = unshade.document((book * gutter[:, None]).astype("B"))
    sides = np.r_[0:880, 920:1800]
    assert unevenness(result[:, sides], book[:, sides]) < 8


@pytest.mark.parametrize("paper", ["natural", "white"])
@pytest.mark.parametrize("desk", [(200, 160, 110), (150, 150, 150), (30, 28, 25)])
def test_a_lit_desk_and_hand_do_not_blow_out(paper, desk):
    photo = cv2.copyMakeBorder(shaded(writing()), *[250] * 4, cv2.BORDER_CONSTANT, value=desk)
    cv2.ellipse(photo, (130, 900), (240, 70), 0, 0, 360, (205, 150, 125), -1)
    result = unshade.document(photo, paper=paper)
    hand, left, page = (
        result[880:920, 100:340],
        result[1100:1400, :230],
        result[1400:1440, 300:1100],
    )
    assert max(hand.max(), left.max()) < 240
    assert hand[..., 0].mean() - hand[..., 2].mean() > 50
    assert np.ptp(page.mean(axis=(0, 2))) < 10 and page.mean() > 205


def test_strength_and_a_mask_limit_the_change(clean):
    photo = shaded(clean)
    none, half, whole = (unshade.document(photo, strength=s) for s in (0, 0.5, 1))
    assert np.array_equal(none, photo)
    assert photo.mean() + 15 < half.mean() < whole.mean() - 15
    masked = unshade.document(photo, mask=Y < 600)
    assert np.array_equal(masked[600:], photo[600:])
    assert psnr(masked[:600], clean[:600]) > 33


def test_grey_deep_and_profiled_pages_agree_with_plain_ones(clean, tmp_path):
    photo = shaded(clean)
    plain = unshade.document(photo)
    assert psnr(np.rint(unshade.document(photo * np.uint16(257)) / 257).astype("B"), plain) > 45
    grey = unshade.document(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    assert np.abs(grey - cv2.cvtColor(plain, cv2.COLOR_RGB2GRAY).astype(int)).mean() < 3
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(photo).save(tmp_path / "a.png", icc_profile=profile, compress_level=1)
    with Image.open(unshade.document(tmp_path / "a.png")) as written:
        assert written.info["icc_profile"] == profile
        assert psnr(np.asarray(written), plain) > 45


@pytest.mark.parametrize("paper", ["natural", "white"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (9, 3000), (64, 64)])
def test_pictures_that_are_no_page_survive(shape, paper):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert unshade.document(noise, paper=paper).shape == noise.shape
    for level in (0, 255):
        flat = np.full_like(noise, level)
        assert np.array_equal(unshade.document(flat, paper=paper), flat)


def test_the_command_and_the_server_give_the_library_s_result(clean, tmp_path):
    source, target = tmp_path / "a.png", tmp_path / "b.png"
    Image.fromarray(photo := shaded(clean)[::2, ::2]).save(source)
    expected = unshade.document(photo, paper="white")
    CliRunner().invoke(app, ["document", str(source), "-o", str(target), "--paper", "white"])
    assert np.array_equal(unshade.read(target).pixels, expected)
    with TestClient(create_app(Limits()), base_url="http://localhost") as client:
        answer = client.post("/api/document?paper=white", content=source.read_bytes())
        assert np.array_equal(unshade.read(answer.content).pixels, expected)
        assert client.post("/api/document?paper=blue").json()["error"] == "bad_option"


def test_real_scans_are_left_alone(data):
    for path in sorted((data / "documents/pages").iterdir())[::3]:
        found = unshade.estimate(path, unshade.Options("document"))
        assert found.apply() is found.photo, path.name


def test_real_shadows_go(data):
    gains = []
    for path in sorted((data / "documents/pairs/shadow").glob("sd7k-*"))[::3]:
        photo = unshade.read(path).pixels
        truth = unshade.read(next((data / "documents/pairs/free").glob(f"{path.stem}.*"))).pixels
        # The two were not exposed alike.
        before, after = (x * (truth.mean() / x.mean()) for x in (photo, unshade.document(photo)))
        gains.append(10 * np.log10(np.mean((before - truth) ** 2) / np.mean((after - truth) ** 2)))
    assert np.mean(gains) > 8
