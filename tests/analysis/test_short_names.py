from itertools import product

import numpy as np
import pytest

from gamebias import load_study
from gamebias.analysis.collect import collect
from gamebias.analysis.conditions import find_conditions
from gamebias.analysis.short_names import MAX_NAME
from tests.analysis.simulated import write_run

TUNED = {"agent.hidden_size": 128, "channel.length": 10, "channel.vocab_size": 100}
TUNED |= {"channel.temperature": 0.5, "train.lr": 0.0003, "train.batch_size": 32}
IN_FULL = "gru hidden_size=128 length=10 vocab_size=100 temperature=0.5 batch_size=32 lr=0.0003"


def names_of(folder, conditions=()):
    for settings in conditions:
        write_run(folder, 0, settings)
    return [condition.name for condition in find_conditions(collect([folder])[0])]


def test_a_long_name_keeps_its_parts_and_the_options_that_tell_it_apart(tmp_path):
    conditions = [{}, TUNED, TUNED | {"agent": "gru"}, {"game": "reconstruction"}]
    assert sorted(names_of(tmp_path, conditions)) == [
        "reconstruction lstm",
        "referential gru",
        "referential lstm hidden_size=128",
        "referential lstm hidden_size=256",
    ]


@pytest.mark.parametrize(
    "choice",
    [
        {"baseline": IN_FULL},
        {"where": {"condition": IN_FULL}},
        {"claims": [f"{IN_FULL} is higher than lstm on topsim"]},
    ],
)
def test_a_name_that_is_asked_for_in_full_still_works(tmp_path, choice):
    assert IN_FULL not in names_of(tmp_path, [{}, TUNED | {"agent": "gru"}])
    assert IN_FULL in set(load_study(tmp_path, **choice).runs["condition"])


def test_a_given_name_is_never_shortened(tmp_path):
    write_run(tmp_path, 0, condition=IN_FULL)
    assert names_of(tmp_path, [{"agent": "gru"}]) == ["referential", IN_FULL]


@pytest.mark.parametrize("size", [5, 20, 64])
def test_any_part_of_a_large_grid_has_short_and_distinct_names(tmp_path, size):
    cells = np.random.default_rng(size).permutation(list(product([0, 1], repeat=len(TUNED))))
    grid = [{key: TUNED[key] for key, on in zip(TUNED, cell, strict=True) if on} for cell in cells]
    names = names_of(tmp_path, grid[:size])
    assert len(set(names)) == size and max(map(len, names)) <= MAX_NAME


def test_long_values_that_differ_only_in_their_middle_stay_distinct(tmp_path):
    paths = [f"{'a' * 40}{middle}{'z' * 40}.csv" for middle in "123"]
    for path in paths:
        write_run(tmp_path, 0, {"dataset": "table", "dataset.path": path}, data=path)
    names = names_of(tmp_path)
    assert len(set(names)) == 3 and max(map(len, names)) <= MAX_NAME
