"""What counts as one difference between two conditions, and which conditions make a grid."""

import pytest

from gamebias.analysis.collect import collect
from gamebias.analysis.conditions import crossed, differences, find_conditions
from tests.analysis.simulated import write_run

ERASURE = {"channel": "erasure", "channel.lost": 0.5}
RECONSTRUCTION = {"game": "reconstruction"}


def conditions_of(study, *settings):
    for each in settings:
        write_run(study, 0, each)
    return find_conditions(collect([study])[0])


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (ERASURE, ["channel"]),
        (ERASURE | {"channel.length": 5}, ["channel", "channel.length"]),
        (ERASURE | {"game.candidates": 8}, ["game.candidates", "channel"]),
    ],
)
def test_only_an_option_that_both_parts_have_is_a_second_difference(tmp_path, other, expected):
    a, b = conditions_of(tmp_path, {}, other)
    assert sorted(differences(a, b)) == sorted(differences(b, a)) == sorted(expected)


@pytest.mark.parametrize(("size", "expected"), [(256, []), (64, ["listener.hidden_size"])])
def test_a_listener_that_follows_the_agent_has_the_agents_options(tmp_path, size, expected):
    a, b = conditions_of(tmp_path, {}, {"game.candidates": 8})
    b.settings |= {"game.candidates": 2, "listener": "gru", "listener.hidden_size": size}
    b.changed.add("listener.hidden_size")
    assert differences(a, b) == ["listener", *expected]


def test_the_option_stays_in_the_name(tmp_path):
    assert "erasure lost=0.5" in [c.name for c in conditions_of(tmp_path, {}, ERASURE)]


def test_a_game_without_candidates_is_no_level_of_them(tmp_path):
    levels = [{"game.candidates": n} for n in (2, 8, 32)]
    cells, keys = crossed(conditions_of(tmp_path, *levels, RECONSTRUCTION))
    assert [c.settings["game.candidates"] for c in cells] == [2, 8, 32]
    assert keys == ["game.candidates"]


def test_an_option_with_one_value_is_no_factor(tmp_path):
    games = [{"game.candidates": 8}, RECONSTRUCTION]
    grid = [game | {"agent": agent} for game in games for agent in ("lstm", "gru")]
    cells, keys = crossed(conditions_of(tmp_path, *grid))
    assert (len(cells), keys) == (4, ["game", "agent"])
