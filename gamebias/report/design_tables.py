"""The tables of claims, effects and correlations."""

import math

import pandas as pd

from gamebias.analysis.correlations import ALL, FEWEST
from gamebias.analysis.failures import KINDS
from gamebias.analysis.results import Analysis
from gamebias.report.claims import SOURCES, annotated, checked_claims, how_judged
from gamebias.report.flags import Kind, in_brief, sentences
from gamebias.report.table import ReportTable
from gamebias.report.unlearned import unlearned
from gamebias.report.wording import MISSING, difference, interval, number, p_value, percent, too_few
from gamebias.words import listed


def claims(study: Analysis) -> ReportTable:
    data = annotated(study)
    rows = [
        {
            "compared": f"{row['a']} − {row['b']}",
            "claim": row["sentence"],
            "result": row["result"],
            "difference": difference(row),
            f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"]),
            "corrected interval": interval(row["ci_low_corrected"], row["ci_high_corrected"]),
            "margin": MISSING if math.isnan(row["margin"]) else f"{row['margin']:g}",
            "n": str(row["n"]),
        }
        for row in data.to_dict("records")
    ]
    sources = ", then those of ".join(SOURCES[source] for source in data["source"].unique())
    flags = [flag for claim in checked_claims(study) for flag in claim.flags]
    unseen = sentences(flag for flag in flags if flag.kind == Kind.UNSEEN)
    others = in_brief(flag for flag in flags if flag.kind != Kind.UNSEEN)
    caption = [f"The claims of {sources}.", how_judged(study), *unseen, others]
    return ReportTable(" ".join(caption).strip(), data, pd.DataFrame(rows))


def effects(study: Analysis) -> ReportTable:
    data = study.effects[study.effects["family"] == "primary"]
    rows = [line for row in data.to_dict("records") for line in _effect(study, row)]
    caption = (
        "A main effect is one setting's difference, averaged over the other settings. An "
        "interaction (×) is how much that difference changes with another setting. Holm's p is "
        "from the weaker of an analysis of variance and a rank test."
    )
    if (data["df"] > 1).any():
        caption += (
            " With over two levels, one row tests whether any of them differ, with Greenhouse and "
            "Geisser's correction. The next gives the difference of the two ends, which has no "
            "test of its own here."
        )
    if not (fewest := data["fewest_seeds"].dropna()).empty:
        caption += f" {too_few(fewest.max())}"
    if behind := unlearned(study, list(study.grid.cells.values())):
        caption += f" {behind}"
    trained = [c for c in study.conditions if c.kind == "trained"]
    if outside := [c.name for c in trained if c not in study.grid.cells.values()]:
        caption += f" The grid leaves out {listed(outside)}, where these settings do not apply."
    for measure, note in dict(zip(data["measure"], data["note"], strict=True)).items():
        if note:
            caption += f" In {study.measures[measure].label}, {note}."
    return ReportTable(caption, data, pd.DataFrame(rows))


def _effect(study: Analysis, row: dict) -> list[dict[str, str]]:
    """A p-value shares a line only with the difference that it tests."""
    labels = {factor.name: factor.label for factor in study.grid.factors}
    trend = "trend in " if row["kind"] == "trend" else ""
    factors = row["effect"].removeprefix(trend).split(" × ")
    size = {
        "difference": difference(row),
        f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"]),
    }
    test = {"Holm's p": p_value(row["p_both_holm"]), "verdict": row["verdict"]}
    line = {
        "measure": study.measures[row["measure"]].label,
        "effect": trend + " × ".join(labels[factor] for factor in factors),
        "contrast": f"slope {row['contrast']}" if trend else row["contrast"],
        "n": str(row["n"]),
    }
    line |= size | test
    if row["df"] == 1:
        return [line]
    all_levels = line | {"contrast": "all levels"} | dict.fromkeys(size, "")
    return [all_levels, line | dict.fromkeys(test, "")]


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


def failures(study: Analysis) -> ReportTable:
    """It is empty where no run failed."""
    data = study.failures if study.failures["failed"].any() else study.failures[:0]
    rows = [
        {
            "condition": row["condition"],
            "n": str(row["n"]),
            "failed": str(row["failed"]),
            f"{percent(study.choices.level)} interval": interval(row["ci_low"], row["ci_high"], 2),
            **{kind: str(row[kind]) for kind in KINDS},
        }
        for row in data.to_dict("records")
    ]
    caption = (
        "Failed runs, with an exact interval of the share of seeds that fail. No comparison drops "
        "them: a language of one message has a topsim of 0, and a diverged run ranks last."
    )
    return ReportTable(caption, data, pd.DataFrame(rows))


def correlations(study: Analysis) -> ReportTable:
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
            "r of ranks": number(row["rho"], signed=True, places=2),
            "its interval": interval(row["rho_ci_low"], row["rho_ci_high"], 2),
            "its p": p_value(row["p_ranks"]),
        }
        for row in data.to_dict("records")
    ]
    caption = (
        "Pearson's r of a measure of the language with a score, within each condition "
        f"that has {FEWEST} seeds or more, averaged. The r of ranks is Spearman's. These tests are "
        "exploratory."
    )
    return ReportTable(caption, data, pd.DataFrame(rows))
