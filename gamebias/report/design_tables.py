"""The tables of claims, effects and correlations."""

import math

import pandas as pd

from gamebias.analysis.correlations import ALL, FEWEST
from gamebias.analysis.results import Analysis
from gamebias.report.claims import annotated
from gamebias.report.table import Table
from gamebias.report.wording import MISSING, difference, interval, number, p_value, percent


def claims(study: Analysis) -> Table:
    data = annotated(study)
    rows = [
        {
            "compared": f"{row['a']} − {row['b']}",
            "claim": row["claim"],
            "result": row["result"],
            "difference": difference(row),
            f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"]),
            "corrected interval": interval(row["ci_low_corrected"], row["ci_high_corrected"]),
            "margin": MISSING if math.isnan(row["margin"]) else f"{row['margin']:g}",
            "n": str(row["n"]),
        }
        for row in data.to_dict("records")
    ]
    notes = [s.rstrip(".") + "." for note in data["note"] if note for s in note.split(". ")]
    names = {"plan": "the study's plan", "paper": "Guo et al. (2020)"}
    lead = (
        f"The claims of {', then those of '.join(names[s] for s in data['source'].unique())}. A "
        "claim is reproduced where the corrected test finds it, and contradicted where the "
        "interval that is corrected for multiple tests excludes it."
    )
    if "negligible" in set(data["result"]):
        lead += " A claimed difference is negligible if shown to be smaller than the margin."
    return Table(" ".join([lead, *dict.fromkeys(notes)]), data, pd.DataFrame(rows))


def effects(study: Analysis) -> Table:
    data = study.effects[study.effects["family"] == "primary"]
    rows = [
        {
            "measure": study.measures[row["measure"]].label,
            "effect": row["effect"],
            "contrast": row["contrast"],
            "n": str(row["n"]),
            "difference": difference(row),
            f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"]),
            "Holm's p": p_value(row["p_sphericity_holm"]),
            "verdict": row["verdict"],
        }
        for row in data.to_dict("records")
    ]
    caption = (
        "A main effect is one setting's difference, averaged over the other settings. An "
        "interaction (×) is how much that difference changes with another setting."
    )
    if (data["df"] > 1).any():
        caption += " With over two levels, p is for all of them, with Greenhouse and Geisser's "
        caption += "correction, and the difference is of the two ends."
    for measure, note in dict(zip(data["measure"], data["note"], strict=True)).items():
        caption += f" In {study.measures[measure].label}, {note}." * bool(note)
    return Table(caption, data, pd.DataFrame(rows))


def without_effects(study: Analysis) -> list[str]:
    """Why a grid, or one of its primary measures, has none."""
    grid = study.grid
    if grid.why_not:
        return [f"Main effects need a full grid of conditions, but {grid.why_not}."]
    return [
        f"There are no effects on {measure.label}: "
        f"{grid.obstacle(measure) or 'fewer than two seeds have a value in every cell'}."
        for measure in study.main_measures
        if grid.factors and measure.name not in set(study.effects["measure"])
    ]


def correlations(study: Analysis) -> Table:
    """The pooled row of each two measures, or their only one. correlations.csv has more."""
    data = study.correlations.drop_duplicates(["x", "y"])
    data = data[data["x"].isin([study.headline, *study.plan.measures])]
    rows = [
        {
            "language": study.measures[row["x"]].label,
            "score": study.measures[row["y"]].label,
            "within": f"{row['conditions']} conditions"
            if row["condition"] == ALL
            else row["condition"],
            "n": str(row["n"]),
            "r": number(row["r"], signed=True, places=2),
            f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"], 2),
            "p": p_value(row["p"]),
        }
        for row in data.to_dict("records")
    ]
    caption = (
        "Do the seeds with more of a measure also score higher? Pearson's r within each condition "
        f"that has {FEWEST} seeds or more, averaged. These tests are exploratory."
    )
    return Table(caption, data, pd.DataFrame(rows))
