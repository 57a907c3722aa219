"""An id, or a stored fingerprint, covers all that decides a run's numbers."""

import subprocess
import sys
import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import gamebias
from gamebias import GamebiasError, GamebiasWarning, Part, RunConfig, train
from gamebias.games.reconstruction import Reconstruction
from gamebias.sweep.plan import plan
from gamebias.training.fingerprint import fingerprints
from tests.studies import tiny_config

SHORT = ["train.epochs=1", "transfer.epochs=1", "transfer.games=[]"]
CELL = """
from gamebias.games.reconstruction import Reconstruction
SCALE = 1
POWERS = [1]

def scaled(loss):
    return SCALE * loss

class Base(Reconstruction):
    shift = 0

class Mine(Base):
    def __init__(self, dataset, hidden_size, *, layers: int = 2):
        super().__init__(dataset, hidden_size, layers=layers)

    def loss(self, heard, batch):
        return scaled(super().loss(heard, batch)) ** POWERS[0] + self.shift + 0
"""


def from_cell(source):
    scope = {"__name__": "notebook"}
    exec(source, scope)
    return Part(scope["Mine"])


@pytest.mark.parametrize(
    "edit",
    [
        ("+ 0", "+ 1"),
        ("SCALE = 1", "SCALE = 2"),
        ("[1]", "[2]"),
        ("E * loss", "E + loss"),
        ("shift = 0", "shift = 1"),
    ],
)
def test_an_edit_in_a_notebook_gets_a_warning_and_a_comment_does_not(tmp_path, edit):
    config = tiny_config(tmp_path, *SHORT)
    train(replace(config, game=from_cell(CELL)))
    with warnings.catch_warnings(action="error"):
        train(replace(config, game=from_cell(f"# run again\n{CELL}")))
    with pytest.warns(GamebiasWarning, match="The code of notebook.Mine has changed"):
        train(replace(config, game=from_cell(CELL.replace(*edit))))


def scaled_by(factor):
    class Scaled(Reconstruction):
        def loss(self, heard, batch):
            return float(factor[0]) * super().loss(heard, batch)

    return Part(Scaled)


def test_two_closures_from_one_factory_are_told_apart_for_good(tmp_path):
    config = replace(tiny_config(tmp_path, *SHORT), game=scaled_by(np.ones(1)))
    train(config)
    other = replace(config, game=scaled_by(np.full(1, 2.0)))
    for epochs in (1, 2, 2):  # training on with the new code does not make the old epochs its own
        with pytest.warns(GamebiasWarning, match="Scaled has changed"):
            train(replace(other, train=replace(other.train, epochs=epochs)))


def test_a_fingerprint_is_the_same_in_another_process_and_covers_imported_files(
    tmp_path, monkeypatch
):
    (tmp_path / "printed_base.py").write_text(CELL + "\nNAMES = {'a', 'b', 'c'}")
    (tmp_path / "printed.py").write_text("import printed_base\nclass G(printed_base.Mine): ...")
    monkeypatch.syspath_prepend(tmp_path)
    here = fingerprints(Part("printed.G"))
    assert list(here) == ["printed.G", "printed", "printed_base"]
    code = f"from {fingerprints.__module__} import *; print(fingerprints(Part('printed.G')))"
    there = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert there.strip() == str(here)


@pytest.mark.filterwarnings("ignore:The code of")
def test_a_changed_default_of_a_transfer_target_is_refused(tmp_path):
    config = tiny_config(tmp_path, *SHORT)
    train(replace(config, targets={"mine": from_cell(CELL)}))
    edited = from_cell(CELL.replace("int = 2", "int = 1"))
    with pytest.raises(GamebiasError, match=r"mine's layers=1, but .* was run with 2"):
        train(replace(config, targets={"mine": edited}))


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
        (lambda: Part("gru"), "gamebias.agents.recurrent.GRU"),
        (lambda: Part(3), "takes a class or a function"),
    ],
)
def test_a_config_of_the_wrong_kind_says_what_to_write(make, advice):
    with pytest.raises(GamebiasError, match=advice):
        make()
