from dataclasses import replace

import pytest

from gamebias.datasets import load_dataset
from gamebias.errors import GamebiasError
from gamebias.runner import checks
from gamebias.sweep.launching.plan import plan, register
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


@pytest.mark.parametrize("word", ["game=classification", "transfer.games=[classification]"])
def test_a_seed_that_holds_a_whole_class_out_is_refused(seeds_of, word):
    configs = seeds_of(word)
    losing = [config for config in configs if newt_is_held_out(config)]
    assert losing and plan([config for config in configs if config not in losing])
    # One of the 15 answers: 5 held-out items with 3 attributes each.
    cause = f"seed={losing[0].seed}, no training item has kind=newt, .* 7% of the held-out answers"
    with pytest.raises(GamebiasError, match=cause):
        plan(configs)


def test_a_stored_run_that_holds_a_class_out_can_be_finished(seeds_of, monkeypatch):
    stored, new, *_ = filter(newt_is_held_out, seeds_of("game=classification"))
    with monkeypatch.context() as earlier:
        earlier.setattr(checks, "MAX_UNTAUGHT", 1)
        register(plan([stored]))
    assert plan([stored])
    with pytest.raises(GamebiasError, match="no training item has kind=newt"):
        plan([new])


@pytest.mark.parametrize("words", [(), ("game=classification", "game.attributes=[legs]")])
def test_a_class_that_is_not_asked_for_is_no_matter(seeds_of, words):
    assert plan(seeds_of(*words))
