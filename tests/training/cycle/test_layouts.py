import pytest

from unshade.training.cycle.layouts import DataError, Split, find_splits, pairs


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


ISTD = [f"ISTD_Dataset/{s}/{s}_{letter}/1-1.png" for s in ("train", "test") for letter in "ABC"]
FIXED = [
    "ISTD_Dataset/train/train_C_fixed_ours/1-1.png",
    "ISTD_Dataset/test/test_C_fixed_official/1-1.png",
]
SRD = [
    "SRD/Train/shadow/_MG_1.jpg",
    "SRD/Train/shadow_free/_MG_1_no_shadow.jpg",
    "SRD/test_data/shadow/_MG_2.jpg",
    "SRD/test_data/shadow_free/_MG_2_free.jpg",
]
PLAIN = ["train/shadow/a.JPG", "train/free/a.png", "val/shadow/b.png", "val/free/b.png"]


@pytest.mark.parametrize(
    ("files", "training", "test"),
    [
        (ISTD, [ISTD[0], ISTD[2], ISTD[1]], [ISTD[3], ISTD[5], ISTD[4]]),
        (ISTD + FIXED, [ISTD[0], FIXED[0], ISTD[1]], [ISTD[3], FIXED[1], ISTD[4]]),
        (SRD, SRD[:2], SRD[2:]),
        (PLAIN, PLAIN[:2], PLAIN[2:]),
    ],
    ids=["ISTD", "ISTD+", "SRD", "plain"],
)
def test_data_sets_pair_up_as_they_unpack(tmp_path, files, training, test):
    make(tmp_path, *files, *(f"__MACOSX/{name}" for name in files))
    found = [pairs(split) for split in find_splits(tmp_path)]
    assert found == [[tuple(tmp_path / name for name in names)] for names in (training, test)]


def test_usr_is_unpaired_and_its_test_pictures_stay_out(tmp_path):
    make(tmp_path, *(f"shadow_USR/shadow_{part}/1.jpg" for part in ("train", "test", "free")))
    usr = tmp_path / "shadow_USR"
    expected = Split(usr / "shadow_train", usr / "shadow_free", has_pairs=False)
    assert find_splits(tmp_path) == (expected, None)


def test_every_picture_without_exactly_one_partner_is_named(tmp_path):
    names = "shadow/a.png free/a.png shadow/b.png free/c.png shadow/d.png free/d.png free/d.jpg"
    make(tmp_path, *names.split(), "shadow/notes.txt")
    with pytest.raises(DataError) as caught:
        pairs(find_splits(tmp_path)[0])
    _, b, d, c = str(caught.value).splitlines()
    assert "b.png: no partner" in b and "c.png: no partner" in c and "d.png: 2 pictures" in d


def test_several_data_sets_or_none_are_refused(tmp_path):
    with pytest.raises(DataError, match="no data set"):
        find_splits(tmp_path)
    make(tmp_path, *ISTD, *SRD)
    with pytest.raises(DataError, match="several"):
        find_splits(tmp_path)
