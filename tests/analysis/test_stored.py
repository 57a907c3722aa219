"""Damaged files."""

import math
import shutil

import pandas as pd
import pytest

from gamebias import load_study
from gamebias.cli import main
from gamebias.store import find_runs
from tests.analysis.simulated import without_digests, write_paper


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("language.csv", []),
        ("transfer/referential-*.csv", ["transfer_referential"]),
        ("metrics.csv", ["topsim", "test_score"]),
    ],
)
def test_a_damaged_file_costs_only_its_own_numbers(tmp_path, name, lost):
    measures = ["topsim", "test_score", "transfer_referential", "transfer_reconstruction"]
    expected = load_study(write_paper(tmp_path, range(3))).runs[measures]
    expected.loc[1, lost] = math.nan
    for run in find_runs(tmp_path):
        without_digests(run)
    (path,) = tmp_path.glob(f"referential-*/seed-1/{name}")
    path.write_bytes(path.read_bytes()[:-4])
    study = load_study(tmp_path)
    pd.testing.assert_frame_equal(study.runs[measures], expected)
    assert len(study.specimens) == 2
    ((_, problem, detail),) = study.problems.to_numpy()
    assert (problem, detail.split()[0]) == ("damaged", str(path))
    assert "1 of 6 runs (1 damaged)" in study.cautions[0]


def test_the_terminal_and_the_page_name_every_damaged_file(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    monkeypatch.setattr("gamebias.report.files.MAX_ROWS", 2)
    write_paper(tmp_path, range(3))
    paths = [*tmp_path.glob("*/*/metrics.csv"), *tmp_path.glob("*/seed-0/language.csv")]
    paths += tmp_path.glob("*/seed-1/config.yaml")
    for path in paths:
        path.unlink()
    assert main(["report", str(tmp_path)]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "report/index.html").read_text()):
        assert [path for path in paths if str(path) not in text] == []
        assert "6 of 6 runs (6 damaged)" in text


def test_a_whole_copy_stands_in_for_a_damaged_one(tmp_path):
    mine = write_paper(tmp_path / "mine", range(2))
    theirs = shutil.copytree(mine, tmp_path / "theirs")
    next(mine.glob("*/seed-0/language.csv")).unlink()
    study = load_study(mine, theirs)
    assert study.runs.equals(load_study(theirs).runs)
    assert list(study.problems["problem"]).count("damaged copy") == 1
