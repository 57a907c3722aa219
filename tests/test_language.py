import numpy as np
import pandas as pd
import pytest

from gamebias import GamebiasError, Language

MEANINGS = pd.DataFrame({"x": [0, 1]})
NUMBERS = np.array([[10, 2], [2, 0]])


@pytest.mark.parametrize(
    "messages",
    [NUMBERS, NUMBERS.tolist(), NUMBERS * 1.0, list(map(list, NUMBERS)), NUMBERS.astype(str)],
)
def test_whole_numbers_are_symbols(messages):
    language = Language.from_messages(MEANINGS, messages)
    assert language.symbols == ("0", "2", "10")
    assert language.to_frame()["message"].tolist() == ["10 2", "2 0"]
    assert (Language.from_messages(MEANINGS, messages, symbols=range(11)).messages == NUMBERS).all()


@pytest.mark.parametrize(
    ("messages", "symbols", "text"),
    [
        ([1, 2], None, r"write \[1\], not 1"),
        ([[0.5], [1]], None, "text or a whole number, not 0.5"),
        ([[1], [2]], [1], "holds '2'"),
        ([[1]], None, "2 meanings but 1 messages"),
    ],
)
def test_unusable_messages_are_refused(messages, symbols, text):
    with pytest.raises(GamebiasError, match=text):
        Language.from_messages(MEANINGS, messages, symbols=symbols)
