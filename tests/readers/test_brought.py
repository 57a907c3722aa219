"""Files as people bring them give the clean file's result, or the cause."""

import json

import numpy as np
import pandas as pd
import pytest

from gamebias import GamebiasError, measure
from gamebias.cli import main

INPUTS = [[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [2, 1]]
SAID = [[1, 4], [1, 5], [2, 4], [2, 5], [3, 4], [1, 1]]
RECORDS = [{"input": i, "message": m} for i, m in zip(INPUTS, SAID, strict=True)]
ROWS = ["a,b,message", *(f"{a},{b},{x} {y}" for (a, b), (x, y) in zip(INPUTS, SAID, strict=True))]
TEXTS = {
    "comments.csv": "\n".join(
        ["# pilot, second round", *ROWS[:3], "# a break,,", *ROWS[3:], "#end"]
    ),
    "nested.json": json.dumps({"settings": {"runs": [{"lr": 1}]}, "out": {"results": RECORDS}}),
    "columns.json": json.dumps({"input": INPUTS, "Messages": SAID}, indent=2),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
}


@pytest.mark.parametrize("name", [*TEXTS, "arrays.npz"])
def test_it_is_read_as_the_clean_table(tmp_path, name):
    if name in TEXTS:
        (tmp_path / name).write_text(TEXTS[name])
    else:
        np.savez(tmp_path / name, meanings=INPUTS, messages=np.eye(6)[SAID])
    found, clean = measure(tmp_path / name, permutations=0), measure(INPUTS, SAID, permutations=0)
    pd.testing.assert_frame_equal(found, clean)


def test_a_hash_that_can_start_a_row_does(tmp_path):
    (tmp_path / "a.csv").write_text("colour,message\n#f00,a\n#00f,b\nred,c\n")
    (tmp_path / "a.txt").write_text("# a\nb a\n")
    assert [measure(tmp_path / name)["items"].item() for name in ("a.csv", "a.txt")] == [3, 2]


def test_stray_quotes_that_would_join_rows_are_named(tmp_path):
    (tmp_path / "a.tsv").write_text('a\tb\tmessage\n0\t0\t"iko\n0\t1\tmila\n1\t0\ttuk"\n1\t1\ttu\n')
    with pytest.raises(GamebiasError, match="row 2: a quote"):
        measure(tmp_path / "a.tsv")


def test_several_files_get_a_row_each(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("\n".join(ROWS))
    (tmp_path / "b.csv").write_text("\n".join([*ROWS[:5], ROWS[1]]))
    assert main(["measure", "a.csv", "b.csv", "--format", "json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(r["file"], r["distinct_items"]) for r in rows] == [("a.csv", 6), ("b.csv", 4)]
    assert [r["topsim"] for r in rows] == [measure(INPUTS, SAID)["topsim"].item(), 1]
