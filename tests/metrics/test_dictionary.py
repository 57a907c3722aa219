"""The dictionary finds the words that were put into a language, and none by chance."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import gamebias
from benchmarks import dictionary as simulated
from benchmarks.dictionary import grid
from gamebias import GamebiasError, Language
from gamebias.metrics import measure_language
from gamebias.metrics.lexicon import items
from gamebias.metrics.lexicon.chance import Overlaps
from gamebias.metrics.lexicon.dictionary import Dictionary
from gamebias.metrics.lexicon.words import npmi

SQUARE, CUBE = grid((6, 6)), grid((5, 5, 5))
REGULAR = ["abcdef"[a] + "uvwxyz"[b] for a, b in SQUARE]


def entries(table):
    positions = [None if pd.isna(at) else at for at in table["position"]]
    return list(zip(table["form"], positions, table["value"], strict=True))


def test_csar_s_worked_examples():
    a = gamebias.dictionary(grid((2, 2)), [[0, 2], [0, 3], [1, 2], [1, 3]], alpha=1)
    assert entries(a) == [("0", 1, "0"), ("1", 1, "1"), ("2", 2, "0"), ("3", 2, "1")]
    assert a["attribute"].tolist() == ["attribute_1"] * 2 + ["attribute_2"] * 2
    b = gamebias.dictionary(grid((2, 2)), [[0, 2], [0, 3], [1, 3], [1, 2]], alpha=1)
    assert entries(b) == [("0", 1, "0"), ("1", 1, "1")]


def test_npmi_s_worked_examples():
    found = [npmi(*counts, 4) for counts in [(2, 2, 2), (1, 2, 2), (2, 3, 2), (1, 3, 2), (0, 1, 2)]]
    assert found == pytest.approx([1, 0, 0.4150, -0.2925, -1], abs=5e-5)


def test_the_test_is_fisher_s():
    for both, form, sense in [(5, 7, 9), (2, 2, 30), (20, 35, 21)]:
        table = [[both, form - both], [sense - both, 40 - form - sense + both]]
        p = fisher_exact(table, alternative="greater").pvalue
        assert np.exp(Overlaps(40).log_p(both, form, sense)) == pytest.approx(p)


def test_p_bounds_the_share_of_all_pairings_that_get_a_word():
    messages, meanings = ["ax", "ay", "az", "bx", "by", "cz"], [0, 0, 0, 1, 1, 2]
    least = []
    for order in sorted(set(permutations(meanings))):
        language = Language.from_messages(pd.DataFrame({"v": order}), messages)
        words = Dictionary.of(language, alpha=1, repeats="keep").words
        least.append(min((word.p for word in words), default=1))
    assert min(least) == pytest.approx(1 / 20)  # three items of six
    assert all(np.mean(np.array(least) <= p) <= p + 1e-9 for p in least)


@pytest.mark.parametrize("kind", simulated.KINDS)
def test_few_random_languages_get_a_word(kind):
    rng = np.random.default_rng(0)
    made = [Dictionary.of(kind(grid((6, 6)), 4, 3, rng)) for _ in range(60)]
    assert sum(bool(each.words) for each in made) <= 7  # 8 or more has a chance of 1% at 5%


def test_copies_would_give_words_if_they_counted():
    language = simulated.copied(SQUARE, 4, 3, np.random.default_rng(0))
    assert Dictionary.of(language, repeats="keep").words


def test_words_of_unequal_length_are_listed_once_each():
    shapes, colours = ["k", "mop", "tiru", "sa", "veng", "hl"], ["b", "cd", "fjq", "w", "xy", "z"]
    table = gamebias.dictionary(SQUARE, [shapes[a] + colours[b] for a, b in SQUARE])
    expected = [(form, 1, str(i)) for i, form in enumerate(shapes)]
    assert entries(table) == expected + [(form, None, str(i)) for i, form in enumerate(colours)]
    assert (table["npmi"] == 1).all() and (table["items"] == 6).all()


def test_what_is_left_of_a_misspelt_word_is_not_listed():
    """No letter of "kar" belongs to it alone, so the whole word is found before its parts."""
    meanings, words = grid((8, 100)), ["kar", "kas", "kor", "kos", "mar", "mas", "mor", "mos"]
    messages = [words[a] if b >= 20 else words[a][:2] for a, b in meanings]
    table = gamebias.dictionary(meanings, messages)
    assert "kar" in set(table["form"]) and "ka" not in set(table["form"])


def test_synonyms_and_a_word_for_a_pair_of_values():
    rng, messages = np.random.default_rng(0), []
    for a, b, c in CUBE:
        first = rng.choice(["a", "A"]) if a == 0 else "abcde"[a]
        messages.append(("QQ" if (a, b) == (4, 4) else first + "fghij"[b]) + "klmno"[c])
    table = gamebias.dictionary(CUBE, messages, message_spellings="keep")
    assert sorted(table["form"]) == sorted([*"Aabcdefghijklmno", "QQ"])
    assert table.iloc[-1, :4].tolist() == ["QQ", 1, "attribute_1 & attribute_2", "4 & 4"]


def test_a_symbol_that_every_message_has_is_no_part_of_a_word():
    table = gamebias.dictionary(SQUARE, [f"{word[0]}-{word[1]}" for word in REGULAR])
    assert "".join(table["form"]) == "abcdefuvwxyz"


@pytest.mark.parametrize("shuffled", [False, True])
def test_random_words_are_recovered(shuffled):
    language, true = simulated.planted((6, 6, 6), 26, (2, 4), shuffled, np.random.default_rng(0))
    assert {(w.form, w.attributes, w.values) for w in Dictionary.of(language).words} == true


def test_accuracy_is_of_items_that_the_dictionary_was_not_made_from():
    held_out = SQUARE[:, 0] == SQUARE[:, 1]
    messages = [word[0] + "q" if out else word for word, out in zip(REGULAR, held_out, strict=True)]
    language = Language.from_messages(pd.DataFrame(SQUARE), messages, held_out)
    table = gamebias.dictionary(language)
    assert len(table) == 12 and (table["items"] == 5).all()
    assert table.attrs["dictionary_accuracy"] == 0.5
    found = measure_language(language, measures=["dictionary_accuracy"])
    assert found.values["dictionary_accuracy"] == 0.5
    assert Dictionary.of(language).parse(np.array([0])).values.tolist() == [[0, -1]]


def test_without_a_split_each_part_is_held_out_in_turn():
    regular = ["abcde"[a] + "fghij"[b] + "klmno"[c] for a, b, c in CUBE]
    assert gamebias.dictionary(CUBE, regular).attrs["dictionary_accuracy"] == 1
    shuffled = np.random.default_rng(0).permutation(regular)
    assert gamebias.dictionary(CUBE, shuffled, alpha=1).attrs["dictionary_accuracy"] < 0.3


def test_a_perfect_language_that_is_too_small_does_not_score_0():
    table = gamebias.dictionary(grid((3, 3)), grid((3, 3)))
    assert table.empty and np.isnan(table.attrs["dictionary_accuracy"])
    assert "too few items" in table.attrs["notes"][-1]


def test_the_order_of_the_rows_changes_nothing():
    rng = np.random.default_rng(0)
    meanings = np.tile(CUBE, (2, 1))
    messages, order = simulated.misspelt(meanings, 5, 0.3, rng), rng.permutation(len(meanings))
    ours, theirs = (gamebias.dictionary(meanings[o], messages[o]) for o in (np.sort(order), order))
    assert ours.equals(theirs) and ours.attrs == theirs.attrs


def test_quantities_are_binned_and_names_left_out():
    table = pd.DataFrame({"size": np.arange(40) / 4, "name": [f"n{i}" for i in range(40)]})
    language = Language.from_messages(table, ["abcd"[i // 10] for i in range(40)])
    found = gamebias.dictionary(replace(language, numeric=("size",)))
    assert found["value"].tolist() == ["[0, 2.5)", "[2.5, 5)", "[5, 7.5)", "[7.5, 9.75]"]
    assert "size is a quantity, binned" in found.attrs["notes"][0]
    assert "name is left out" in found.attrs["notes"][1]


def test_past_the_limits_it_samples_or_refuses(monkeypatch):
    monkeypatch.setattr(items, "MAX_SYMBOLS", 300)
    assert "sample of 100 of 125" in gamebias.dictionary(CUBE, CUBE).attrs["notes"][0]
    with pytest.raises(GamebiasError, match="65 attributes, and the limit is 64"):
        gamebias.dictionary(Language.from_messages(pd.DataFrame(np.eye(65)), ["a"] * 65))


@pytest.mark.parametrize("message", ["", "a", "aaa"])
def test_a_language_of_one_message_has_no_words(message):
    table = gamebias.dictionary(Language.from_messages(pd.DataFrame(SQUARE), [message] * 36))
    assert table.empty and table.attrs["dictionary_accuracy"] == 0
