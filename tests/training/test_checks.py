import warnings
from dataclasses import replace

import pytest

from gamebias.datasets import forget_datasets, load_dataset
from gamebias.errors import GamebiasWarning
from gamebias.sweep.plan import plan
from gamebias.training.checks import check
from tests.studies import tiny_config


@pytest.fixture
def seeds_of(tmp_path):
    """Thirty seeds on a table in which one item is the only newt."""
    rows = [f"{i % 5},{i // 5},{'newt' if i == 7 else ['cat', 'dog'][i % 2]}" for i in range(25)]
    (tmp_path / "animals.csv").write_text("\n".join(["legs,size,kind", *rows]))

    def make(*words):
        table = ("dataset=table", f"dataset.path={tmp_path / 'animals.csv'}")
        config = tiny_config(tmp_path, *table, *words)
        return [replace(config, seed=seed) for seed in range(30)]

    return make


def newt_is_held_out(config):
    dataset = load_dataset(config)
    return dataset.held_out[dataset.meanings["kind"] == "newt"].all()


def warnings_of(function, *arguments):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(*arguments)
    return [str(w.message) for w in caught if w.category is GamebiasWarning]


@pytest.mark.parametrize("word", ["game=classification", "transfer.games=[classification]"])
def test_each_launch_warns_once_of_a_class_that_is_held_out(seeds_of, word):
    configs = sorted(seeds_of(word), key=newt_is_held_out)  # splits without the fault come first
    first, *others = [config.seed for config in configs if newt_is_held_out(config)]
    assert others
    for _ in range(2):
        (text,) = warnings_of(plan, configs)
        assert f"seed={first}, every item with kind=newt is held out" in text


def test_only_the_seeds_that_lose_the_class_warn(seeds_of):
    for config in seeds_of("game=classification"):
        forget_datasets()
        assert len(warnings_of(check, config, load_dataset(config))) == newt_is_held_out(config)


@pytest.mark.parametrize("words", [(), ("game=classification", "game.attributes=[legs]")])
def test_a_class_that_is_not_asked_for_is_no_matter(seeds_of, words):
    assert not warnings_of(plan, seeds_of(*words))
