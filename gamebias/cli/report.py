"""`gamebias report`: the statistics, figures and report of one or more studies."""

import argparse
import re
import shutil
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.table import Column, Table

from gamebias.cli.flags import Once
from gamebias.cli.tables import lines_of
from gamebias.errors import GamebiasError
from gamebias.report import Study, design_tables, first_screen, load_study, tables
from gamebias.report.answers import Answer, main_answers, shown_in_full
from gamebias.report.cautions import cautions
from gamebias.report.claims import checked_claims
from gamebias.report.main_result import main_result
from gamebias.report.wording import too_few
from gamebias.words import listed, printable

MAX_FAILURES = 5
MAX_LINES = 20
MAX_MEASURES = 3  # side by side, in 80 columns


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_args([str(word) for word in argv])
    study = load_study(
        *options.studies,
        where=options.where,
        baseline=options.baseline,
        margins=_margins(options.margin),
        level=options.level,
        primary=[name for words in options.primary for name in words.split(",")],
        claims=options.claim,
        sequential=_sequential(options.sequential),
    )
    page = study.write_report(options.out or options.studies[0] / "report")
    _say(f"Report: {page}")
    _print_study(study)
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
        help="keep only these runs: by a setting, as in agent=lstm or seed=0,1,2, or by an "
        "outcome, as in 'train_score>=0.99' with the quotes; may be repeated",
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
    add = parser.add_argument_group("in place of the study's plan").add_argument
    measures = "the measures that the verdicts and their correction cover"
    add("--primary", action="append", default=[], metavar="MEASURE,MEASURE", help=measures)
    example = "as in 'gru is higher than lstm on topsim'; may be repeated"
    add("--claim", action="append", default=[], help=example)
    rule = "the seeds were added in these rounds"
    add("--sequential", action=Once, metavar="FIRST,STEP,MAX", help=rule)
    return parser


def _sequential(text: str | None) -> dict[str, int] | None:
    if text is None:
        return None
    if not re.fullmatch(r"\d+,\d+,\d+", text):
        raise GamebiasError(f"--sequential {text}: write FIRST,STEP,MAX, as in 10,5,30.")
    return dict(zip(("first", "step", "max"), map(int, text.split(",")), strict=True))


def _margins(words: Sequence[str]) -> dict[str, float]:
    margins = {}
    for word in words:
        name, _, value = word.rpartition("=")
        try:
            margins[name or word] = float(value if name else "")
        except ValueError:
            raise GamebiasError(f"--margin {word}: write MEASURE=X, as in topsim=0.05.") from None
    return margins


def _print_study(study: Study) -> None:
    """Numbers first, then cautions, so that the last lines are the answer."""
    if not (own_game := tables.own_game(study)).text.empty:
        _print_table(own_game, list(own_game.text))
    captions = []
    of_learning = [m for m in study.measures.values() if m.is_censored and not m.at]
    if not study.targets:  # as with split=none
        of_learning += [m for m in study.measures.values() if m.column == "ease_of_teaching"]
    measures = list(dict.fromkeys([*study.main_measures, *of_learning]))
    for start in range(0, len(measures), MAX_MEASURES):
        means = tables.summary(study, measures[start : start + MAX_MEASURES])
        _print_table(means, list(means.text))
        captions.append(means.caption)
    _say(max(captions, key=len))
    if not (effects := design_tables.effects(study)).text.empty:
        _print_table(effects, [c for c in effects.text if c != "n"])
        if len(floors := study.effects.query("family == 'primary'")["fewest_seeds"].dropna()):
            _say(too_few(int(floors.max())))
    answers = shown_in_full(study)
    _print_cautions(study, answers)
    for answer in answers:
        _print_pair(study, answer)
    if not answers:
        _print_pairs_in_brief(study)
    _print_claims(study)
    _say("\n".join(["", first_screen.question(study), *main_result(study)]))


def _print_claims(study: Study) -> None:
    stated = [claim for claim in checked_claims(study) if claim.source == "plan"]
    if stated:
        _say("\nClaims:")
    for claim in stated:
        words = (claim.sentence, claim.sizes, claim.why_open, claim.cautions_in_brief)
        _say(f"{claim.result}: {' '.join(filter(None, words))}")


def _print_cautions(study: Study, answers: Sequence[Answer]) -> None:
    problems = study.problems
    failed = problems[problems["problem"] == "failed"][:MAX_FAILURES]
    damaged = problems[[problem.startswith("damaged") for problem in problems["problem"]]]
    lines = [f"{what}: {run}: {why}" for run, what, why in (*failed.values, *damaged.values)]
    beside_verdicts = {flag for answer in answers for flag in answer.flags}
    lines += [f"note: {caution}" for caution in cautions(study, beside_verdicts)]
    if lines:
        _say("\n".join(["", *lines]))


def _print_pairs_in_brief(study: Study) -> None:
    if not (answers := main_answers(study)):
        return
    _say("\nPair by pair:")
    if len(answers) > MAX_LINES:
        _say(f"Here are {MAX_LINES} of {len(answers):,}, decided ones first. The report has all.")
        answers = sorted(answers, key=lambda a: not any(f.is_decided for f in a.findings))
    for answer in answers[:MAX_LINES]:
        verdicts = [finding.verdict for finding in answer.findings]
        _say(" ".join([*verdicts, answer.cautions_in_brief]).strip())


def _print_pair(study: Study, answer: Answer) -> None:
    tests = study.comparisons[study.comparisons["family"].isin(["primary", "references"])]
    rows = tests[(tests["a"] == answer.a) & (tests["b"] == answer.b)]
    _say(f"\na = {answer.a}, b = {answer.b}")
    table = tables.comparisons(study, rows)
    table.text["verdict"] = list(rows["verdict"])  # a confound is spelt out below, not starred
    _print_table(table, [c for c in table.text if c not in ("a", "b", "d", "margin")])
    for note, same in rows[rows["note"] != ""].groupby("note", sort=False):
        labels = [study.measures[name].label for name in same["measure"]]
        _say(f"{listed(labels, MAX_LINES)}: {note}.")
    order = [str(answer.expressivity)] if answer.has_order else []
    cautions = [f"caution: {caution}" for caution in answer.cautions]
    _say("\n".join(["", *order, *answer.over_time, *cautions]))


def _print_table(table: tables.ReportTable, columns: list[str]) -> None:
    """No cell is cut or folded. Names too long to stand beside their numbers go above them."""
    rows = table.text[:MAX_LINES]
    lines = _laid_out(table, columns)
    if max(map(cell_len, lines)) > shutil.get_terminal_size().columns:
        numbers = ["  " + line for line in _laid_out(table, columns[1:])]
        lines = numbers[: -len(rows)]
        named = zip(rows[columns[0]], numbers[-len(rows) :], strict=True)
        for name, own in groupby(named, key=itemgetter(0)):
            lines += [name, *(line for _, line in own)]
    _say("\n".join(["", *lines]))
    if (more := len(table.text) - MAX_LINES) > 0:
        _say(f"and {more} more")


def _laid_out(table: tables.ReportTable, columns: list[str]) -> list[str]:
    """The table's lines, as wide as they need to be."""
    numeric = dict(zip(table.text, table.numeric, strict=True))
    headings = {c: c.replace("transfer to ", "transfer to\n") for c in columns}
    grid = Table(
        *(Column(text, justify="right" if numeric[c] else "left") for c, text in headings.items()),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in table.text[columns].values[:MAX_LINES]:
        grid.add_row(*row)
    return lines_of(grid)


def _say(text: str) -> None:
    print(printable(text))
