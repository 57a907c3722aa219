"""The paragraph on which runs were compared, and by which tests."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.part_sentences import as_text
from gamebias.report.methods.holders import either, whole_list
from gamebias.report.planning import stopping
from gamebias.report.wording import percent
from gamebias.words import count

TESTS = {
    "paired": "a t-test and an exact signed-rank test, both paired by seed",
    "welch": "Welch's t-test and an exact Mann-Whitney test",
}


def sentences(study: Analysis) -> Iterator[str]:
    yield from _failures(study)
    yield from _selection(study)
    tests = study.comparisons.query("test != 'none' and family in ('primary', 'references')")
    if tests.empty:
        yield "No statistical test was possible."
        return
    yield from _differences(study, tests)
    yield from _equivalence(study, tests)
    yield from filter(None, [stopping(study)])
    yield from _effects(study)
    if _tests_all_transfers(study, tests):
        yield (
            "Following Definition 4.1 of Guo et al. (2020), a language is more expressive than "
            "another if it is non-inferior on every target game and higher on at least one. "
            "The tests of non-inferiority shared the correction of the tests of equivalence."
        )


def _tests_all_transfers(study: Analysis, tests: pd.DataFrame) -> bool:
    return bool(study.targets) and {target.name for target in study.targets} <= {*tests["measure"]}


def _failures(study: Analysis) -> Iterator[str]:
    if not (failed := study.failures["failed"].sum()):
        return
    yield (
        f"Of {count(study.failures['n'].sum(), 'run')}, {failed:,} failed: the training "
        "diverged, the language had one message, or the agents did no better on their training "
        "items than with no message."
    )
    if "weighted_score" in study.measures:
        yield (
            "Under unequal frequencies, the agents' score by frequency was compared for this "
            "with the same score with shuffled messages."
        )
    dropped = study.selection.counts["failed"].sum() if study.selection else 0
    if failed > dropped:
        which = f"Of those, {failed - dropped:,}" if dropped else "Failed runs"
        yield (
            f"{which} stayed in the comparisons, where a language of one message had a topsim of "
            "0 and a diverged run ranked last."
        )


def _selection(study: Analysis) -> Iterator[str]:
    choices, selection = study.choices, study.selection
    rules = [f"{key}={either(map(as_text, values))}" for key, values in choices.where.items()]
    outcomes = set(map(_key_of, selection.rules if selection else ()))
    if settings := [rule for rule in (*rules, *choices.bounds) if _key_of(rule) not in outcomes]:
        yield f"We describe and compare only the runs with {whole_list(settings)}."
    if not selection:
        return
    kept = [
        f"{row.kept:,} of {count(row.runs, 'run')} of {row.condition}"
        for row in selection.counts.itertuples()
    ]
    yield (
        f"The results are of only those runs whose outcome met {whole_list(selection.rules)}, "
        f"which were {whole_list(kept)}."
    )


def _key_of(rule: str) -> str:
    return re.split("[<>=!]", rule)[0].strip()


def _differences(study: Analysis, tests: pd.DataFrame) -> Iterator[str]:
    level, unit = study.choices.level, " or ".join(tests["unit"].unique())
    of_means = tests[tests["test"].isin(TESTS)]
    if not of_means.empty:
        used = [words for test, words in TESTS.items() if test in {*tests["test"]}]
        yield (
            f"Conditions were compared on {_labels(study, of_means['measure'])} with "
            f"{', or where their runs could not be paired, with '.join(used)}."
        )
        yield "A verdict needed both tests, so the larger p-value counted."
        yield f"Intervals are {percent(level)} t intervals of the mean difference."
    if not (of_ranks := tests[tests["test"] == "ranks"]).empty:
        yield (
            f"Conditions were compared on {_labels(study, of_ranks['measure'])} with an unpaired, "
            "exact Mann-Whitney test alone, and the differences are of medians."
        )
    yield f"The unit was the {unit}, and tests were two-sided at the {percent(1 - level)} level."
    sizes = tests["family"].value_counts()
    if "primary" in sizes:
        yield f"Holm's correction covered {count(sizes['primary'], 'test')} between conditions."
    if "references" in sizes:
        against = count(sizes["references"], "test")
        yield f"A Holm's correction of its own covered {against} against the reference languages."


def _equivalence(study: Analysis, tests: pd.DataFrame) -> Iterator[str]:
    margins = [
        f"{margin:g} for {_labels(study, rows['measure'])}"
        for margin, rows in tests[tests["test"].isin(TESTS)].groupby("margin", sort=False)
    ]
    if margins:
        yield f"Equivalence was tested at a margin of {', and of '.join(margins)}."
        yield (
            "It needed two one-sided t-tests, and two one-sided rank tests at half the level, "
            "with a Holm's correction of their own over the same comparisons."
        )


def _effects(study: Analysis) -> Iterator[str]:
    effects = study.effects[study.effects["family"] == "primary"]  # those that the report shows
    if effects.empty:
        return
    kind = "Main effects and interactions" if len(study.grid.factors) > 1 else "Main effects"
    cells = [condition.name for condition in study.grid.cells.values()]
    among = f" of {whole_list(cells)}" if len(cells) < len(study.conditions) else ""
    yield (
        f"{kind} on {_labels(study, effects['measure'])} come from a repeated-measures analysis "
        f"of variance{among}, with the seed as the repeated unit."
    )
    if "trend" in {*effects["kind"]}:
        yield "A trend is the mean of the seeds' own slopes, with a t-test."
    yield (
        "Each also needed a signed-rank test of the seeds' contrasts, and they had a Holm's "
        "correction of their own."
    )


def _labels(study: Analysis, names: Iterable[str]) -> str:
    return whole_list([f"“{study.measures[name].label}”" for name in dict.fromkeys(names)])
