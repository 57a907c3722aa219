import errno
import os
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebias import files
from gamebias.errors import GamebiasError
from gamebias.files import atomic, csv_text, read_text_csv, write_text


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=x": ["=1+1", "@SUM(A1)", "-2+3", "-2.5", "plain"], "n": [-1] * 5})
    rows = ["'=x,n", "'=1+1,-1", "'@SUM(A1),-1", "'-2+3,-1", "-2.5,-1", "plain,-1"]
    assert csv_text(table).splitlines() == rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("'=+-@1. ,\"\n\raNA", max_size=4), min_size=1, max_size=4))
def test_any_text_comes_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_text(path, csv_text(pd.DataFrame({"a": cells, "b": cells})))
    assert read_text_csv(path)["a"].tolist() == cells


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(GamebiasError, match=r"kept\.txt: No space left"), atomic(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept.txt", "old")]


@pytest.mark.parametrize("refusals", [3, 1000])
def test_on_windows_a_write_waits_for_a_reader_but_not_for_ever(tmp_path, monkeypatch, refusals):
    path, pauses, replace = tmp_path / "run.json", [], os.replace
    path.write_text("old")

    def replace_unless_open(source, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr(os, "replace", replace_unless_open)
    if refusals == 3:
        files.write_text(path, "new")
    else:
        with pytest.raises(GamebiasError, match=r"run\.json: it is open in another program"):
            files.write_text(path, "new")
    assert [p.read_text() for p in tmp_path.iterdir()] == ["new" if refusals == 3 else "old"]
    assert sum(pauses) < 10
