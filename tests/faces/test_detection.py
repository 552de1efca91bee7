from unittest.mock import patch

import cv2
import numpy as np
import pytest

from unshade.errors import NoFaceError
from unshade.faces import face_in_box, find_faces, networks, regions, share
from unshade.faces.detectors import NEAR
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


def pasted(portrait, width, height, people):
    """A plain photo with the portrait at each (x, y, side). Its face is 0.4 of a side across."""
    canvas = np.full((height, width, 3), 200, np.uint8)
    for x, y, side in people:
        person = cv2.resize(portrait.pixels, (side, side), interpolation=cv2.INTER_AREA)
        canvas[y : y + side, x : x + side] = person
    return canvas


def grid_of(columns, rows, side):
    return [(x * side, y * side, side) for x in range(columns) for y in range(rows)]


LAYOUTS = {
    "small beside large": (
        3000,
        2000,
        [(1300, 200, 1600), (40, 30, 130), (600, 950, 110), (1000, 1850, 140)],
    ),
    "wide panorama": (9000, 900, [(0, 0, 150), (3300, 500, 140), (8000, 40, 850)]),
    "tall panorama": (700, 5600, [(50, 300, 110), (500, 2800, 130), (300, 5480, 120)]),
    "crowd in a corner": (3000, 2000, grid_of(8, 6, 100)),
    "thumbnail": (48, 48, [(0, 0, 48)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_face_is_found_whatever_its_size_and_place(portrait, layout):
    width, height, people = LAYOUTS[layout]
    faces = find_faces(Photo.from_array(pasted(portrait, width, height, people)))
    assert len(faces) == len(people)
    for x, y, side in people:
        assert any(face.covers(np.array([x, y]) + side / 2) for face in faces)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_everyone_in_a_turned_group_is_found_the_right_way_up(portrait, turns):
    group = np.rot90(pasted(portrait, 1200, 800, grid_of(4, 2, 250)), turns)
    angles = np.array([face.frame()[2] for face in find_faces(Photo.from_array(group))])
    assert len(angles) == 8
    assert np.cos(angles + turns * np.pi / 2).min() > 0.95


@pytest.mark.parametrize(("name", "count"), [("small-faces", 5), ("crowd", 200), ("panorama", 5)])
def test_small_faces_of_many_people_are_all_found(data, name, count):
    assert len(find_faces(read(data / "failing" / f"{name}.jpg"))) == count


@pytest.mark.parametrize("part", [np.s_[:, 400:], np.s_[:, :480], np.s_[400:]])
def test_a_face_cut_by_the_frame_is_found(portrait, part):
    assert len(find_faces(Photo.from_array(portrait.pixels[part]))) == 1


def test_a_face_in_deep_shadow_is_found(portrait):
    assert len(find_faces(Photo.from_array(portrait.pixels // 10))) == 1


@pytest.mark.parametrize("shape", [(16, 16), (12, 4000), (3000, 13), (1500, 2000)])
def test_a_blank_picture_of_any_shape_costs_only_the_near_detectors_looks(shape):
    with patch.object(networks, "run", wraps=networks.run) as spy:
        assert find_faces(Photo.from_array(np.full((*shape, 3), 120, np.uint8))) == []
    assert {call.args[0] for call in spy.call_args_list} == {NEAR.network}


@pytest.mark.parametrize(
    "name",
    [
        "measure/0006303f02219b07.jpg",  # a dog
        "measure/697b5d88d7b7bc68.jpg",  # a letter Q
    ],
)
def test_a_thing_that_fools_one_network_is_no_face(data, name):
    assert find_faces(read(data / "everyday" / name)) == []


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


def test_only_a_near_neighbour_takes_a_share_of_a_faces_crop(portrait):
    people = [(0, 0, 300), (210, 0, 300), (2000, 0, 300)]
    photo = Photo.from_array(pasted(portrait, 2300, 300, people))
    first, second, far = faces = find_faces(photo)
    seen = view(photo, first.alignment(64, 3), (64, 64))
    (x, y), (other_x, other_y) = seen.locate(np.array([first.centre, second.centre])).astype(int)
    assert share(first, faces, seen)[[y, other_y], [x, other_x]].tolist() == [1, 0]
    assert share(first, [first, far], seen).min() == 1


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
