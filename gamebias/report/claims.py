"""What a reader should know beside each claim's result."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import pandas as pd

from gamebias.analysis.claims import LENGTH, SCHEDULE
from gamebias.analysis.conditions import varying
from gamebias.analysis.protocol_checks import unequal_updates
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair, pair_of
from gamebias.analysis.verdicts import unseen_share
from gamebias.report.wording import too_few, unseen
from gamebias.sections import Train, Transfer
from gamebias.words import listed


@lru_cache(maxsize=1)
def annotated(study: Analysis) -> pd.DataFrame:
    rows = study.claim_results.to_dict("records")
    return study.claim_results.assign(note=[" ".join(_notes(study, row)) for row in rows])


def dependence(study: Analysis) -> list[str]:
    """A sentence for each of the paper's claims whose result is not the same in all pairs."""
    table, found = study.claim_results, []
    for claim, rows in table[table["source"] == "paper"].groupby("claim", sort=False):
        pairs = defaultdict(list)
        for row in rows.itertuples():
            pairs[row.result].append(f"{row.a} against {row.b}")
        if len(pairs) > 1:
            results = "; but ".join(
                f"{result} for {listed(each)}" for result, each in pairs.items()
            )
            found.append(f"“{claim}” is {results}.".replace(".”", "”"))
    return found


def depends_on(study: Analysis) -> str:
    """Conditions with the paper's settings can differ in only two ways."""
    table = study.claim_results[study.claim_results["source"] == "paper"]
    keys = set(varying([c for c in study.conditions if c.name in {*table["a"], *table["b"]}]))
    ways = {"the temperature schedule": SCHEDULE, "the length of training": LENGTH}
    return " or ".join(words for words, own in ways.items() if keys & own) or "the conditions"


def _notes(study: Analysis, row: dict[Any, Any]) -> list[str]:
    named = {condition.name: condition for condition in study.conditions}
    if absent := [row[side] for side in "ab" if row[side] not in named]:
        return [f"No condition called {absent[0]} has results, only {listed(list(named))}."]
    if pd.isna(row["verdict"]):
        words = row["measure"].replace("transfer_", "transfer to ", row["source"] == "paper")
        return [f"There is no {words}."]
    notes = [f"Not tested: {row['note']}."] if row["note"] else []
    pair = pair_of(named[row["a"]], named[row["b"]])
    if unequal := unequal_updates(pair):
        notes.append(f"Their players were not trained equally: {unequal}.")
    if row["source"] == "paper":
        notes += _departures(pair, study.measures[row["measure"]].settings)
    if row["verdict"] == "equivalent":
        notes.append(unseen(row["n"], row["unit"], unseen_share(row["n"], 1 - study.choices.level)))
    elif not pd.isna(row["fewest_seeds"]):
        notes.append(too_few(int(row["fewest_seeds"]), row["unit"]))
    elif row["result"] == "inconclusive" and row["verdict"] != "inconclusive":
        notes.append(
            "A significant difference leaves a claim inconclusive until both corrected tests rule "
            "out what was claimed."
        )
    elif row["claimed"] == "equivalent" and pd.isna(row["margin"]):
        notes.append(f"Equivalence needs a margin, and {row['measure']} has none.")
    return notes


def _departures(pair: ConditionPair, listener: dict) -> list[str]:
    notes = []
    epochs = sorted({c.settings["train.epochs"] for c in (pair.a, pair.b)})
    if epochs != [Train.epochs]:
        trained = listed([f"{n:,}" for n in epochs])
        notes.append(f"Trained for {trained} epochs, where the paper has {Train.epochs:,}.")
    if epochs[0] < Train.epochs:
        notes.append("Languages keep changing, so a shorter run does not settle these claims.")
    if scheduled := [c.name for c in (pair.a, pair.b) if c.changed & SCHEDULE]:
        notes.append(f"The temperature follows a schedule in {listed(scheduled)}.")
    if scheduled == [pair.b.name]:
        notes.append("The paper's released code has such a schedule, in reconstruction alone.")
    for key, paper in Transfer().to_dict().items():
        if key not in ("eval_every", "at") and listener.get(key, paper) != paper:
            ours, theirs = (f"{v:,}" if type(v) is int else v for v in (listener[key], paper))
            notes.append(f"transfer.{key} is {ours}, where the paper has {theirs or 'none'}.")
    return notes
