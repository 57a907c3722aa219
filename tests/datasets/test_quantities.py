"""Measurements in tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from gamebias import Batch, GamebiasError, Language, load_agents, train
from gamebias.datasets import load_dataset
from gamebias.datasets.table import table
from gamebias.metrics import measure_language
from tests.studies import tiny_config

RNG = np.random.default_rng(0)
BIRDS = pd.DataFrame(
    {
        "kind": RNG.choice(["gull", "tern"], 40),
        "length": RNG.normal(40, 6, 40).round(1),
        "heading": RNG.choice([0, 10, 180, 350], 40),
    }
)


@pytest.fixture
def path(tmp_path):
    BIRDS.to_csv(tmp_path / "birds.csv", index=False)
    return tmp_path / "birds.csv"


def config_on(path, *words):
    return tiny_config(path.parent, "dataset=table", f"dataset.path={path}", *words)


def test_measurements_are_quantities_as_inputs_and_in_meaning_distance(path):
    dataset = load_dataset(config_on(path, "dataset.circular={heading:360}"))
    length, angle = BIRDS["length"], np.radians(BIRDS["heading"])
    trained = length[dataset.train]
    expected = [BIRDS["kind"] == "gull", BIRDS["kind"] == "tern"]
    expected += [(length - trained.mean()) / trained.std(ddof=0), np.cos(angle), np.sin(angle)]
    np.testing.assert_allclose(Batch.whole(dataset).inputs, np.transpose(expected), atol=1e-5)

    said = (length > 40).to_numpy(int)[:, None]
    turn = pdist(BIRDS[["heading"]])
    x = pdist(expected[0].to_frame(), "hamming") + pdist(BIRDS[["length"]]) / np.ptp(length)
    x += np.minimum(turn, 360 - turn) / 180
    found = measure_language(
        Language.from_messages(dataset.meanings, said).on(dataset), repeats="keep"
    )
    assert found.values["topsim"] == pytest.approx(stats.pearsonr(x, pdist(said))[0])


@pytest.mark.parametrize("value", ["NA", "", '"41,5"', "4l.5"])
def test_one_bad_cell_is_named_and_does_not_make_a_category(path, value):
    path.write_text(path.read_text() + f"gull,{value},0\n")
    with pytest.raises(GamebiasError, match="row 42: 'length' is"):
        table(path=path)


def test_a_condition_that_took_them_as_categories_goes_on_so_only_if_asked(path):
    """`numeric=[]` has the id and the inputs that release 1 gave to the plain command."""
    old = train(config_on(path, "dataset.numeric=[]"))
    with pytest.raises(GamebiasError, match=r"took length as categories.*numeric=\[\]"):
        train(config_on(path, "train.epochs=15"))
    assert train(config_on(path, "train.epochs=15", "dataset.numeric=[]")) == old
    new = train(config_on(path, "dataset.numeric=[length]", "game=classification"))
    assert load_agents(new, trust=True).game.sizes == [2, 4]
    assert new.record().data.quantities == ["length"]
