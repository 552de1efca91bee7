import cv2
import numpy as np
import pytest

from unshade.errors import NoFaceError
from unshade.faces import face_in_box, find_faces, regions
from unshade.faces.face import LEFT_EYE, RIGHT_EYE
from unshade.photo import Photo, read
from unshade.render.view import view


@pytest.fixture(scope="module")
def portrait(samples):
    return read(samples / "portrait-clean.jpg")


@pytest.mark.parametrize("degrees", [0, 35, 90, 180, -60])
def test_a_turned_face_is_found_once_and_aligned_upright(portrait, degrees):
    turn = cv2.getRotationMatrix2D((450, 450), degrees, 1)
    photo = Photo.from_array(cv2.warpAffine(portrait.pixels, turn, (900, 900)))
    (face,) = find_faces(photo)
    points = view(photo, face.alignment(256), (256, 256)).locate(face.landmarks[:, :2])
    eyes = [points[LEFT_EYE].mean(0), points[RIGHT_EYE].mean(0)]
    assert np.allclose(eyes, [(96, 121), (160, 121)], atol=5)  # where FFHQ has them


def test_small_faces_in_a_wide_photo_are_counted_left_to_right(portrait):
    canvas = np.full((2000, 3000, 3), 200, np.uint8)
    places = [(2500, 100), (100, 900), (1400, 1500), (1700, 1500)]
    for x, y in places:
        canvas[y : y + 240, x : x + 240] = cv2.resize(portrait.pixels, (240, 240))
    centres = [face.centre for face in find_faces(Photo.from_array(canvas))]
    assert np.allclose(centres, np.array(sorted(places)) + 120, atol=30)


def test_a_face_cut_by_the_frame_is_found(portrait):
    assert len(find_faces(Photo.from_array(portrait.pixels[:, 400:]))) == 1


def test_a_picture_without_people_has_no_face(samples):
    assert find_faces(Photo.from_array(read(samples / "astronaut.jpg").pixels[250:])) == []


def test_a_loose_box_gives_the_face_in_it(portrait):
    (found,) = find_faces(portrait)
    assert np.allclose(face_in_box(portrait, (230, 200, 450, 500)).box, found.box, atol=12)
    with pytest.raises(NoFaceError, match="outside"):
        face_in_box(portrait, (1000, 0, 50, 50))


def test_features_lie_in_the_face_and_in_order(portrait):
    (face,) = find_faces(portrait)
    parts = regions(face, view(portrait, face.alignment(256), (256, 256)))
    rows = [np.nonzero(parts[name])[0].mean() for name in ("brows", "eyes", "nose", "mouth")]
    assert rows == sorted(rows)
    assert parts["skin"].sum() < parts["face"].sum() < parts["person"].sum()
    assert parts["person"][0, 0] < 0.1


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("2007_007763.jpg", 7),
        ("2008_001322.jpg", 3),
        ("laos.jpg", 2),
        ("obama_partial_face.jpg", 1),
    ],
)
def test_everyone_in_a_real_photo_is_found(data, name, count):
    assert len(find_faces(read(data / "portraits/wild" / name))) == count
