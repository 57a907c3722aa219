"""The list of measures, and how a user's own joins it."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gamebias import Language, measure
from gamebias.errors import GamebiasError
from gamebias.measures import BUILTIN, Measure, Undefined, resolve
from gamebias.metrics import MEASURES, measure_language

MANUAL = (Path(__file__).parents[1] / "docs/reference/measure.md").read_text("utf-8")
MEANINGS = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]})
OF_LANGUAGES = [name for name, measure in BUILTIN.items() if measure.takes == "language"]
LANGUAGE = Language.from_messages(MEANINGS, ["a", "ab", "c", "cbb"])


def longest(language):
    return language.lengths.max()


def length(language):
    return {"": language.lengths.sum(), "least": language.lengths.min()}


def refuses(language):
    raise Undefined("it is shy")


DECLARED = Measure("extent", length, label="Extent", direction="lower", margin=0.5)


def test_further_columns_follow_in_the_order_given_and_are_described_as_plain_data():
    result = measure_language(LANGUAGE, measures=[DECLARED, "topsim", "tre", longest, "tre"])
    assert list(result.values) == [*MEASURES, "extent", "extent_least", "tre", "longest"]
    assert [result.values[name] for name in ("extent", "extent_least", "longest")] == [7, 1, 3]
    assert json.loads(json.dumps(result.columns)) == {
        "extent": {"label": "Extent", "direction": "lower", "margin": 0.5},
        "extent_least": {"label": "Extent, least", "direction": "lower", "margin": 0.5},
        "tre": {"label": "tree reconstruction error", "direction": "lower", "margin": None},
        "longest": {"label": "longest", "direction": None, "margin": None},
    }


def test_a_target_or_a_pickle_gives_the_same_measure_in_another_process():
    found = resolve(["tre", longest, DECLARED, f"{__name__}:length"])
    targets = [each.target for each in found]
    assert targets == ["tre", f"{__name__}.longest", f"{__name__}.DECLARED", f"{__name__}:length"]
    for again in (resolve(targets), resolve(pickle.loads(pickle.dumps(found)))):
        assert (again, [each.target for each in again]) == (found, targets)


def test_what_cannot_be_imported_has_no_target():
    (declared,), (builtin,) = resolve(DECLARED), resolve("tre")
    changed = [replace(declared, margin=1), replace(builtin, margin=1), Measure("one", lambda _: 1)]
    assert [each.target for each in resolve(changed)] == [None] * 3


@pytest.mark.parametrize("name", OF_LANGUAGES)
def test_every_declaration_has_a_function_and_is_in_the_manual(name):
    language = replace(LANGUAGE, frequencies=np.array([4, 3, 2, 1]))
    value = measure_language(language, measures=OF_LANGUAGES).values[name]
    np.testing.assert_equal(BUILTIN[name].function(language), value)
    assert f"`{name}`" in MANUAL


def test_the_manuals_example_gives_the_columns_that_it_promises():
    names = {}
    exec(re.search(r"```python\n(from gamebias.measures.*?)```", MANUAL, re.S)[1], names)
    found = measure(LANGUAGE, measures=[names["longest"], names["SYMBOLS"]]).iloc[0]
    assert found[["longest", "symbols_used", "symbols_first"]].tolist() == [3, 3, 2]


def test_an_undefined_measure_keeps_its_column_and_says_why():
    found = measure(LANGUAGE, measures=[refuses, Measure("huge", lambda _: np.inf)]).iloc[0]
    assert found[["refuses", "huge"]].isna().all()
    assert found["undefined"] == "refuses: it is shy; huge: its function gave no finite number"


def test_a_measure_cannot_change_the_language():
    def vandal(language):
        language.messages[:] = 0
        language.meanings["x"] = 0
        return 0

    before = LANGUAGE.to_frame()
    measure_language(LANGUAGE, measures=[vandal])
    assert LANGUAGE.to_frame().equals(before)


@pytest.mark.parametrize(
    ("entries", "text"),
    [
        (["abreviation"], "Did you mean abbreviation"),
        (["absent_module.f"], "Cannot import the measure absent_module.f"),
        ([f"{__name__}.MEASURES"], "neither a function nor a Measure"),
        ([lambda _: 1], "cannot be called '<lambda>'"),
        ([Measure("topsim", longest)], "kept for a built-in column"),
        ([Measure("tre", longest)], "kept for a built-in column"),
        ([Measure("test_score", longest)], "kept for a built-in column"),
        ([Measure("mean", lambda _: {"length": 1})], "cannot be called mean_length"),
        ([longest, Measure("longest", length)], "Two measures are called longest"),
        ([length, Measure("length_least", longest)], "Two measures give the column length_least"),
        ([Measure("word", lambda _: "3")], "word returned a str"),
        ([Measure("many", lambda each: {"of": each.lengths})], "many_of returned a ndarray"),
        ([Measure("broken", lambda _: 1 / 0)], "test_measure_list.py, line"),
    ],
)
def test_a_faulty_measure_is_named(entries, text):
    with pytest.raises(GamebiasError, match=re.escape(text)):
        measure_language(LANGUAGE, measures=entries)


@pytest.mark.parametrize("setting", [{"direction": "up"}, {"margin": 0}, {"margin": "1"}])
def test_a_faulty_declaration_is_refused(setting):
    with pytest.raises(GamebiasError, match=next(iter(setting))):
        Measure("mine", longest, **setting)
