"""A run's language.csv tells its frequencies and its copies, in its folder or anywhere else."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamebias import Language, measure, train
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.metrics import measure_language
from gamebias.store.language_text import language_text
from gamebias.store.older_formats.languages import language_text_2
from tests.studies import tiny_config

pytestmark = pytest.mark.filterwarnings("error::gamebias.errors.GamebiasWarning")

MEANINGS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})


def language_of(messages, meanings=MEANINGS, **more):
    held_out = np.arange(len(meanings)) == 0
    return replace(Language.from_messages(meanings, messages, held_out), **more)


def assert_reads_back(path, language):
    path.write_text(language_text(language))
    expected = measure_language(language).values
    found = measure(path, permutations=0).iloc[0]
    assert found[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "messages",
    [
        [[3, 0, 0], [3, 1, 0], [2, 0, 0], [2, 1, 1]],
        [[12], [31], [21], [13]],
        [["ka"], ["ki"], ["ko", "<eos>"], ["ku"]],
    ],
)
def test_messages_that_look_padded_or_cut_otherwise_need_no_flag(tmp_path, messages):
    assert_reads_back(tmp_path / "copy.csv", language_of(messages))


def test_a_symbolic_runs_file_that_looks_padded_is_known_by_its_columns(tmp_path):
    messages = [[3, 0, 0], [3, 1, 0], [2, 0, 0], [2, 1, 1]]
    language = language_of(messages, MEANINGS.set_axis(["attribute_1", "attribute_2"], axis=1))
    (path := tmp_path / "copy.csv").write_text(language_text(language))
    assert path.read_text() == language_text_2(language)
    with pytest.warns(GamebiasWarning, match="ordinary symbol"):
        assert measure(path)["mean_length"].item() == 3
    path.write_text(language_text_2(language_of(messages)))
    with pytest.raises(GamebiasError, match="looks like an end symbol"):
        measure(path)


def test_random_languages_read_back_with_their_copies_and_frequencies(tmp_path):
    rng = np.random.default_rng(0)
    for case in range(16):
        copies = rng.permutation(np.r_[np.arange(12), rng.integers(12, size=case % 3 * 4)])
        classes = np.arange(12) % (12 if case % 2 else 6)
        names = ["frequency", "copy_of"] if case % 5 == 0 else ["a", "b"]
        meanings = pd.DataFrame(np.c_[classes % 2, classes // 2][copies], columns=names)
        messages = -np.sort(-rng.integers(3, size=(12, 3)))[copies]
        frequencies = rng.random(len(copies)) if case % 4 else None
        language = language_of(messages, meanings, copies=copies, frequencies=frequencies)
        assert_reads_back(tmp_path / "copy.csv", language)


def test_a_table_without_repeats_or_doubts_has_no_further_columns():
    text = language_text(language_of([[0, 1], [1, 0], [0, 0], [1, 1]]))
    assert text.startswith("a,b,split,message\n")


def test_a_frequency_column_elsewhere_is_not_guessed_at():
    table = MEANINGS.assign(frequency=[4, 2, 1, 1], message=["k", "ka", "kaa", "kii"])
    with pytest.raises(GamebiasError, match="may or may not be an attribute"):
        measure(table)
    assert measure(table, frequency="frequency")["weighted_length"].item() == 14 / 8
    assert "weighted_length" not in measure(table, meaning=["a", "b", "frequency"])
    moved = table[["a", "b", "message", "frequency"]]
    assert measure(moved)["weighted_entropy"].item() == 1.75
    assert "weighted_length" not in measure(moved, ignore="frequency")
    assert "weighted_length" not in measure(moved.assign(frequency=["low", "low", "high", "high"]))


def test_where_only_some_rows_of_a_meaning_are_copies_the_file_gives_the_runs_number(tmp_path):
    rng = np.random.default_rng(0)
    rows = np.r_[np.arange(24), 0, 0, 1, 7]
    table = pd.DataFrame(rng.normal(size=(24, 3)).round(3)[rows], columns=list("uvw"))
    table.assign(label=np.array(list("xyz"))[rows % 3]).to_csv(tmp_path / "v.csv", index=False)
    words = ["dataset=features", f"dataset.path={tmp_path / 'v.csv'}", "dataset.attributes=label"]
    run = train(tiny_config(tmp_path, *words, "train.epochs=1", "transfer.epochs=0"))
    path, last = run.path / "language.csv", run.curve().iloc[-1]
    for each in (path, shutil.copy(path, tmp_path / "copy.csv")):
        found = measure(each, permutations=0).iloc[0]
        assert found["distinct_items"] == 24
        assert found["message_entropy"] == pytest.approx(last["message_entropy"])

    language = run.language()
    path.write_text(language_text_2(language_of([[1], [2]] * 14, language.meanings)))
    for each in (path, shutil.copy(path, tmp_path / "copy.csv")):
        with pytest.raises(GamebiasError, match="does not say which"):
            measure(each)
        assert measure(each, repeats="keep", permutations=0)["items"].item() == 28
