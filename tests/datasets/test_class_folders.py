"""Classes and splits from the folders that pictures are in, and the table beside them."""

import numpy as np
import pytest
from PIL import Image

from gamebias import GamebiasError, GamebiasWarning
from gamebias.datasets import splits
from gamebias.datasets.images import images

pytestmark = pytest.mark.filterwarnings("error")


def write(root, folders):
    """Two pictures in each of the folders, which spaces divide."""
    for i, folder in enumerate(folders.split()):
        (root / folder).mkdir(parents=True, exist_ok=True)
        for j in range(2):
            Image.new("RGB", (4, 4), (9 * i, 9 * j, 0)).save(root / folder / f"{2 * i + j}.png")
    return root


def read(root, **options):
    """The label and the side of each folder."""
    dataset = images(path=root, size=8, **options)
    columns = (dataset.meanings.get("label"), dataset.own_sides)
    return tuple(None if column is None else " ".join(column[::2]) for column in columns)


SPLIT = ("cat dog cat dog", "test test train train")


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("seg_test/cat seg_test/dog seg_train/cat seg_train/dog", SPLIT),
        ("a/TestSet/cat a/TestSet/dog a/train2017/cat a/train2017/dog", SPLIT),
        ("test/test/cat test/test/dog train/train/cat train/train/dog", SPLIT),
        ("test/cat train/cat train/dog", ("cat cat dog", "test train train")),
        ("PetImages/cat PetImages/dog", ("cat dog", None)),
        ("train/cat train/dog", ("cat dog", None)),
        ("cat/images dog/images", ("cat dog", None)),
        ("test/images train/images", (None, "test train")),
        ("bus freight_train train", ("bus freight_train train", None)),
        ("1.1 1.10 1.2", ("1.1 1.10 1.2", None)),
        ("01 1", ("01 1", None)),
        ("NA None null", ("NA None null", None)),
        ("photos", (None, None)),
    ],
)
def test_the_classes_are_the_first_folders_that_differ(tmp_path, folders, expected):
    assert read(write(tmp_path, folders)) == expected


@pytest.mark.parametrize(
    ("folders", "readings"),
    [
        ("a/cat a/dog b/cat b/dog", {1: ("a a b b", None), 2: ("cat dog cat dog", None)}),
        ("extra test train", {1: ("extra test train", None), 0: (None, None)}),
        ("testA testB trainA trainB", {1: ("testA testB trainA trainB", None), 0: (None, None)}),
        ("test/Cat test/dog train/cat train/dog", {2: ("Cat dog cat dog", SPLIT[1])}),
        ("test/images train/cat train/dog", {2: ("images cat dog", "test train train")}),
    ],
)
def test_a_toss_up_is_refused_with_a_flag_for_each_reading(tmp_path, folders, readings):
    with pytest.raises(GamebiasError) as caught:
        read(write(tmp_path, folders))
    for level, expected in readings.items():
        assert f"dataset.class_level={level}" in str(caught.value)
        assert read(tmp_path, class_level=level) == expected


def test_unlabelled_pictures_beside_a_split_are_left_out(tmp_path):
    write(tmp_path, "pred/pred test/test/cat test/test/dog train/train/cat train/train/dog")
    with pytest.raises(GamebiasError, match="class_level=3 for those like 'cat'"):
        read(tmp_path)
    with pytest.warns(GamebiasWarning, match="'pred/pred/0.png' and 1 more are left out"):
        assert read(tmp_path, class_level=3) == SPLIT


def test_most_pictures_are_not_left_out_unasked(tmp_path):
    with pytest.raises(GamebiasError, match="6 of its 10 pictures are in no class's folder"):
        read(write(tmp_path, ". . . cat dog"))
    assert len(images(path=tmp_path, class_level=0)) == 10
    with pytest.raises(GamebiasError, match="no picture is that deep"):
        read(tmp_path, class_level=2)


def test_a_picture_that_cannot_be_read_is_refused_unless_it_has_a_twin(tmp_path):
    (write(tmp_path, "cat dog") / "cat/0.NEF").touch()
    assert read(tmp_path) == ("cat dog", None)
    (tmp_path / "cat/new.HEIC").touch()
    with pytest.raises(GamebiasError, match=r"'cat/new\.HEIC' is of a kind that is not read"):
        read(tmp_path)


def test_a_table_beside_subfolders_is_not_passed_over(tmp_path):
    table = write(tmp_path, "part1 part2") / "labels.csv"
    table.write_text("file,label\n0.png,cat\n1.png,dog\n2.png,dog\n3.png,cat\n")
    with pytest.raises(GamebiasError, match=r"dataset\.table=.*labels\.csv.*class_level=1"):
        read(tmp_path)
    assert read(tmp_path, table=table) == ("cat dog", None)
    assert read(tmp_path, class_level=1) == ("part1 part2", None)


def test_a_column_that_counts_the_rows_is_not_taken_for_the_pictures_names(tmp_path):
    table = write(tmp_path, ". .") / "labels.csv"
    table.write_text("n,file,label\n0,3.png,cat\n1,2.png,cat\n2,1.png,dog\n3,0.png,dog\n")
    with pytest.raises(GamebiasError, match="both 'n' and 'file' could name the pictures"):
        read(tmp_path)
    assert read(tmp_path, images="file", attributes=["label"]) == ("dog cat", None)


def test_a_first_row_is_not_lost_as_the_header(tmp_path):
    table = write(tmp_path, ". .") / "labels.csv"
    table.write_text("0.png,bird\n1.png,cat\n2.png,cat\n3.png,dog\n")
    with pytest.raises(GamebiasError, match=r"dataset\.header=false"):
        read(tmp_path)
    assert len(images(path=tmp_path, header=False, attributes=[1])) == 4


def test_a_held_out_copy_of_a_training_picture_is_never_scored(tmp_path):
    write(tmp_path, "test/cat test/dog train/cat train/dog")
    (tmp_path / "test/cat/1.png").write_bytes((tmp_path / "train/cat/4.png").read_bytes())
    dataset, rng = images(path=tmp_path), np.random.default_rng(0)
    with pytest.raises(GamebiasError, match=r"1 of the held-out .* item 2\).*split\.copies=train"):
        splits.file(dataset, rng)
    assert list(np.flatnonzero(splits.file(dataset, rng, copies="train"))) == [0, 2, 3]


@pytest.mark.parametrize("option", [{"header": False}, {"all_rows": True}, {"spellings": "keep"}])
def test_an_option_about_a_table_is_refused_without_one(tmp_path, option):
    with pytest.raises(GamebiasError, match=f"dataset.{min(option)}"):
        read(write(tmp_path, "cat dog"), **option)
