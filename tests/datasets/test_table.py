from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from gamebias.datasets.table import table
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.options import options_of
from gamebias.part import Part

pytestmark = pytest.mark.filterwarnings("error::gamebias.errors.GamebiasWarning")

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
BODY = "red,ring,1\nred,star,2\ntan,ring,2\ntan,star,1\nred,ring,1\n"
CLEAN = "colour,shape,legs\n" + BODY
ROWS = [line.split(",") for line in BODY.split()]


@pytest.fixture
def build(tmp_path):
    def build(text, name="items.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return Part(table, "dataset", path=tmp_path / name, **options).build()

    return build


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "a.csv"),
        (BODY, "a.data"),
        (BODY.replace(",", "  "), "a.txt"),
        ("\ufeffAnimals;;\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"), "a.CSV"),
        (CLEAN.replace(",", "\t").replace("star\t2", "star\t2.0"), "a.tsv"),
    ],
)
def test_the_same_table_however_it_was_saved(build, text, name):
    dataset = build(text, name)
    assert dataset.meanings.to_numpy().tolist() == ROWS
    assert dataset.fingerprint == build(CLEAN).fingerprint
    assert dataset.meaning_ids[0] == dataset.meaning_ids[4]


def test_a_workbook(build, tmp_path):
    build(CLEAN).meanings.astype({"legs": int}).to_excel(tmp_path / "a.xlsx")
    assert table(path=tmp_path / "a.xlsx").meanings.to_numpy().tolist() == ROWS


def test_columns_are_chosen_by_name_or_position(build):
    assert list(build(CLEAN, columns=["LEGS", 1]).meanings) == ["legs", "colour"]
    assert list(build(CLEAN, ignore="shape").meanings) == ["colour", "legs"]
    assert list(build(BODY, ignore=[3]).meanings) == ["column_1", "column_2"]


def test_a_missing_value_is_a_value_of_its_own(build):
    with pytest.warns(GamebiasWarning, match="row 7: 'shape' is empty"):
        assert build(CLEAN + "red,,1\n").sizes == [2, 3, 2]


@pytest.mark.parametrize("word", ["NA", "n/a", "NaN", "null", "None", "?", "#N/A"])
def test_a_word_for_a_missing_value_is_pointed_out(build, word):
    with pytest.warns(GamebiasWarning, match="row 7: 'shape' has .* missing"):
        assert build(CLEAN + f"red,{word},1\n").sizes == [2, 3, 2]
    assert build(CLEAN + "red,none,1\n").sizes == [2, 3, 2]


def test_a_doubtful_header_is_asked_about(build):
    text = "blue,ring,1\n" + BODY
    with pytest.raises(GamebiasError, match=r"row 1: .*dataset\.header=false"):
        build(text)
    assert (len(build(text, header=False)), len(build(text, header=True))) == (6, 5)


def test_the_targets_of_eggs_discrimination_input(build):
    dataset = build("1 2 . 3 4 . 1\n5 6 . 1 2 . 0\n", "a.txt")
    assert dataset.meanings.to_numpy().tolist() == [["3", "4"], ["5", "6"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"columns": ["color"]}, "Did you mean colour"),
        (CLEAN, {"ignore": [1, 2, 3]}, "no column is left"),
        (CLEAN + "red,ring\n", {}, "row 7"),
        ("Animals,,\n" + BODY, {}, "row 1: this is a title"),
        ("colour,shape,\n" + BODY, {"header": True}, "names every column"),
        ("a,b\nx,y\nx,y\n", {}, "same meaning"),
        (CLEAN, {"images": "shape"}, "row 2: cannot read the image 'ring'"),
        (CLEAN, {"size": 64}, "no effect without dataset.images"),
        (CLEAN, {"size": 48}, "dataset.size=48"),
    ],
)
def test_bad_input_is_refused(build, text, options, message):
    with pytest.raises(GamebiasError, match=message):
        build(text, **options)


def test_images_are_found_beside_the_table_and_made_square(build, tmp_path):
    (tmp_path / "in").mkdir()
    Image.new("RGB", (40, 10), (255, 0, 0)).save(tmp_path / "in" / "a.png")
    Image.new("RGBA", (5, 5), (0, 0, 0, 0)).save(tmp_path / "in" / "b.png")
    Image.fromarray(np.full((9, 9), 128 * 256, np.uint16)).save(tmp_path / "in" / "c.png")
    dataset = build("file,kind\nin/a.png,x\nin\\b.png,y\nin/c.png,x\n", images="file", size=8)
    assert (dataset.inputs.shape, list(dataset.meanings)) == ((3, 3, 8, 8), ["kind"])
    assert dataset.inputs.mean(axis=(2, 3)).tolist() == [[255, 0, 0], [255] * 3, [128] * 3]


@pytest.mark.parametrize("name", ["table", "sprites", "dsprites"])
def test_the_config_lists_every_option_at_its_default(name):
    config = yaml.safe_load((ROOT / "conf" / "dataset" / f"{name}.yaml").read_text())
    part = Part.from_dict(config | ({"path": __file__} if "path" in config else {}), "dataset")
    assert set(config) == {"_target_", *options_of(part.factory)}
    assert set(part.changed()) <= {"path"}


@pytest.mark.skipif(not DATA.is_dir(), reason="needs other people's files")
def test_real_tables():
    with pytest.warns(GamebiasWarning, match="'animal name' .* only names them"):
        zoo = table(path=DATA / "zoo.csv")
    assert zoo.content == table(path=DATA / "zoo.csv", ignore=("animal name",)).content
    distinct = pd.read_csv(DATA / "zoo.csv", index_col=0).drop_duplicates()
    assert (zoo.codes.shape, zoo.meaning_ids.max() + 1) == ((101, 17), len(distinct))
    cars = table(path=DATA / "car.data")
    assert (len(cars), cars.sizes) == (1728, [4, 4, 4, 3, 3, 3, 4])
    path = DATA / "egg_basic_games_input.txt"
    assert (table(path=path).codes == np.loadtxt(path)).all()
