"""Each sentence of the Methods names what it holds for, and nothing else."""

import random
import re

from gamebias.report.methods.holders import attributed


def test_a_sentence_of_all_names_none_and_a_treatment_stays_in_its_place():
    control = ["They met.", "Nobody left.", "They played."]
    treated = ["They met.", "LSTMs left.", "Others came.", "They played."]
    assert attributed({"control": [control], "a treatment": [treated], "another": [treated]}) == [
        "They met.",
        "In control, nobody left.",
        "In a treatment and another, LSTMs left.",
        "In these conditions, others came.",
        "They played.",
    ]


def test_one_number_is_given_for_each_condition_and_two_are_never_crossed():
    said = {"a": "It had 2 of 1,000.", "b": "It had 8 of 1,000.", "c": "It had 2 of 1,000."}
    assert attributed({name: [[text]] for name, text in said.items()}) == [
        "It had 2 (in a and c) or 8 (in b) of 1,000."
    ]
    assert attributed({"a": [["It had 2 of 3."]], "b": [["It had 4 of 5."]]}) == [
        "In a, it had 2 of 3.",
        "In b, it had 4 of 5.",
    ]


def test_runs_that_differ_give_a_span_or_are_counted():
    runs = [["It had 1,200 items."], ["It had 900 items.", "It was empty."], ["It had 950 items."]]
    assert attributed({"a": runs}) == [
        "It had 900 to 1,200 items.",
        "In 1 of the 3 runs of a, it was empty.",
    ]


def test_a_reader_can_always_tell_which_conditions_are_meant():
    rng = random.Random(0)
    names = [f"{a}-{b}-{c}" for a in ("big", "bigger") for b in ("gru", "lstm") for c in "wxyz"]
    chosen = [rng.sample(names, rng.randrange(1, 16)) for _ in range(50)]
    chosen += [[n for n in names if word in n.split("-")] for word in ("big", "bigger", "gru")]
    for some in chosen:
        (sentence,) = attributed({name: [["Yes."] if name in some else []] for name in names})
        if word := re.search("with “(.*)” in their names", sentence):
            assert {name for name in names if word[1] in name} == set(some)
        else:
            assert set(re.findall(r"\w+-\w+-\w", sentence)) == set(some)
    assert sentence == "In the conditions with “gru” in their names, yes."
