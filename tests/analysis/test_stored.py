"""Damaged files, and runs whose measures counted the copies of an item by different rules."""

import math
import shutil

import pandas as pd
import pytest

from gamebias import load_study
from gamebias.cli import main
from gamebias.report.answers import overview
from tests.analysis.simulated import write_condition, write_paper

GRU = {"agent": "gru"}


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


def with_copies(study, settings, rule, seeds, topsim):
    for run in write_condition(study, settings, seeds, (topsim, 0.95, 0.9)):
        record = run.record()
        record.data.copies, record.training.repeats = 40, rule
        run.save_record(record)


def test_measures_of_the_language_are_not_compared_across_rules(tmp_path):
    with_copies(tmp_path, {}, "keep", range(3), 0.8)
    with_copies(tmp_path, GRU, "once", range(3), 0.1)
    study = load_study(tmp_path)
    tests = study.comparisons.set_index("measure")
    assert list(tests.loc["topsim", ["test", "verdict"]]) == ["none", "inconclusive"]
    assert math.isnan(tests.loc["topsim", "difference"])
    assert "posdis" not in tests.index
    assert tests.loc["transfer_referential", "n"] == 3
    assert "One side counted every copy" in study.answers[0].compositionality.evidence
    assert "inflated by copies for lstm:" in study.answers[0].cautions[1]
    assert "Mean topsim" not in " ".join(overview(study))


def test_measures_of_the_language_are_not_pooled_across_rules(tmp_path):
    with_copies(tmp_path, {}, "keep", range(2), 0.8)
    with_copies(tmp_path, {}, "once", range(2, 5), 0.1)
    study = load_study(tmp_path)
    summary = study.summary.set_index("measure")
    assert list(summary.loc[["topsim", "transfer_referential"], "n"]) == [3, 5]
    assert summary.loc["topsim", "mean"] == pytest.approx(0.1, abs=0.01)
    assert study.conditions[0].curves(study.measures["topsim"]).shape[1] == 3
    assert list(study.runs["repeats"]) == ["keep"] * 2 + ["once"] * 3
    assert "leave out 2 of 5 runs of referential" in study.cautions[0]


def test_runs_by_the_old_rule_compare_with_each_other_under_a_caution(tmp_path):
    with_copies(tmp_path, {}, "keep", range(3), 0.8)
    with_copies(tmp_path, GRU, "keep", range(3), 0.7)
    (answer,) = load_study(tmp_path).answers
    assert answer.compositionality.verdict == "lstm is more compositional than gru."
    assert "inflated by copies for gru and lstm" in str(answer)
