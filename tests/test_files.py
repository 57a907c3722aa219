import errno

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebias.errors import GamebiasError
from gamebias.files import atomic, csv_text, read_text_csv, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=x": ["=1+1", "@SUM(A1)", "-2+3", "-2.5", "plain"], "n": [-1] * 5})
    rows = ["'=x,n", "'=1+1,-1", "'@SUM(A1),-1", "'-2+3,-1", "-2.5,-1", "plain,-1"]
    assert csv_text(table).splitlines() == rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("'=+-@1. ,\"\n\raNA", max_size=4), min_size=1, max_size=4))
def test_any_text_comes_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_csv(path, pd.DataFrame({"a": cells, "b": cells}))
    assert read_text_csv(path)["a"].tolist() == cells


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(GamebiasError, match=r"kept\.txt: No space left"), atomic(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept.txt", "old")]
