"""The three claims of Guo et al. (2020), checked where a study has that paper's settings."""

from typing import TYPE_CHECKING

import pandas as pd

from gamebias.analysis.conditions import Condition
from gamebias.analysis.selection import Pair
from gamebias.analysis.wording import listed
from gamebias.config import Train, Transfer

if TYPE_CHECKING:
    from gamebias.analysis.study import Study

PARTS = {"dataset": "symbolic", "split": "random", "agent": "lstm", "channel": "gumbel"}
LENGTH = {"train.epochs", "train.eval_every"}
SCHEDULE = {"channel.decay", "channel.anneal_epochs", "channel.min_temperature"}

# The claim, the transfer that tests it, and the verdict on referential minus reconstruction.
CLAIMS = [
    ("Referential languages have higher topsim.", None, "higher"),
    ("Both languages generalise equally on the referential game.", "referential", "equivalent"),
    ("Reconstruction languages generalise better on reconstruction.", "reconstruction", "lower"),
]
COLUMNS = ["claim", "result", "measure", "a", "b", "n", "difference", "ci_low", "ci_high", "note"]


def check_claims(study: "Study") -> pd.DataFrame:
    """Here a is always the referential condition, and the difference is a minus b."""
    table = []
    for pair in filter(_is_the_papers, study.pairs):
        is_flipped = pair.a.settings["game"] != "referential"
        a, b = (pair.b, pair.a) if is_flipped else (pair.a, pair.b)
        tests = study.comparisons
        tests = tests[(tests["a"] == pair.a.name) & (tests["b"] == pair.b.name)]
        primary = {
            study.measures[row["measure"]].target: row
            for row in tests[tests["family"] == "primary"].to_dict("records")
        }
        for claim, target, expected in CLAIMS:
            entry = {"claim": claim, "result": "inconclusive", "a": a.name, "b": b.name}
            if (row := primary.get(target)) is None:
                table.append(entry | {"n": 0, "note": f"There is no transfer to {target}."})
                continue
            verdict, numbers = row["verdict"], [row[k] for k in ("difference", "ci_low", "ci_high")]
            if is_flipped:
                verdict = {"higher": "lower", "lower": "higher"}.get(verdict, verdict)
                numbers = [-numbers[0], -numbers[2], -numbers[1]]
            if verdict != "inconclusive":
                entry["result"] = "reproduced" if verdict == expected else "contradicted"
            note = _departures(pair, study.measures[row["measure"]].settings)
            entry |= dict(zip(("difference", "ci_low", "ci_high"), numbers, strict=True))
            table.append(entry | {"measure": row["measure"], "n": row["n"], "note": note})
    return pd.DataFrame(table, columns=COLUMNS)


def _is_the_papers(pair: Pair) -> bool:
    games = {c.settings.get("game") for c in (pair.a, pair.b) if _has_its_settings(c)}
    return games == {"referential", "reconstruction"}


def _has_its_settings(condition: Condition) -> bool:
    return PARTS.items() <= condition.settings.items() and condition.changed <= LENGTH | SCHEDULE


def _departures(pair: Pair, listener: dict) -> str:
    notes = []
    epochs = sorted({c.settings["train.epochs"] for c in (pair.a, pair.b)})
    if epochs != [Train.epochs]:
        trained = listed([f"{n:,}" for n in epochs])
        notes.append(f"Trained for {trained} epochs, where the paper has {Train.epochs:,}.")
    if epochs[0] < Train.epochs:
        notes.append("Languages keep changing, so a shorter run does not settle these claims.")
    if scheduled := [c.name for c in (pair.a, pair.b) if c.changed & SCHEDULE]:
        notes.append(f"The temperature follows a schedule in {listed(scheduled)}.")
    for key, paper in vars(Transfer()).items():
        if key != "eval_every" and listener.get(key, paper) != paper:
            notes.append(f"transfer.{key} is {listener[key]:,}, where the paper has {paper:,}.")
    return " ".join(notes)
