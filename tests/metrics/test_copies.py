from dataclasses import replace
from itertools import combinations, permutations, product

import editdistance
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gamebias import references
from gamebias.dataset import Dataset
from gamebias.language import Language
from gamebias.metrics import measure_language, topsim

GRID = np.array(list(product(range(4), range(3), range(2))))


def language(meanings, messages, copies=None):
    made = Language.from_messages(pd.DataFrame(meanings).add_prefix("a"), messages)
    return replace(made, copies=copies)


def zipfian(rng, rows=150):
    shares = 1 / rng.permutation(np.arange(1, len(GRID) + 1))
    return rng.choice(len(GRID), rows, p=shares / shares.sum())


def evened(groups):
    """The rows, repeated until every group has as many as any other."""
    sizes = np.bincount(groups)
    return np.repeat(np.arange(len(groups)), np.lcm.reduce(sizes) // sizes[groups])


def distances(meanings, messages, pairs):
    x = [(meanings[i] != meanings[j]).sum() for i, j in pairs]
    return x, [editdistance.eval(messages[i], messages[j]) for i, j in pairs]


@pytest.mark.parametrize("limit", [10, 10_000])
@pytest.mark.parametrize("seed", range(3))
def test_exact_copies_change_no_measure(seed, limit):
    rng = np.random.default_rng(seed)
    messages = [rng.integers(4, size=rng.integers(1, 5)) for _ in GRID]
    rows = rng.permutation([*range(len(GRID)), *zipfian(rng)])
    options = {"permutations": 20, "exact_limit": limit}
    options["measures"] = ["mutual_information", "topsim_self_pairs"]
    plain = measure_language(language(GRID, messages), **options)
    copied = measure_language(language(GRID[rows], [messages[i] for i in rows]), **options)
    assert copied.values == pytest.approx(plain.values, abs=1e-11)
    assert (copied.items, copied.distinct_items) == (174, 24)
    assert (copied.topsim_items == 174) == (limit > 24)


@pytest.mark.parametrize("block", [7, 500_000])
@pytest.mark.parametrize("meanings_vary", [False, True])
def test_copies_that_differ_share_their_items_weight(monkeypatch, meanings_vary, block):
    monkeypatch.setattr(topsim, "BLOCK_PAIRS", block)
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(8), [1, 2, 3, 6, 1, 2, 3, 1]))
    meanings = GRID[
        rng.integers(24, size=len(groups)) if meanings_vary else 3 * groups + groups % 2
    ]
    messages = [rng.integers(2, size=rng.integers(1, 4)).tolist() for _ in groups]
    ours = language(meanings, messages, groups if meanings_vary else None)
    further = ["mutual_information", "tre"]
    values = measure_language(ours, measures=further).values

    rows = evened(groups)
    pairs = [(i, j) for i, j in combinations(rows, 2) if groups[i] != groups[j]]
    x, y = distances(meanings, messages, pairs)
    even = language(meanings[rows], [messages[i] for i in rows])
    expected = measure_language(even, repeats="keep", measures=further).values
    expected |= {"topsim": stats.pearsonr(x, y)[0], "topsim_spearman": stats.spearmanr(x, y)[0]}
    assert values == pytest.approx(expected, abs=1e-7)


def test_mantel_deals_out_whole_groups_of_copies():
    meanings = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 1]])
    words = [["ax", "ax", "ay"], ["ay"], ["bx", "zz"], ["by"], ["bzy", "cy"]]
    pairs = list(combinations(range(5), 2))
    x = [(meanings[i] != meanings[j]).sum() for i, j in pairs]
    apart = [
        [np.mean([editdistance.eval(*p) for p in product(a, b)]) for a in words] for b in words
    ]
    y = [[apart[order[i]][order[j]] for i, j in pairs] for order in permutations(range(5))]
    null = np.corrcoef(x, y)[0, 1:]
    ours = language(meanings.repeat(list(map(len, words)), axis=0), [w for ws in words for w in ws])
    values = measure_language(ours, permutations=4000).values
    assert values["mantel_p"] == pytest.approx((null >= null[0] - 1e-9).mean(), abs=0.015)
    assert values["mantel_z"] == pytest.approx((null[0] - null.mean()) / null.std(), abs=0.07)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_random_languages_with_zipfian_repeats_have_no_structure(noise):
    """With a true rate of 5%, 99.8% of such samples have 1 to 15 significant languages."""
    rng = np.random.default_rng(0)
    found, kept = [], []
    for i in range(140):
        rows = zipfian(rng, 80)
        messages = rng.integers(6, size=(len(GRID), 3))[rows]
        slips = rng.random(messages.shape) < noise
        made = language(GRID[rows], np.where(slips, rng.integers(6, size=slips.shape), messages))
        found.append(measure_language(made, permutations=39).values)
        if i < 10:
            kept.append(measure_language(made, repeats="keep").values["topsim"])
    table = pd.DataFrame(found)
    assert abs(table["topsim"].mean()) < 0.02
    assert 1 <= (table["mantel_p"] <= 0.05).sum() <= 15
    assert np.mean(kept) > 0.2


def test_a_sample_keeps_every_item_when_the_copies_are_too_many():
    rng = np.random.default_rng(0)
    rows = rng.permutation([*range(24), *zipfian(rng, 600)])
    messages = np.column_stack([GRID[rows] + [0, 4, 7], rng.integers(9, 99, size=len(rows))])
    whole, part, turned = (
        measure_language(language(GRID[rows][::step], messages[::step]), exact_limit=limit)
        for step, limit in ((1, 10_000), (1, 60), (-1, 60))
    )
    assert (whole.topsim_items, 24 <= part.topsim_items <= 60) == (624, True)
    assert part.values["topsim"] == pytest.approx(whole.values["topsim"], abs=0.01)
    assert part.values == pytest.approx(turned.values, abs=1e-11)


def test_copies_are_equal_inputs_and_not_photographs_of_one_class():
    labels = pd.DataFrame({"class": list("aabbcca")})
    photographs = np.array([[0.0], [1], [2], [3], [4], [5], [-0.0]])
    dataset = Dataset.from_meanings(labels, photographs)
    assert dataset.input_ids.tolist() == [0, 1, 2, 3, 4, 5, 0]
    assert Dataset.from_meanings(labels).input_ids.tolist() == [0, 0, 1, 1, 2, 2, 0]
    named = references.compositional(dataset, np.random.default_rng(0))
    assert (measure_language(named).distinct_items, measure_language(named).values["topsim"]) == (
        6,
        1,
    )
    assert "same distance" in measure_language(replace(named, copies=None)).undefined["topsim"]


def test_one_input_with_several_meanings_has_no_pairs():
    result = measure_language(language(GRID, GRID, np.zeros(24, int)), permutations=9)
    assert result.undefined["mantel_p"] == "all the items are copies of one"


def test_a_corpus_without_meanings_counts_every_message():
    values = measure_language(language(GRID[:4, :0], ["a", "a", "a", "bb"])).values
    assert values["message_entropy"] == pytest.approx(stats.entropy([3, 1], base=2))
    assert values["mean_length"] == 1.25
