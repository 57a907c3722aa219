"""Claims against results: a study's own, and the three of Guo et al. (2020) where they apply."""

from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from itertools import product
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
COLUMNS += ["source", "claimed", "verdict", "unit", "fewest_seeds"]


def judge(claimed: str, verdict: str, *, is_ruled_out: bool) -> str:
    if is_ruled_out:
        return "contradicted"
    if verdict == claimed:
        return "reproduced"
    return "negligible" if verdict == "equivalent" else "inconclusive"


def stated(claims: Sequence[Claim], tests: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for claim in claims:
        row = _rows(tests, claim.a, claim.b).get(claim.measure)
        yield _checked(claim, row) | {"a": claim.a, "b": claim.b, "source": "plan"}


def of_the_paper(
    conditions: Sequence[Condition],
    pairs: Sequence[ConditionPair],
    tests: pd.DataFrame,
    compare: Callable[[list[ConditionPair]], pd.DataFrame],
    target_of: dict[str, str | None],
) -> Iterator[dict[str, Any]]:
    """The released code anneals reconstruction alone. That pair differs in two settings, so where
    the report does not compare it, it is a family of tests by itself."""
    compared = {frozenset([pair.a, pair.b]) for pair in pairs}
    sides = (
        [c for c in conditions if c.settings.get("game") == game and has_its_settings(c)]
        for game in (PAPERS_CLAIMS[0].a, PAPERS_CLAIMS[0].b)
    )
    for a, b in product(*sides):
        pair = pair_of(a, b)
        is_released = not a.changed & SCHEDULE and pair.differs_in == ("game", "channel.decay")
        if frozenset([a, b]) not in compared and not is_released:
            continue
        rows = _rows(tests, a.name, b.name)
        if not rows.keys() >= {claim.measure for claim in PAPERS_CLAIMS[1:]}:
            rows = _rows(compare([pair]), a.name, b.name) | rows
        by_target = {target_of[name]: row for name, row in rows.items() if name in target_of}
        for claim, (_, target, _) in zip(PAPERS_CLAIMS, CLAIMS, strict=True):
            row = by_target.get(target)
            yield _checked(claim, row) | {"a": a.name, "b": b.name, "source": "paper"}


def has_its_settings(condition: Condition) -> bool:
    return PARTS.items() <= condition.settings.items() and condition.changed <= LENGTH | SCHEDULE


def _checked(claim: Claim, row: dict | None) -> dict[str, Any]:
    entry = {"claim": claim.text or f"{claim}.", "claimed": claim.verdict, "measure": claim.measure}
    if row is None:
        return entry | {"result": "inconclusive", "n": 0, "note": ""}
    is_ruled_out = claim.verdict in row["rules_out"].split()
    result = judge(claim.verdict, row["verdict"], is_ruled_out=is_ruled_out)
    kept = ("measure", "n", "margin", "verdict", "unit", "fewest_seeds", *NUMBERS, *CORRECTED)
    note = row["note"] if row["test"] == "none" else ""
    return entry | {key: row[key] for key in kept} | {"result": result, "note": note}


def _rows(tests: pd.DataFrame, a: str, b: str) -> dict[str, dict]:
    """The corrected tests of a minus b, by measure."""
    ours = tests[tests["a"].isin([a, b]) & tests["b"].isin([a, b])]
    rows = ours[ours["family"] != "exploratory"].to_dict("records")
    return {row["measure"]: row if row["a"] == a else _flipped(row) for row in rows}


def _flipped(row: dict) -> dict:
    """The same row of comparisons.csv, for b minus a."""
    opposite = {"higher": "lower", "lower": "higher"}
    flipped = row | {
        "verdict": opposite.get(row["verdict"], row["verdict"]),
        "rules_out": " ".join(opposite.get(word, word) for word in row["rules_out"].split()),
        "difference": -row["difference"],
    }
    for low, high in (NUMBERS[1:], CORRECTED):
        flipped |= {low: -row[high], high: -row[low]}
    return flipped
