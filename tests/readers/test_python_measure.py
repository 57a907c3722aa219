from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.readers.measuring import measure

GRID = np.array(list(product(range(6), repeat=3)))
FRAME = pd.DataFrame(GRID)
WORDS = ["".join("abcdef"[i] for i in row) for row in GRID]


@pytest.mark.parametrize(
    "arguments",
    [
        (GRID, GRID),
        (GRID.tolist(), WORDS),
        (np.eye(6)[GRID].reshape(216, 18), np.eye(6)[GRID]),
        (torch.tensor(GRID), torch.eye(6)[GRID].requires_grad_()),
        (FRAME, pd.Series(GRID.tolist())),
        (FRAME.assign(Message=WORDS),),
        (FRAME.assign(message=list(GRID)).set_axis([0] * 216),),
        (Language.from_messages(FRAME, WORDS),),
    ],
)
def test_arrays_tensors_and_frames_agree(arguments):
    row = measure(*arguments, permutations=0).iloc[0]
    assert row["topsim"] == pytest.approx(0.9606, abs=5e-5)
    assert (row["posdis"], row["distinct_messages"], row["mean_length"]) == (1, 216, 3)


def test_messages_alone_of_any_length():
    row = measure(messages=[[12, 0, 4], [12], [], [12]], eos=0).iloc[0]
    assert (row["distinct_messages"], row["mean_length"]) == (2, 0.75)
    assert "no meanings" in row["undefined"]


def test_groups_get_a_row_each():
    table = pd.concat([FRAME.assign(run="a", word=WORDS), FRAME.assign(run="b", word="x")])
    results = measure(table, message="word", by="run", distance="hamming", permutations=0)
    assert results["run"].tolist() == ["a", "b"]
    np.testing.assert_equal(results["topsim"].tolist(), [1, np.nan])


@pytest.mark.parametrize(
    ("arguments", "options", "text"),
    [
        ((GRID, GRID[:5]), {}, "216 meanings but 5 messages"),
        ((GRID,), {}, "no messages"),
        (([], []), {}, "no rows|same number"),
        (([[1, 2], [1]], ["a", "b"]), {}, "same number of attributes"),
        ((GRID, GRID), {"mesage": "a"}, "Did you mean message"),
        ((GRID, GRID), {"symbols": "letters"}, "symbols=letters"),
        ((pd.DataFrame({"message": ["a", np.nan]}),), {}, "row 1: .*empty='skip'"),
    ],
)
def test_bad_arguments_are_refused(arguments, options, text):
    with pytest.raises(GamebiasError, match=text):
        measure(*arguments, **options)
