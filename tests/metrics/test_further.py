"""The measures that are taken on request."""

from dataclasses import replace
from itertools import product

import editdistance
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics import measure_language, tre

SQUARE = pd.DataFrame(product(range(2), repeat=2), columns=["x", "y"])
COMPOSITIONAL, ENTANGLED, LOSSY = "02 03 12 13", "02 03 13 12", "02 02 02 13"
# Table 2 of Li and Bowling (2019): a shape to each line, and a colour to each place.
PUBLISHED = """bg bf bh bd ba be bc bb
cg hf hh cd ca he hc cb
eg af eh ed da ae dc ab
gg gf gh gd gh ge gc gb"""


def taken(name, meanings, messages, frequencies=None, **options):
    made = replace(
        Language.from_messages(pd.DataFrame(meanings), messages), frequencies=frequencies
    )
    return measure_language(made, measures=[name], **options)


def random_language(seed):
    rng = np.random.default_rng(seed)
    meanings = rng.permutation(list(product(range(3), range(3), range(2))))[:14]
    return meanings, [rng.integers(3, size=rng.integers(1, 3)).tolist() for _ in meanings]


@pytest.mark.parametrize(
    ("words", "expected"),
    [(COMPOSITIONAL, [2, 1, 1]), (ENTANGLED, [2, 1, 1]), (LOSSY, [0.8113, 0.3113, 0.3113])],
)
def test_mutual_information_with_the_meaning_and_each_attribute(words, expected):
    result = taken("mutual_information", SQUARE, words.split())
    names = ["mutual_information", "mutual_information_x", "mutual_information_y"]
    assert list(result.columns) == names
    assert [result.values[name] for name in names] == pytest.approx(expected, abs=5e-5)


def test_sampled_messages_tell_less_than_their_entropy():
    values = taken("mutual_information", {"x": list("aabb")}, ["p", "q", "q", "r"]).values
    assert (values["message_entropy"], values["mutual_information"]) == (1.5, 0.5)


@pytest.mark.parametrize(("words", "expected"), [(COMPOSITIONAL, 0), (ENTANGLED, 1), (LOSSY, 1)])
def test_tree_reconstruction_error_of_known_languages(words, expected):
    assert taken("tre", SQUARE, words.split()).values["tre"] == expected


@pytest.mark.parametrize("seed", range(2))
def test_tree_reconstruction_error_equals_the_primal_programme(seed):
    meanings, messages = random_language(seed)
    design = np.eye(3)[meanings].reshape(14, -1)
    targets = np.eye(4)[[[*message, 3][:2] for message in messages]].reshape(14, -1)
    equations = np.hstack([design, -design, np.eye(14), -np.eye(14)])
    costs = [0] * 18 + [1] * 28
    errors = [optimize.linprog(costs, A_eq=equations, b_eq=target).fun for target in targets.T]
    assert taken("tre", meanings, messages).values["tre"] == pytest.approx(sum(errors) / 14)


def test_tree_reconstruction_error_states_its_limit(monkeypatch):
    monkeypatch.setattr(tre, "MAX_CELLS", 15)
    assert "has 16 items × symbols" in taken("tre", SQUARE, LOSSY.split()).undefined["tre"]


def test_abbreviation_takes_frequencies_or_counts_copies():
    counts, words = np.array([16, 8, 4, 2, 1]), np.array(["a", "ab", "ba", "abb", "bab"])
    rows = np.arange(5).repeat(counts)
    for result in (
        taken("abbreviation", range(5), words, counts),
        taken("abbreviation", range(5), words, counts / 31),
        taken("abbreviation", rows, words[rows]),
        taken("abbreviation", rows, words[rows], np.full(31, 0.1)),
    ):
        assert result.values["abbreviation"] == pytest.approx(-0.9487, abs=5e-5)
        assert result.values["abbreviation_p"] == pytest.approx(4 / 120)


def test_abbreviation_of_many_items_is_tested_on_a_seeded_sample():
    """Only the two frequent items' lengths matter, and 4 of the 12 messages are short."""
    words, counts = ["a"] * 4 + ["bb"] * 8, np.array([9, 9] + [1] * 10)

    def p(step, seed):
        options = {"permutations": 3000, "seed": seed}
        result = taken("abbreviation", {}, words[::step], counts[::step], **options)
        return result.values["abbreviation_p"]

    assert p(1, 0) == p(-1, 0) != p(1, 1)
    assert p(1, 0) == pytest.approx(stats.hypergeom.pmf(2, 12, 4, 2), abs=0.015)


def test_abbreviation_needs_both_to_vary():
    uniform = taken("abbreviation", SQUARE, ["a", "b", "aa", "bb"])
    fixed = taken("abbreviation", SQUARE, LOSSY.split(), np.arange(4))
    assert "equally frequent" in uniform.undefined["abbreviation_p"]
    assert "equally long" in fixed.undefined["abbreviation"]


@pytest.mark.parametrize("frequencies", [[1, 2], [1, 2, 3, -1], [0] * 4, [1, 2, 3, np.nan]])
def test_unusable_frequencies_are_refused(frequencies):
    with pytest.raises(GamebiasError, match="requencies"):
        taken("abbreviation", SQUARE, LOSSY.split(), np.array(frequencies))


def test_self_pairs_give_the_topsim_that_li_and_bowling_published():
    values = taken("topsim_self_pairs", product(range(4), range(8)), PUBLISHED.split()).values
    assert values["topsim_self_pairs_spearman"] == pytest.approx(0.8296, abs=5e-5)
    assert values["topsim_spearman"] == pytest.approx(0.8020, abs=5e-5)


def test_self_pairs_equal_the_correlation_of_whole_matrices():
    meanings, messages = random_language(0)
    x = (meanings[:, None] != meanings).sum(axis=2).ravel()
    y = [editdistance.eval(a, b) for a in messages for b in messages]
    values = taken("topsim_self_pairs", meanings, messages).values
    assert values["topsim_self_pairs"] == pytest.approx(stats.pearsonr(x, y)[0])
    assert values["topsim_self_pairs_spearman"] == pytest.approx(stats.spearmanr(x, y)[0])


@pytest.mark.parametrize("name", ["mutual_information", "tre", "topsim_self_pairs"])
def test_they_need_meanings(name):
    assert taken(name, {}, LOSSY.split()).undefined[name] == "there are no meanings"
