import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from unshade.api.result import Estimate
from unshade.photo import Photo, encode, read
from unshade.photo.metadata import Metadata
from unshade.photo.pixels import quantise, unit
from unshade.render.correction import relight, replace
from unshade.render.view import affine, view

D65 = (0.3127, 0.3290)
ADOBE_XY = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
ADOBE = imagecodecs.cms_profile("adobergb")
P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=(*D65, 1), primaries=(0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1), gamma=2.2
)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
TO_XYZ = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])


def light_of(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def pq(light):
    root = (light @ TO_BT2020.T * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375


def hlg(light):
    shown = light @ TO_BT2020.T * 203 / 1000
    scene = shown * (shown @ (0.2627, 0.678, 0.0593)).clip(1e-9)[..., None] ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def profile(kind, name, content):
    """An RGB profile with one tag."""
    head = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(content), 2 << 24, kind, b"RGB ", b"XYZ ", b"acsp"
    )
    head = head.ljust(68, b"\0") + struct.pack(">3I", 63190, 65536, 54061)
    return head.ljust(128, b"\0") + struct.pack(">I4sII", 1, name, 144, len(content)) + content


def scanner_profile():
    """Only a table from the scanner's values, which have a gamma of 1.5 and mixed channels."""
    levels = np.linspace(0, 1, 17)
    own = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1) ** 1.5
    xyz = (1.2 * own - 0.2 * own.mean(axis=-1, keepdims=True)) @ TO_XYZ.T
    ramps = struct.pack(">6H", *(0, 65535) * 3)
    head = struct.pack(">4s4x3Bx9I2H", b"mft2", 3, 3, 17, *np.eye(3, dtype=int).ravel() << 16, 2, 2)
    table = np.rint(xyz.clip(0) * 32768).astype(">u2").tobytes()
    return profile(b"scnr", b"A2B0", head + ramps + table + ramps)


def png(pixels, **chunks):
    """A PNG with these chunks after its header. Pillow writes them, but not 16-bit colour."""
    data, added = bytes(imagecodecs.png_encode(pixels)), io.BytesIO()
    for kind, content in chunks.items():
        PngImagePlugin.putchunk(added, kind.encode(), content)
    return data[:33] + added.getvalue() + data[33:]


def tagged(values, format, **metadata):
    photo = Photo(quantise(values, np.uint16), metadata=Metadata(**metadata), bits=16)
    return encode(photo, format).data


LINEAR = {"gAMA": (100000).to_bytes(4)}
# Each makes a file that looks like an sRGB picture, from that picture's light.
TWINS = {
    "linear by gAMA": lambda light: png(quantise(light, np.uint16), **LINEAR),
    "linear by code": lambda light: tagged(light @ TO_BT2020.T, "png", cicp=(9, 8)),
    "linear by profile": lambda light: tagged(
        light,
        "tiff",
        icc=imagecodecs.cms_profile(
            "rgb",
            whitepoint=(*D65, 1),
            primaries=(0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1),
            gamma=1,
        ),
    ),
    "PQ": lambda light: tagged(pq(light), "png", cicp=(9, 16)),
    "PQ by profile": lambda light: tagged(
        pq(light), "tiff", icc=profile(b"mntr", b"cicp", b"cicp" + bytes([0, 0, 0, 0, 9, 16, 0, 1]))
    ),
    "HLG": lambda light: tagged(hlg(light), "png", cicp=(9, 18)),
    "input-only profile": lambda light: tagged(
        ((light + 0.2 * light.mean(axis=-1, keepdims=True)) / 1.2) ** (1 / 1.5),
        "tiff",
        icc=scanner_profile(),
    ),
}


def corrected(photo, kind):
    seen = view(photo, affine(2), (48, 32))
    where = np.zeros((32, 48), np.float32)
    where[8:24, 8:40] = 1
    if kind == "shadow":
        correction = relight(seen, seen.pixels * (1 + where[..., None] * (0.7, 0.55, 0.4)))
    else:
        correction = replace(seen, np.full((32, 48, 3), (0.6, 0.45, 0.35)), where)
    return Estimate(photo, [], [correction], [None]).apply(0.7)


def distance(a, b):
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize("twin", TWINS)
@pytest.mark.parametrize("kind", ["shadow", "mark"])
def test_any_coding_is_seen_and_corrected_like_its_srgb_twin(samples, twin, kind):
    srgb = np.asarray(Image.open(samples / "portrait.jpg").resize((96, 64))) // 2 + 20
    photo, plain = read(TWINS[twin](light_of(srgb / 255))), Photo.from_array(srgb)
    assert distance(photo.to_srgb(unit(photo.pixels)) * 255, srgb) < 0.3
    result, expected = corrected(photo, kind), corrected(plain, kind).pixels
    assert distance(expected[16:48, 16:80], srgb[16:48, 16:80]) > 15
    assert distance(result.to_rgb8()[16:48, 16:80], expected[16:48, 16:80]) < 1.5
    assert np.array_equal(result.pixels[:10], photo.pixels[:10])


@pytest.mark.parametrize("twin", TWINS)
@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif", "heic", "bmp"])
def test_any_coding_looks_the_same_in_any_format(rewritten, twin, format):
    srgb = np.linspace((10, 8, 6), (240, 200, 170), 64)[None].repeat(64, axis=0)
    result = read(rewritten(TWINS[twin](light_of(srgb / 255)), format).data)
    assert distance(result.to_rgb8(), srgb) < 2


@pytest.mark.parametrize(("code", "coded"), [(16, pq), (18, hlg)])
def test_hdr_highlights_are_seen_and_kept(code, coded):
    light = np.geomspace(0.01, 4, 96)[None, :, None].repeat(64, axis=0).repeat(3, axis=2)
    photo = read(tagged(coded(light), "png", cicp=(9, code)))
    own = unit(photo.pixels)
    seen = photo.to_srgb(own)
    assert (np.diff(seen[0, :, 1]) > 0).all()
    assert light_of(seen[0, :60]) == pytest.approx(light[0, :60], rel=0.02)
    assert np.abs(photo.from_srgb(seen) - own).max() < 2e-3

    flat = view(photo, affine(1), (96, 64))
    lifted = relight(flat, flat.pixels + 0.1 * (np.arange(96) < 70)[:, None])
    result = Estimate(photo, [], [lifted], [None]).apply().pixels
    assert (result[:, :68] > photo.pixels[:, :68]).all()
    assert np.array_equal(result[:, 74:], photo.pixels[:, 74:])


def marked_as_adobe_rgb(marker, pixels, saved):
    if marker == "PNG":
        points = struct.pack(">8I", *(round(value * 1e5) for value in (*D65, *ADOBE_XY)))
        return png(pixels, gAMA=(45471).to_bytes(4), cHRM=points)
    if marker == "TIFF":
        white, corners = (
            [n for v in xy for n in (round(v * 1e4), 10000)] for xy in (D65, ADOBE_XY)
        )
        curve = quantise(np.linspace(0, 1, 256) ** 2.2, np.uint16)
        tags = [(318, 5, 2, white), (319, 5, 6, corners), (301, 3, 256, curve)]
        tifffile.imwrite(file := io.BytesIO(), pixels, extratags=tags)
        return file.getvalue()
    exif, space = Image.Exif(), ExifTags.Base.ColorSpace
    r03 = {space: 65535, ExifTags.IFD.Interop: {1: "R03"}}
    exif[ExifTags.IFD.Exif] = r03 if marker == "R03" else {space: 2}
    return saved(pixels, "JPEG", exif=exif, quality=98, subsampling=0)


@pytest.mark.parametrize("marker", ["PNG", "TIFF", "R03", "ColorSpace"])
@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif"])
def test_a_colour_marker_becomes_a_profile_in_another_format(saved, rewritten, marker, format):
    pixels = np.full((16, 16, 3), (170, 110, 80), np.uint8)
    srgb = ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(Image.fromarray(pixels), io.BytesIO(ADOBE), srgb)
    data = marked_as_adobe_rgb(marker, pixels, saved)
    result = rewritten(data, format)
    assert distance(read(result.data).to_rgb8(), expected) < 2
    image = Image.open(io.BytesIO(result.data))
    if read(data).source.format.name == format:
        assert not image.info.get("icc_profile")
    else:
        shown = ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]), srgb)
        assert distance(np.asarray(shown), expected) < 2
    assert result.notes == ()


@pytest.mark.parametrize("chunks", [{"gAMA": (45455).to_bytes(4)}, {"sRGB": b"\0", **LINEAR}])
def test_png_chunks_that_mean_srgb_change_nothing(picture, chunks):
    data = png(picture, **chunks)
    for photo in read(data), Photo.from_pil(Image.open(io.BytesIO(data))):
        assert (photo.metadata.icc, distance(photo.to_rgb8(), picture)) == (b"", 0)


def test_linear_grey_is_seen_as_it_looks(picture):
    data = png(quantise(light_of(picture[..., 1] / 255), np.uint16), **LINEAR)
    for photo in read(data), Photo.from_pil(Image.open(io.BytesIO(data))):
        assert distance(photo.to_rgb8()[..., 1], picture[..., 1]) < 0.5
        assert (
            distance(
                corrected(photo, "shadow").to_rgb8(),
                corrected(Photo.from_array(picture[..., 1]), "shadow").to_rgb8(),
            )
            < 1.5
        )


def test_pillow_gets_an_hdr_photo_as_it_looks(picture):
    photo = read(TWINS["PQ"](light_of(picture / 255)))
    assert distance(np.asarray(photo.to_pil()), picture) < 0.3


def test_a_profile_with_no_way_back_is_taken_for_srgb(picture, saved):
    flat = bytearray(ADOBE)
    for name in (b"rXYZ", b"gXYZ", b"bXYZ"):
        at = int.from_bytes(flat[flat.index(name) + 4 :][:4])
        flat[at + 8 : at + 20] = bytes(12)
    photo = read(saved(picture, "PNG", icc_profile=bytes(flat)))
    assert np.array_equal(
        corrected(photo, "mark").pixels, corrected(read(saved(picture, "PNG")), "mark").pixels
    )


def test_a_png_in_limited_range_is_stretched():
    pixels = np.uint8([[[16, 126, 235]]])
    assert read(png(pixels, cICP=bytes([1, 13, 0, 0]))).pixels.tolist() == [[[0, 128, 255]]]


@pytest.mark.parametrize(
    "icc",
    [ADOBE, P3],
    ids=["Adobe RGB", "P3"],
)
def test_methods_see_a_wide_gamut_photo_as_its_srgb_twin(picture, saved, icc):
    muted = picture // 2 + 64
    wide = ImageCms.profileToProfile(
        Image.fromarray(muted), ImageCms.createProfile("sRGB"), io.BytesIO(icc)
    )
    photo = read(saved(wide, "PNG", icc_profile=icc))
    own = unit(photo.pixels)
    assert np.abs(own - unit(muted)).max() > 6 / 255
    assert np.abs(photo.to_srgb(own) - unit(muted)).max() < 2 / 255
    assert np.abs(photo.from_srgb(photo.to_srgb(own)) - own).max() < 0.1 / 255


def test_cmyk_looks_like_its_rgb_twin(data):
    rgb, cmyk = (read(data / "files" / name) for name in ("portrait.jpg", "portrait-cmyk.jpg"))
    assert np.abs(rgb.pixels.astype(int) - cmyk.pixels).mean() < 8


def test_cmyk_follows_its_profile(data):
    image = Image.open(data / "files" / "cmyk-icc.jpg")
    profiles = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
    expected = np.asarray(ImageCms.profileToProfile(image, *profiles, outputMode="RGB"))
    assert np.abs(read(data / "files" / "cmyk-icc.jpg").pixels.astype(int) - expected).mean() < 3
