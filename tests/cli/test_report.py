import html
import json
import math
import shlex
import shutil
from itertools import islice, product

import pandas as pd
import pytest

from gamebias import load_study
from gamebias.cli import main
from gamebias.report.figures import charts
from tests.analysis.simulated import write_condition, write_paper, write_run


@pytest.fixture(autouse=True)
def no_figures(monkeypatch, tmp_path):
    """Drawing takes most of a report's time, and has tests of its own."""
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    monkeypatch.chdir(tmp_path)


def test_it_says_where_the_report_is_and_ends_with_the_verdict(tmp_path, capsys):
    write_paper(tmp_path / "study")
    assert main(["report", "study"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Report: study/report/index.html"
    assert lines[-1].startswith("reconstruction is more expressive than referential (mean ")
    runs, tests = (pd.read_csv(f"study/report/{name}.csv") for name in ("runs", "comparisons"))
    assert list(runs)[:5] == ["condition", "game", "seed", "topsim", "topsim_spearman"]
    assert list(tests)[:11] == [
        *("measure", "a", "b", "n", "difference", "ci_low", "ci_high", "test", "p", "p_holm"),
        "verdict",
    ]
    means = runs.groupby("condition")["topsim"].mean()
    difference = means[tests["a"][0]] - means[tests["b"][0]]
    assert tests["difference"][0] == pytest.approx(difference)
    assert f"{difference:+.3f}" in [line for line in lines if line.startswith("topsim")][-1]


def test_one_seed_gives_numbers_and_says_that_no_test_is_possible(tmp_path, capsys):
    write_paper(tmp_path / "study", [0], sd=0)
    assert main(["report", "study"]) == 0
    output = capsys.readouterr().out
    assert "+0.100" in output
    assert "With a single seed, no test is possible" in output
    assert output.splitlines()[-1].startswith("There is no verdict on expressivity: with a single")


def test_one_condition_has_numbers_and_no_verdict(tmp_path, capsys):
    write_run(tmp_path / "study", 0)
    assert main(["report", "study"]) == 0
    assert "Mean topsim is 0.400 for referential (1 seed)." in capsys.readouterr().out
    assert pd.read_csv("study/report/comparisons.csv").empty


def test_many_pairs_are_summed_up(tmp_path, capsys):
    for length in range(1, 9):
        write_run(tmp_path / "study", 0, {"channel.length": length}, topsim=length / 10)
    assert main(["report", "study"]) == 0
    output = capsys.readouterr().out
    assert "from 0.100 for length=1 (1 seed) to 0.800 for length=8" in output
    assert "Here are 20 of 28" in output and output.count("is inconclusive.") == 20


def at_chance(study, conditions):
    for settings in conditions:
        write_condition(study, settings, range(3), means=(0.1, 0.5, 0.861), sd=0.0002)


def test_each_pairs_cautions_stand_beside_its_verdicts_in_the_terminal_and_the_page(
    tmp_path, capsys
):
    at_chance(tmp_path / "study", [{}, {"agent": "gru"}])
    assert main(["report", "study"]) == 0
    beside = capsys.readouterr().out.partition("\na = gru, b = lstm\n")[2]
    page = html.unescape((tmp_path / "study/report/index.html").read_text())
    box = page.partition('<div class="answer">')[2].partition("</div>")[0]
    assert "Expressivity is undecided between gru and lstm." in beside
    cautions = load_study("study").answers[0].cautions
    assert all(caution in beside and caution in box for caution in cautions)
    for words in ("own game", "transfer to referential", "far shorter"):
        assert words in " ".join(cautions)


def test_in_a_list_of_many_pairs_each_verdict_has_its_cautions(tmp_path, capsys):
    at_chance(tmp_path / "study", [{"channel.length": length} for length in range(1, 5)])
    assert main(["report", "study"]) == 0
    verdicts = capsys.readouterr().out.partition("Pair by pair:\n")[2].partition("\n\n")[0]
    assert len(verdicts.splitlines()) == 6
    for line in verdicts.splitlines():
        assert "one that ignores the message; training was far shorter" in line


@pytest.mark.parametrize(
    ("conditions", "answer"), [(2, "is more compositional than"), (4, "mean topsim rises")]
)
def test_without_transfers_there_is_no_definition_4_1(tmp_path, capsys, conditions, answer):
    for length, seed in product(range(conditions), range(8)):
        write_run(tmp_path / "study", seed, {"channel.length": length}, topsim=length / 10)
    assert main(["report", "study"]) == 0
    output = capsys.readouterr().out
    assert answer in output.splitlines()[-1]
    for text in (output, (tmp_path / "study/report/index.html").read_text()):
        assert "Definition 4.1" not in text
        assert "xpressiv" not in text


def test_it_gives_the_own_games_score_and_leaves_out_no_seed(tmp_path, capsys):
    for seed, topsim in enumerate([0.3, 0.5, math.nan]):  # The last language has one message.
        write_run(tmp_path / "study", seed, topsim=topsim, test_score=0.7 + seed / 10)
    assert main(["report", "study"]) == 0
    output = " ".join(capsys.readouterr().out.split())
    assert "referential accuracy 0.980 0.800 ± 0.100 0.500" in output
    assert "referential 3 0.267 ± 0.252" in output


def test_long_names_stay_whole_above_their_numbers(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    names = [f"a-condition-with-a-very-long-name-that-differs-only-at-the-end-{i}" for i in (1, 2)]
    for name, agent, topsim in zip(names, ("lstm", "gru"), (0.3, 0.4), strict=True):
        means = (topsim, 0.9, 0.9)
        write_condition(tmp_path / "study", {"agent": agent}, range(2), means, 0, condition=name)
    assert main(["report", "study"]) == 0
    output = " ".join(capsys.readouterr().out.split())
    assert f"{names[0]} 2 0.300 ± 0.000" in output
    assert f"{names[1]} 2 0.400 ± 0.000" in output


def test_names_stay_text_in_the_terminal(tmp_path, capsys):
    write_condition(tmp_path / "study", {}, range(2), condition="[/b]:cat:\x1b")
    write_condition(tmp_path / "study", {"agent": "gru"}, range(2), condition="[red]")
    assert main(["report", "study"]) == 0
    output = capsys.readouterr().out
    assert output.count("[/b]:cat:") >= 3
    assert output.count("[red]") >= 3
    assert "\x1b" not in output


def test_the_recorded_command_gives_the_same_report(tmp_path):
    write_paper(tmp_path / "mine", range(5))
    write_paper(tmp_path / "theirs", range(5, 10))
    flags = "--where seed=0,1,2,3,6,7,8,9 --baseline referential --margin topsim=0.2 --level 0.9"
    assert main(["report", "mine", "theirs", "--out", "first", *flags.split()]) == 0
    topsim = pd.read_csv("first/comparisons.csv").iloc[0]
    assert list(topsim[["b", "n", "verdict"]]) == ["referential", 8, "equivalent"]
    command = json.loads((tmp_path / "first/report.json").read_bytes())["commands"][-1]
    for study in ("mine", "theirs"):  # as its launches would leave them
        shutil.copytree(study, "outputs/mine", dirs_exist_ok=True)
    assert main([*shlex.split(command)[1:], "--out", "second"]) == 0
    for name in ("index.html", "comparisons.csv"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_only_the_earlier_reports_own_files_are_removed(tmp_path, monkeypatch):
    write_paper(tmp_path / "study", range(2))
    with monkeypatch.context() as patch:
        patch.setattr("gamebias.report.files.charts", lambda study: islice(charts(study), 1))
        assert main(["report", "study", "--out", "out"]) == 0
    assert (tmp_path / "out/figures/answer.pdf").exists()
    for name in ("out/figures/mine.png", "out/notes.txt"):
        (tmp_path / name).write_text("mine")
    manifest = json.loads((tmp_path / "out/report.json").read_bytes())
    manifest["files"] += ["notes.txt", "figures/../figures/mine.png"]
    (tmp_path / "out/report.json").write_text(json.dumps(manifest))
    assert main(["report", "study", "--out", "out", "--where", "game=referential"]) == 0
    assert [path.name for path in (tmp_path / "out/figures").iterdir()] == ["mine.png"]
    assert (tmp_path / "out/notes.txt").exists()
    assert not (tmp_path / "out/tables/claims.tex").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing", "missing is not a folder"),
        (".", "Give one of its studies: study"),
        ("study --where game", "write KEY=VALUE"),
        ("study --where gme=referential", "no run has that setting"),
        ("study --where seed=0,7", "seed=7 matches no run"),
        ("study --where game=reconstruction --where game.candidates=2", "every --where at once"),
        ("study --baseline lstm", "'referential' and 'reconstruction'"),
        ("study --margin 0.05", "write MEASURE=X"),
        ("study --margin topsim=wide", "write MEASURE=X"),
        ("study --margin topsim=-1", "positive"),
        ("study --margin topsim=nan", "positive"),
        ("study --margin accuracy=0.1", "transfer_referential"),
        ("study --level 0.05", "that is 0.99"),
        ("study --level 95", "below 1"),
        ("study --out file", "Could not write"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, capsys, arguments, cause):
    write_paper(tmp_path / "study", [0])
    (tmp_path / "file").touch()
    assert main(["report", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.rglob("report*"))
