from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations, product

import editdistance
import numpy as np
import pandas as pd
import pytest
from emlangkit import metrics as emlangkit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics import MEASURES, language_measures, measure_language, topsim

GRID = np.array(list(product(range(6), repeat=3)))


def language(meanings, messages):
    table = pd.DataFrame(meanings).rename(columns="abcdef".__getitem__)
    return Language.from_messages(table, [[str(s) for s in message] for message in messages])


def random_rows(seed, items=30, lengths=(0, 6)):
    rng = np.random.default_rng(seed)
    messages = [rng.integers(4, size=rng.integers(*lengths)).tolist() for _ in range(items)]
    return rng.permutation(GRID)[:items], messages


def naive(meanings, messages, meaning_distance, message_distance):
    pairs = list(combinations(range(len(messages)), 2))
    x = [float(meaning_distance(meanings[i], meanings[j])) for i, j in pairs]
    y = [message_distance(messages[i], messages[j]) for i, j in pairs]
    return [stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0]]


def differing(a, b):
    return sum(x != y for x, y in zip(a, b, strict=False)) + abs(len(a) - len(b))


def topsims(result):
    return [result.values["topsim"], result.values["topsim_spearman"]]


def test_own_symbols_for_each_attribute_score_one():
    result = measure_language(language(GRID, GRID + np.array([0, 6, 12])))
    assert tuple(result.values) == MEASURES
    assert list(result.values.values()) == [1, 1, 1, 1, pytest.approx(np.log2(216)), 216, 3]
    assert result.undefined == {}


def test_edit_distance_finds_shifts_that_hamming_does_not():
    same = language(GRID, GRID)
    assert measure_language(same).values["topsim"] == pytest.approx(0.9606, abs=5e-5)
    assert measure_language(same, distance="hamming").values["topsim"] == 1


@pytest.mark.parametrize("block", [7, 100, 500_000])
@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize(
    ("name", "distance"), [("edit", editdistance.eval), ("hamming", differing)]
)
def test_topsim_equals_a_double_loop(monkeypatch, block, normalise, name, distance):
    monkeypatch.setattr(topsim, "BLOCK_PAIRS", block)
    meanings, messages = random_rows(block)

    def scaled(a, b):
        return distance(a, b) / (max(len(a), len(b), 1) if normalise else 1)

    result = measure_language(language(meanings, messages), distance=name, normalise=normalise)
    assert topsims(result) == pytest.approx(naive(meanings, messages, differing, scaled), abs=1e-11)


@pytest.mark.parametrize("seed", range(4))
def test_graded_distances_tie_as_exact_fractions_do(seed):
    _, messages = random_rows(seed, 40)
    rows = np.random.default_rng(seed).integers([3, 11, 40], size=(40, 3))
    span = int(np.ptp(rows[:, 1]))

    def exact(a, b):
        _, line, turn = np.abs(a - b).tolist()
        return int(a[0] != b[0]) + Fraction(line, span) + Fraction(min(turn % 20, -turn % 20), 10)

    result = measure_language(
        language(rows * [1, 0.1, 0.1] + [0, 0.7, -3], messages),
        numeric=["b"],
        circular={"c": 2},
        repeats="keep",
    )
    expected = naive(rows, messages, exact, editdistance.eval)
    assert topsims(result) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_emlangkit(seed):
    meanings, messages = random_rows(seed, 40, (4, 5))
    array = np.array(messages)
    values = measure_language(language(meanings, messages)).values
    expected = {
        "topsim_spearman": emlangkit.compute_topographic_similarity(array, meanings)[0],
        "posdis": emlangkit.compute_posdis(array, meanings),
        "bosdis": emlangkit.compute_bosdis(array, meanings),
        "message_entropy": emlangkit.compute_entropy(array),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-11)


def test_an_ended_message_is_a_value_for_posdis_and_nothing_for_bosdis():
    meanings, messages = random_rows(0, 40)
    padded = np.array([message + [9] * (5 - len(message)) for message in messages])
    values = measure_language(language(meanings, messages)).values
    assert values["posdis"] == pytest.approx(emlangkit.compute_posdis(padded, meanings))
    assert values["bosdis"] == pytest.approx(emlangkit.compute_bosdis(messages, meanings))
    assert values["mean_length"] == pytest.approx(np.mean([len(m) for m in messages]))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.tuples(*[st.integers(0, 2)] * 2), st.lists(st.integers(0, 3), max_size=4)),
        min_size=1,
        max_size=12,
    ),
    st.permutations(["nan", "字", "0", "ha"]),
    st.randoms(use_true_random=False),
)
def test_renaming_symbols_and_shuffling_rows_change_nothing(rows, names, random):
    before = measure_language(language(*map(list, zip(*rows, strict=True))))
    rows = [(meaning, [names[s] for s in message]) for meaning, message in rows]
    random.shuffle(rows)
    after = measure_language(language(*map(list, zip(*rows, strict=True))))
    assert after.values == pytest.approx(before.values, abs=1e-11, nan_ok=True)
    assert after.undefined == before.undefined
    assert set(after.undefined) == {name for name, value in after.values.items() if np.isnan(value)}


@pytest.mark.parametrize(
    ("meanings", "messages", "names", "reason"),
    [
        (GRID, GRID * 0, MEASURES[:4], "only one message"),
        (GRID, GRID[:, :0], MEASURES[:4], "only one message"),
        (GRID[:, :0], GRID, MEASURES[:4], "no meanings"),
        (GRID * 0, GRID, MEASURES[:4], "same meaning"),
        (GRID[:, :1], GRID, ("posdis", "bosdis"), "fewer than two vary"),
        (GRID * [1, 0, 0], GRID, ("posdis", "bosdis"), "fewer than two vary"),
        (GRID, np.arange(216)[:, None], MEASURES[:2], "messages are the same distance"),
        ([[0, 0], [1, 1], [2, 2]], ["a", "ab", "ccc"], MEASURES[:2], "meanings are the same"),
        (GRID[5:8], ["ab", "ba", "ab"], ("bosdis",), "another order"),
    ],
)
def test_an_undefined_measure_says_why(meanings, messages, names, reason):
    result = measure_language(language(meanings, messages), repeats="keep")
    assert tuple(result.undefined) == names
    assert all(reason in text for text in result.undefined.values())
    assert [name for name, value in result.values.items() if np.isnan(value)] == list(names)


def test_a_sample_is_stated_and_ignores_row_order_and_spelling():
    meanings, order = GRID + 7, np.random.default_rng(0).permutation(216)
    first = measure_language(language(meanings, GRID), exact_limit=80)
    second = measure_language(language(meanings.astype(str)[order], GRID[order]), exact_limit=80)
    assert (first.items, first.topsim_items) == (216, 80)
    assert topsims(first) == topsims(second)
    assert 0 < abs(first.values["topsim"] - 0.960629) < 0.02


def test_continuous_attributes_and_long_messages_get_a_smaller_sample(monkeypatch):
    monkeypatch.setattr(topsim, "MAX_CELLS", 200)
    monkeypatch.setattr(language_measures, "CONTINUOUS_LIMIT", 20)
    rng = np.random.default_rng(0)
    continuous = language(rng.random((216, 1)), GRID)
    assert measure_language(continuous, numeric=["a"]).topsim_items == 20
    long = language(GRID[:30], rng.integers(4, size=(30, 256)))
    assert measure_language(long, exact_limit=40).topsim_items == 20


def test_mantel_agrees_with_every_permutation_enumerated():
    meanings = np.array(list(product(range(2), range(3))))
    messages = ["ax", "ay", "bzz", "bx", "cy", "az"]
    pairs = list(combinations(range(6), 2))
    x = [differing(meanings[i], meanings[j]) for i, j in pairs]
    y = np.array(
        [[editdistance.eval(m[i], m[j]) for i, j in pairs] for m in permutations(messages)]
    )
    null = np.corrcoef(x, y)[0, 1:]
    ranked = np.corrcoef(stats.rankdata(x), stats.rankdata(y, axis=1))[0, 1:]
    values = measure_language(language(meanings, messages), permutations=5000).values
    assert values["mantel_p"] == pytest.approx((null >= null[0] - 1e-9).mean(), abs=0.015)
    assert values["mantel_z"] == pytest.approx((null[0] - null.mean()) / null.std(), abs=0.06)
    assert values["mantel_p_spearman"] == pytest.approx(
        (ranked >= ranked[0] - 1e-9).mean(), abs=0.015
    )


def test_mantel_depends_on_its_seed_and_not_on_row_order():
    meanings, messages = random_rows(1)

    def z(step, seed):
        rows = language(meanings[::step], messages[::step])
        return measure_language(rows, permutations=50, seed=seed).values["mantel_z"]

    assert z(1, 0) == z(-1, 0) != z(1, 1)
    assert measure_language(language(GRID, GRID), permutations=9).values["mantel_p"] == 0.1


@pytest.mark.parametrize("limit", [20, 500])
def test_mantel_does_not_depend_on_the_order_of_the_columns(monkeypatch, limit):
    monkeypatch.setattr(language_measures, "MANTEL_LIMIT", limit)
    first = language(*random_rows(2))
    second = replace(first, meanings=first.meanings[["c", "a", "b"]])
    ours, theirs = (measure_language(each, permutations=50).values for each in (first, second))
    assert ours == pytest.approx(theirs, abs=1e-11)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"numeric": ["z"]}, "not an attribute"),
        ({"circular": {"a": 0}}, "above 0"),
        ({"numeric": ["a"], "circular": {"a": 6}}, "both"),
        ({"distance": "edits"}, "Did you mean edit"),
        ({"exact_limit": 0}, "at least 3"),
        ({"repeats": "all"}, "'once' or 'keep'"),
        ({"permutations": -1}, "Permutations"),
    ],
)
def test_a_bad_option_is_refused(options, text):
    with pytest.raises(GamebiasError, match=text):
        measure_language(language(GRID, GRID), **options)
