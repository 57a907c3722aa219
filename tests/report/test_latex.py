import re
import shutil
import subprocess

import pandas as pd
import pytest

from gamebias import load_study
from gamebias.report import latex
from gamebias.report.tables import tables
from tests.analysis.simulated import write_condition

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for i, game in enumerate(("referential", "reconstruction")):
        for agent in ("lstm", "gru"):
            settings, name = {"game": game, "agent": agent}, f"{game}-annealed-{agent}"
            write_condition(folder, settings, range(3), (0.3 + i / 10, 0.9, 0.9), condition=name)
    names = "referential-annealed-lstm", "reconstruction-annealed-lstm"
    study = load_study(folder, claims=[f"{names[0]} is lower than {names[1]} on topsim"])
    return tables(study)


def written(table):
    return latex.tabular(table.text, table.numeric, table.caption, table.minor)


def compiled(folder, body, size):
    preamble = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize(
    "name, columns",
    [
        ("comparisons", ["a − b", "95% interval", "verdict"]),
        ("claims", ["difference", "95% interval", "result"]),
        ("effects", ["difference", "95% interval", "verdict"]),
    ],
)
def test_a_difference_its_interval_and_its_verdict_share_a_row(found, name, columns):
    text = re.sub(r"\\ragged(left|right) | \\tabularnewline| \\\\", "", written(found[name]))
    rows = [set(line.split(" & ")) for line in text.splitlines()]
    assert text.count(r"\begin{tabular}") == 1
    for cells in found[name].text[columns].to_numpy():
        assert any(set(map(latex.escape, cells)) <= row for row in rows)


def test_rows_that_are_grouped_by_their_measure_keep_their_own_numbers():
    measures = [f"transfer to the referential game with {n} candidates" for n in (2, 8, 32)]
    rows = [
        (f"a{i}", f"b{i}", m, str(10 * i + j)) for i in range(4) for j, m in enumerate(measures)
    ]
    table = pd.DataFrame(rows, columns=["a", "b", "measure", "n"]).assign(x="[0.000, 0.000]")
    text = latex.tabular(table.assign(y=table["x"], z=table["x"]), [False] * 3 + [True] * 4, "")
    groups = text.split("measure: ")[1:]
    assert len(groups) == 3
    for j, group in enumerate(groups):
        assert group.startswith(measures[j])
        assert re.findall(r"b(\d) & \S+ (\d+) ", group) == [
            (str(i), str(10 * i + j)) for i in range(4)
        ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", [10, 12])
def test_the_verdicts_fit_a_float_and_a_long_table_breaks_between_pages(found, tmp_path, size):
    floats = [
        rf"\begin{{table}}\caption{{A caption}}{written(found[name])}\end{{table}}\clearpage"
        for name in ("claims", "comparisons", "effects")
    ]
    long = pd.concat([found["comparisons"].text] * 8)
    flowing = latex.tabular(long, found["comparisons"].numeric, "", found["comparisons"].minor)
    assert "longer than a page" in flowing
    log = compiled(tmp_path, "\n".join([*floats, flowing]), size)
    assert "Overfull" not in log and "too large" not in log, log
