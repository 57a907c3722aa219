import numpy as np
import pandas as pd
import pytest

from gamebias.dataset import Dataset
from gamebias.datasets.symbolic import symbolic
from gamebias.metrics import measure_language
from gamebias.references import compositional, constant, holistic

DATASET = symbolic().split(np.arange(216) < 43)


def made(reference, dataset=DATASET, seed=0):
    return reference(dataset, np.random.default_rng(seed))


@pytest.mark.parametrize("reference", [compositional, holistic, constant])
def test_a_reference_keeps_the_meanings_the_split_and_one_channel(reference):
    language = made(reference)
    assert language.meanings.equals(DATASET.meanings)
    assert language.held_out.sum() == 43
    assert (language.messages.shape, len(language.symbols)) == ((216, 3), 18)


def test_the_references_span_the_scale():
    best, random, mute = (
        measure_language(made(r)).values for r in (compositional, holistic, constant)
    )
    assert (best["topsim"], best["posdis"], best["bosdis"]) == (1, 1, 1)
    assert abs(random["topsim"]) < 0.03
    assert [v["distinct_messages"] for v in (best, random, mute)] == [216, 216, 1]


def test_holistic_messages_follow_the_meaning_and_the_seed():
    dataset = Dataset.from_meanings(pd.DataFrame({"a": list("abcdefga")}))
    messages = made(holistic, dataset).messages[:, 0]
    assert messages[0] == messages[7]
    assert sorted(messages[:7]) == list(range(7))
    assert (made(holistic).messages == made(holistic).messages).all()
    assert (made(holistic).messages != made(holistic, seed=1).messages).any()
