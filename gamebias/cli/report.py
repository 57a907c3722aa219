"""`gamebias report`: the statistics, figures and report of one or more studies."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from gamebias.analysis import Study, load_study, tables
from gamebias.analysis.answers import Answer, overview
from gamebias.errors import GamebiasError

MAX_TABLES = 3  # with more pairs than this, only the means and the verdicts are printed
MAX_LINES = 20
MAX_MEASURES = 3  # side by side, in 80 columns


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_args([str(word) for word in argv])
    study = load_study(
        *options.studies,
        where=_where(options.where),
        baseline=options.baseline,
        margins=_margins(options.margin),
        level=options.level,
    )
    page = study.write_report(options.out or options.studies[0] / "report")
    console = Console(markup=False, emoji=False, highlight=False)
    _say(console, f"Report: {page}")
    _print_study(console, study)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gamebias report",
        description="Write the statistics, figures and report of one or more studies.",
    )
    add = parser.add_argument
    add("studies", nargs="+", type=Path, metavar="STUDY_DIR", help="several are merged")
    add("--out", type=Path, metavar="DIR", help="default: report/ in the first study")
    add(
        "--where",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="keep only these runs, as in agent=lstm or seed=0,1,2; may be repeated",
    )
    add(
        "--baseline",
        metavar="CONDITION",
        help="compare each condition with this one (default: those one setting apart)",
    )
    add(
        "--margin",
        action="append",
        default=[],
        metavar="MEASURE=X",
        help="a margin of equivalence, as in topsim=0.05; may be repeated",
    )
    add(
        "--level",
        type=float,
        default=0.95,
        help="the level of the intervals; tests are at 1 - LEVEL (default: 0.95)",
    )
    return parser


def _where(words: Sequence[str]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for word in words:
        key, _, value = word.partition("=")
        if not key or not value:
            raise GamebiasError(f"--where {word}: write KEY=VALUE, as in game=referential.")
        is_whole = key == "condition" or value.startswith("[")  # these may hold commas
        where.setdefault(key, []).extend([value] if is_whole else value.split(","))
    return where


def _margins(words: Sequence[str]) -> dict[str, float]:
    margins = {}
    for word in words:
        name, _, value = word.rpartition("=")
        try:
            margins[name or word] = float(value if name else "")
        except ValueError:
            raise GamebiasError(f"--margin {word}: write MEASURE=X, as in topsim=0.05.") from None
    return margins


def _print_study(console: Console, study: Study) -> None:
    """Cautions and numbers first, so that the last line is the verdict of Definition 4.1."""
    for run, problem, detail in study.problems.query("problem in ['failed', 'damaged']").values[:5]:
        _say(console, f"{problem}: {run}: {detail}")
    for caution in study.cautions:
        _say(console, f"note: {caution}")
    for start in range(0, len(study.main_measures), MAX_MEASURES):
        means = tables.summary(study, study.main_measures[start : start + MAX_MEASURES])
        _print_table(console, means, list(means.text))
    answers = [a for a in study.answers if not a.has_reference] or study.answers
    if 0 < len(answers) <= MAX_TABLES:
        for answer in answers:
            _print_pair(console, study, answer)
        return
    _say(console, "\n" + "\n".join(overview(study)))
    if len(answers) > MAX_LINES:
        answers = sorted(answers, key=lambda answer: answer.outcome == "undecided")[:MAX_LINES]
        _say(console, f"Here are {MAX_LINES} pairs, decided ones first. The report has them all.")
    if answers:
        _say(console, "\nDefinition 4.1:")
    for answer in answers:
        _say(console, " ".join([answer.expressivity.verdict, *answer.caveats]))


def _print_pair(console: Console, study: Study, answer: Answer) -> None:
    tests = study.comparisons[study.comparisons["family"] != "exploratory"]
    rows = tests[(tests["a"] == answer.a) & (tests["b"] == answer.b)]
    _say(console, f"\na = {answer.a}, b = {answer.b}")
    table = tables.comparisons(study, rows)
    _print_table(console, table, [c for c in table.text if c not in ("a", "b", "d", "margin")])
    for measure, note in rows.loc[rows["note"] != "", ["measure", "note"]].values:
        _say(console, f"{study.measures[measure].label}: {note}.")
    verdict = answer.expressivity
    _say(console, "\n".join(["", *answer.caveats, verdict.evidence, verdict.verdict]))


def _print_table(console: Console, table: tables.Table, columns: list[str]) -> None:
    numeric = dict(zip(table.text, table.numeric, strict=True))
    # A wide heading takes its room from the conditions' names, which then break mid-word.
    headings = {c: c.replace("transfer to ", "transfer to\n") for c in columns}
    shown = Table(
        *(
            Column(heading, justify="right" if numeric[c] else "left", overflow="fold")
            for c, heading in headings.items()
        ),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in table.text[columns].values[:MAX_LINES]:
        shown.add_row(*row)
    console.print()
    console.print(shown)
    if (more := len(table.text) - MAX_LINES) > 0:
        _say(console, f"and {more} more")


def _say(console: Console, text: str) -> None:
    """On unbroken lines, and without control characters, which a terminal would obey."""
    console.print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), soft_wrap=True)
