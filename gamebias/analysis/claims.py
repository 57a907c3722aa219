"""The three claims of Guo et al. (2020), checked where a study has that paper's settings."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from gamebias.analysis.conditions import Condition
from gamebias.analysis.selection import Pair
from gamebias.analysis.statistics import ROUNDING
from gamebias.analysis.wording import listed, unseen
from gamebias.config import Train, Transfer

if TYPE_CHECKING:
    from gamebias.analysis.study import Study

PARTS = {"dataset": "symbolic", "split": "random", "agent": "lstm", "channel": "gumbel"}
PARTS |= {"protocol": "pair", "optimiser": "adam", "listener": "as the agent"}
LENGTH = {"train.epochs", "train.eval_every", "train.snapshot_every"}
SCHEDULE = {"channel.decay", "channel.anneal_epochs", "channel.min_temperature"}

# The claim, the transfer that tests it, and the verdict on referential minus reconstruction.
CLAIMS = [
    ("Referential languages have higher topsim.", None, "higher"),
    ("Both languages generalise equally on the referential game.", "referential", "equivalent"),
    ("Reconstruction languages generalise better on reconstruction.", "reconstruction", "lower"),
]
NUMBERS = ["difference", "ci_low", "ci_high"]
CORRECTED = ["ci_low_corrected", "ci_high_corrected"]
COLUMNS = ["claim", "result", "measure", "a", "b", "n", *NUMBERS, "note", "margin", *CORRECTED]


def judge(claimed: str, verdict: str, low: float, high: float, margin: float) -> str:
    """`low` and `high` end the corrected interval, which must exclude a claim to contradict it."""
    claims = {"higher": (0, math.inf), "lower": (-math.inf, 0), "equivalent": (-margin, margin)}
    least, most = claims[claimed]
    if high < least - ROUNDING or low > most + ROUNDING:
        return "contradicted"
    if verdict == claimed:
        return "reproduced"
    return "negligible" if verdict == "equivalent" else "inconclusive"


def check_claims(study: "Study") -> pd.DataFrame:
    """Here a is always the referential condition, and the difference is a minus b."""
    table = []
    for pair in filter(_is_the_papers, study.pairs):
        is_flipped = pair.a.settings["game"] != "referential"
        a, b = (pair.b, pair.a) if is_flipped else (pair.a, pair.b)
        tests = study.comparisons
        tests = tests[(tests["a"] == pair.a.name) & (tests["b"] == pair.b.name)]
        primary = {
            study.measures[row["measure"]].target: _flipped(row) if is_flipped else row
            for row in tests[tests["family"] == "primary"].to_dict("records")
        }
        for claim, target, claimed in CLAIMS:
            entry = {"claim": claim, "result": "inconclusive", "a": a.name, "b": b.name}
            if (row := primary.get(target)) is None:
                table.append(entry | {"n": 0, "note": f"There is no transfer to {target}."})
                continue
            low, high = (row[key] for key in CORRECTED)
            result = judge(claimed, row["verdict"], low, high, row["margin"])
            notes = _departures(pair, study.measures[row["measure"]].settings)
            if row["verdict"] == "equivalent":
                notes.append(unseen(row["n"], row["unit"], row["unseen_share"]))
            elif result == "inconclusive" and row["verdict"] != "inconclusive":
                notes.append(
                    "A significant difference leaves a claim inconclusive while its corrected "
                    "interval still reaches what was claimed."
                )
            entry |= {key: row[key] for key in ("measure", "n", "margin", *NUMBERS, *CORRECTED)}
            table.append(entry | {"result": result, "note": " ".join(notes)})
    return pd.DataFrame(table, columns=COLUMNS)


def _flipped(row: dict) -> dict:
    """The same row of comparisons.csv, for b minus a."""
    verdict = {"higher": "lower", "lower": "higher"}.get(row["verdict"], row["verdict"])
    flipped = row | {"verdict": verdict, "difference": -row["difference"]}
    for low, high in (NUMBERS[1:], CORRECTED):
        flipped |= {low: -row[high], high: -row[low]}
    return flipped


def _is_the_papers(pair: Pair) -> bool:
    games = {c.settings.get("game") for c in (pair.a, pair.b) if _has_its_settings(c)}
    return games == {"referential", "reconstruction"}


def _has_its_settings(condition: Condition) -> bool:
    return PARTS.items() <= condition.settings.items() and condition.changed <= LENGTH | SCHEDULE


def _departures(pair: Pair, listener: dict) -> list[str]:
    notes = []
    epochs = sorted({c.settings["train.epochs"] for c in (pair.a, pair.b)})
    if epochs != [Train.epochs]:
        trained = listed([f"{n:,}" for n in epochs])
        notes.append(f"Trained for {trained} epochs, where the paper has {Train.epochs:,}.")
    if epochs[0] < Train.epochs:
        notes.append("Languages keep changing, so a shorter run does not settle these claims.")
    if scheduled := [c.name for c in (pair.a, pair.b) if c.changed & SCHEDULE]:
        notes.append(f"The temperature follows a schedule in {listed(scheduled)}.")
    for key, paper in Transfer().to_dict().items():
        if key not in ("eval_every", "at") and listener.get(key, paper) != paper:
            ours, theirs = (f"{v:,}" if type(v) is int else v for v in (listener[key], paper))
            notes.append(f"transfer.{key} is {ours}, where the paper has {theirs or 'none'}.")
    return notes
