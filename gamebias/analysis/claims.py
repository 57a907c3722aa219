"""Claims against results: a study's own, and the three of Guo et al. (2020) where they apply."""

from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from itertools import product, starmap
from typing import Any

import pandas as pd
import yaml

from gamebias.analysis.conditions import Condition
from gamebias.analysis.selection import ConditionPair, pair_of
from gamebias.study_plan import Claim

PAPER = yaml.safe_load((files("gamebias.analysis") / "paper_claims.yaml").read_text())
PAPERS_CLAIMS = [Claim.of(entry) for entry in PAPER["claims"]]
PARTS, LENGTH, SCHEDULE = PAPER["settings"], set(PAPER["length"]), set(PAPER["schedule"])
CLAIMS = [(c.text, c.measure.partition("transfer_")[2] or None, c.verdict) for c in PAPERS_CLAIMS]

NUMBERS = ["difference", "ci_low", "ci_high"]
CORRECTED = ["ci_low_corrected", "ci_high_corrected"]
COLUMNS = ["claim", "result", "measure", "a", "b", "n", *NUMBERS, "note", "margin", *CORRECTED]
COLUMNS += ["source", "claimed", "verdict", "unit", "fewest_seeds", "seeds_to_decide"]


def judge(claimed: str, verdict: str, *, is_ruled_out: bool) -> str:
    if is_ruled_out:
        return "contradicted"
    if verdict == claimed:
        return "reproduced"
    return "negligible" if verdict == "equivalent" else "inconclusive"


def stated(claims: Sequence[Claim], tests: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for claim in claims:
        row = rows_of(tests, claim.a, claim.b).get(claim.measure)
        yield _checked(claim, row) | {"a": claim.a, "b": claim.b, "source": "plan"}


def papers_pairs(
    conditions: Sequence[Condition], pairs: Sequence[ConditionPair]
) -> list[ConditionPair]:
    """Those that the paper's claims are about, with the referential condition first.

    The released code anneals reconstruction alone. That pair differs in two settings, so it is
    here even if it is not among the `pairs` that the report compares.
    """
    compared = {frozenset([pair.a, pair.b]) for pair in pairs}
    sides = (
        [c for c in conditions if c.settings.get("game") == game and has_its_settings(c)]
        for game in (PAPERS_CLAIMS[0].a, PAPERS_CLAIMS[0].b)
    )
    return [
        pair
        for pair in starmap(pair_of, product(*sides))
        if frozenset([pair.a, pair.b]) in compared or _is_as_released(pair)
    ]


def with_papers_tests(
    tests: pd.DataFrame,
    pairs: Sequence[ConditionPair],
    compare: Callable[[list[ConditionPair]], pd.DataFrame],
) -> pd.DataFrame:
    """Add the tests that the paper's claims need and `tests` has not corrected.

    Those of each pair are a family by themselves, called "paper".
    """
    for pair in pairs:
        rows = rows_of(tests, pair.a.name, pair.b.name)
        if rows.keys() >= {claim.measure for claim in PAPERS_CLAIMS}:
            continue
        own = compare([pair])
        added = own[(own["family"] == "primary") & ~own["measure"].isin(rows)]
        if not added.empty:
            is_replaced = _is_of(tests, pair.a.name, pair.b.name)
            is_replaced &= tests["measure"].isin(added["measure"])
            kept = tests[~is_replaced]
            tests = pd.concat([kept, added.assign(family="paper")], ignore_index=True)
    return tests


def of_the_paper(
    pairs: Sequence[ConditionPair], tests: pd.DataFrame, target_of: dict[str, str | None]
) -> Iterator[dict[str, Any]]:
    for pair in pairs:
        rows = rows_of(tests, pair.a.name, pair.b.name)
        by_target = {target_of[name]: row for name, row in rows.items() if name in target_of}
        for claim, (_, target, _) in zip(PAPERS_CLAIMS, CLAIMS, strict=True):
            row = by_target.get(target)
            yield _checked(claim, row) | {"a": pair.a.name, "b": pair.b.name, "source": "paper"}


def _is_as_released(pair: ConditionPair) -> bool:
    return not pair.a.changed & SCHEDULE and pair.differs_in == ("game", "channel.decay")


def has_its_settings(condition: Condition) -> bool:
    return PARTS.items() <= condition.settings.items() and condition.changed <= LENGTH | SCHEDULE


def _checked(claim: Claim, row: dict | None) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "claim": claim.text or f"{claim}.",
        "claimed": claim.verdict,
        "measure": claim.measure,
    }
    if row is None:
        return entry | {"result": "inconclusive", "n": 0, "note": ""}
    is_ruled_out = claim.verdict in row["rules_out"].split()
    result = judge(claim.verdict, row["verdict"], is_ruled_out=is_ruled_out)
    kept = ("measure", "n", "margin", "verdict", "unit", "fewest_seeds", *NUMBERS, *CORRECTED)
    note = row["note"] if row["test"] == "none" else ""
    seeds = row["seeds_to_decide" + ("_equivalence" if claim.verdict == "equivalent" else "")]
    entry |= {"seeds_to_decide": seeds if result == "inconclusive" else None}
    return entry | {key: row[key] for key in kept} | {"result": result, "note": note}


def rows_of(tests: pd.DataFrame, a: str, b: str) -> dict[str, dict]:
    """The corrected tests of a minus b, by measure."""
    ours = tests[_is_of(tests, a, b) & (tests["family"] != "exploratory")]
    return {row["measure"]: with_first(row, a) for row in ours.to_dict("records")}


def with_first(row: dict, a: str) -> dict:
    """The same row of comparisons.csv, turned if need be so that this condition is its a."""
    if row["a"] == a:
        return row
    opposite = {"higher": "lower", "lower": "higher"}
    turned = row | {
        "verdict": opposite.get(row["verdict"], row["verdict"]),
        "rules_out": " ".join(opposite.get(word, word) for word in row["rules_out"].split()),
        "difference": -row["difference"],
        "effect_size": -row["effect_size"],
    }
    for low, high in (NUMBERS[1:], CORRECTED):
        turned |= {low: -row[high], high: -row[low]}
    for name in ("{}", "mean_{}", "n_{}", "failed_{}", "p_noninferior_{}", "p_noninferior_{}_holm"):
        first, second = name.format("a"), name.format("b")
        turned |= {first: row[second], second: row[first]}
    return turned


def _is_of(tests: pd.DataFrame, a: str, b: str) -> pd.Series:
    return tests["a"].isin([a, b]) & tests["b"].isin([a, b])
