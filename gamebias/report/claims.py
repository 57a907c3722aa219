"""Each claim in words, with its evidence and what could overturn it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import pandas as pd

from gamebias.analysis.claims import SCHEDULE, rows_of
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.flags import Flag, Kind, in_brief, sentences
from gamebias.report.pair_flags import flags_on
from gamebias.report.planning import limit_reached
from gamebias.report.time_words import courses
from gamebias.report.verdict_words import (
    Row,
    centre_of,
    claimed,
    evidence,
    phrases,
    sizes,
    to_decide,
)
from gamebias.report.wording import capitalised
from gamebias.sections import Train, Transfer
from gamebias.words import listed

SOURCES = {"plan": "the study's plan", "paper": "Guo et al. (2020)"}


@dataclass(frozen=True)
class CheckedClaim:
    sentence: str
    result: str
    source: str  # "plan" or "paper"
    a: str
    b: str
    sizes: str = ""  # the two means
    why_open: str = ""  # of an inconclusive claim, with the seeds that would decide it
    evidence: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)

    @property
    def cautions(self) -> list[str]:
        return sentences(self.flags)

    @property
    def cautions_in_brief(self) -> str:
        return in_brief(self.flags)


@lru_cache(maxsize=1)
def checked_claims(study: Analysis) -> list[CheckedClaim]:
    return [_checked(study, claim) for claim in study.claim_results.to_dict("records")]


def annotated(study: Analysis) -> pd.DataFrame:
    """The claims' numbers, with each claim as a sentence and its cautions as a note."""
    checked = checked_claims(study)
    return study.claim_results.assign(
        note=[" ".join([claim.why_open, *claim.cautions]).strip() for claim in checked],
        sentence=[claim.sentence for claim in checked],
    )


def tally(study: Analysis) -> list[str]:
    """How the claims of each source fared. The paper's count only at its own settings."""
    results: dict[str, Counter] = defaultdict(Counter)
    for claim in checked_claims(study):
        if any(flag.kind == Kind.DEPARTS for flag in claim.flags):
            continue
        pair = f", on {claim.a} against {claim.b}" if claim.source == "paper" else ""
        results[SOURCES[claim.source] + pair][claim.result] += 1
    return [
        f"Claims of {source}: {listed([f'{n} {result}' for result, n in found.most_common()])}."
        for source, found in results.items()
    ]


def how_judged(study: Analysis) -> str:
    text = (
        "A claim is reproduced where the t-test and the rank test both find it, and contradicted "
        "where both rule it out, after correction for multiple tests."
    )
    if "negligible" in set(study.claim_results["result"]):
        text += " A claimed difference is negligible if shown to be smaller than the margin."
    return text


def _checked(study: Analysis, claim: Row) -> CheckedClaim:
    a, b, measure = claim["a"], claim["b"], study.measures.get(claim["measure"])
    known = (_sentence(study, claim), claim["result"], claim["source"], a, b)
    named = {condition.name: condition for condition in study.conditions}
    if absent := [name for name in (a, b) if name not in named]:
        why = f"No condition called {absent[0]} has results, only {listed(list(named))}."
        return CheckedClaim(*known, why_open=why)
    if measure is None or pd.isna(claim["verdict"]):
        label = claim["measure"].replace("transfer_", "transfer to ")
        return CheckedClaim(*known, why_open=f"There is no {measure.label if measure else label}.")
    pairs = (*study.pairs, *study.papers_pairs)
    pair = next(pair for pair in pairs if {pair.a.name, pair.b.name} == {a, b})
    row = rows_of(study.comparisons, a, b)[measure.name]
    flags = flags_on(study, pair, [row] if row["verdict"] == "equivalent" else [])
    flags = [flag for flag in flags if _bears_on(flag, measure, study)]
    found = [evidence(study, row), *_over_time(study, pair, measure)]
    if claim["source"] == "paper":
        flags = [flag for flag in flags if flag.kind != Kind.SHORT]  # a departure says it
        flags += _departures(pair, measure)
    means = ""
    if row["n"]:
        both = sizes(measure, [row["mean_a"]], [row["mean_b"]])
        means = f"{capitalised(centre_of(measure))}: {both}."
    why = " ".join(_why_open(study, claim, row)) if claim["result"] == "inconclusive" else ""
    return CheckedClaim(*known, sizes=means, why_open=why, evidence=found, flags=flags)


def _sentence(study: Analysis, claim: Row) -> str:
    """A claim that has no text of its own is put in the report's words."""
    is_bare = claim["claim"] in {f"{each}." for each in study.plan.claims if not each.text}
    if not is_bare or claim["measure"] not in study.measures:
        return str(claim["claim"])
    words = phrases(study.measures[claim["measure"]])
    return claimed(words, claim["a"], claim["b"], claim["claimed"]) + "."


def _bears_on(flag: Flag, measure: StudyMeasure, study: Analysis) -> bool:
    """A transfer is of the last language, so a reversal of topsim bears on it too."""
    is_of_the_language = flag.measure == study.headline and flag.kind == Kind.REVERSED
    return flag.measure in (None, measure.name) or (measure.key is not None and is_of_the_language)


def _over_time(study: Analysis, pair: ConditionPair, measure: StudyMeasure) -> Iterator[str]:
    has_grown = all(c.kind == "trained" and not c.is_taught for c in (pair.a, pair.b))
    if course := courses(study).get(frozenset([pair.a.name, pair.b.name]), {}).get(measure.name):
        yield course.sentence
    elif measure.key and not measure.at and has_grown:
        yield (
            "This was measured on the final languages only, so another length of training may "
            "give another result."
        )


def _why_open(study: Analysis, claim: Row, row: Row) -> Iterator[str]:
    if row["test"] == "none":
        yield f"It cannot be tested: {row['note']}."
        return
    if claim["claimed"] == "equivalent" and (pd.isna(row["margin"]) or row["test"] == "ranks"):
        yield "No number of seeds would decide this, since the measure has no margin."
        return
    if row["verdict"] != "inconclusive":
        yield "The two differ, but not so clearly as to rule the claim out."
    yield to_decide(row, claim["seeds_to_decide"])
    if limit := limit_reached(study):
        yield f"The plan's limit of {limit:,} seeds was reached."


def _departures(pair: ConditionPair, measure: StudyMeasure) -> Iterator[Flag]:
    """Where the pair's settings are not those of the paper."""
    found = []
    epochs = sorted({c.settings["train.epochs"] for c in (pair.a, pair.b)})
    if epochs != [Train.epochs]:
        trained = listed([f"{n:,}" for n in epochs])
        found.append(f"Trained for {trained} epochs, where the paper has {Train.epochs:,}.")
    if epochs[0] < Train.epochs:
        found.append("Languages keep changing, so a shorter run does not settle this claim.")
    if scheduled := [c.name for c in (pair.a, pair.b) if c.changed & SCHEDULE]:
        found.append(f"The temperature follows a schedule in {listed(scheduled)}.")
    if [c.settings["game"] for c in (pair.a, pair.b) if c.name in scheduled] == ["reconstruction"]:
        found.append("The paper's released code has such a schedule, in reconstruction alone.")
    for key, paper in Transfer().to_dict().items():
        if key not in ("eval_every", "at") and (own := measure.settings.get(key, paper)) != paper:
            ours, theirs = (f"{v:,}" if type(v) is int else v for v in (own, paper))
            found.append(f"transfer.{key} is {ours}, where the paper has {theirs or 'none'}.")
    if found:
        yield Flag(Kind.DEPARTS, f"{pair.a.name} against {pair.b.name}", " ".join(found))
