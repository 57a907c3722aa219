"""An id, or a stored fingerprint, covers all that decides a run's numbers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import gamebias
from gamebias import GamebiasError, GamebiasWarning, Part, RunConfig, train
from gamebias.games.reconstruction import Reconstruction
from gamebias.store import identity
from gamebias.sweep.launching.plan import plan
from tests.studies import tiny_config

SHORT = ["train.epochs=1", "transfer.epochs=1", "transfer.games=[]"]


def test_a_split_that_now_holds_out_other_items_is_refused(tmp_path):
    def every(step):
        return Part(lambda dataset, rng: np.arange(len(dataset)) % step == 0)

    train(replace(tiny_config(tmp_path, *SHORT), split=every(4)))
    with pytest.raises(GamebiasError, match="The split holds out other items"):
        train(replace(tiny_config(tmp_path, *SHORT), split=every(5)))


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("\n".join(["one,two", *map(",".join, product("abcd", "wxyz"))]))
    return path


def on_table(table, *words):
    return tiny_config(table.parent, *SHORT, "dataset=table", f"dataset.path={table}", *words)


@pytest.mark.parametrize("order", [1, -1])
def test_one_table_read_in_two_ways_is_one_condition(table, order):
    first, second = [on_table(table), on_table(table, "dataset.header=true")][::order]
    with pytest.raises(GamebiasError, match=r"differ only in dataset\.header"):
        plan([first, second])
    run = train(first)
    assert train(second) == run
    identity._first_settings.clear()  # as in a worker, which finds config.yaml rewritten
    assert train(replace(second, seed=1)).path.parent == run.path.parent
    assert len(gamebias.load_study(run.path.parents[1]).conditions) == 1
    assert train(on_table(table, "dataset.header=true", "dataset.columns=[2,1]")) != run


def test_an_edited_data_file_is_named(table):
    run = train(on_table(table))
    table.write_text(table.read_text() + "\ne,w")
    with pytest.warns(GamebiasWarning, match=f"items.csv has changed .* {run.path.parent}"):
        assert train(on_table(table)) != run


@pytest.mark.parametrize(
    "make, advice",
    [
        (lambda: RunConfig(game="referential"), "game='referential': from Python, give a Part"),
        (lambda: RunConfig(targets=["referential"]), "a Part for each label"),
        (lambda: RunConfig(targets={"a": Reconstruction}), r"targets\['a'\]=.* give a Part"),
        (lambda: RunConfig(train={"epochs": 3}), r"write train=gamebias.Train"),
        (lambda: Part("agents.gru"), "gamebias.agents.recurrent.GRU"),
        (lambda: Part(3), "takes a class or a function"),
    ],
)
def test_a_config_of_the_wrong_kind_says_what_to_write(make, advice):
    with pytest.raises(GamebiasError, match=advice):
        make()
