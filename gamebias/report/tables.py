"""The report's tables of means and of tests."""

import math

import pandas as pd

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition, shown
from gamebias.analysis.labels import OF_LEARNING
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import (
    OF_OWN_GAME,
    ON_A_GAME_S_SCALE,
    StudyMeasure,
)
from gamebias.analysis.verdicts import p_of_both
from gamebias.report import design_tables
from gamebias.report.cautions import problem_table
from gamebias.report.channel_words import without_symbols
from gamebias.report.frequency_words import weighted_scores
from gamebias.report.table import ReportTable
from gamebias.report.wording import (
    MISSING,
    difference,
    interval,
    number,
    p_value,
    percent,
    too_few,
    unseen,
)

NOISY = "through noise"


def tables(study: Analysis) -> dict[str, ReportTable]:
    """By file name. A table with no rows is left out."""
    tests, order = study.comparisons, study.expressivity
    is_exploratory = tests["family"] == "exploratory"
    others = [m for m in study.measures.values() if m not in study.main_measures]
    outcomes = order["outcome"].replace({"more": "a more expressive", "less": "b more expressive"})
    problems = problem_table(study)
    found = {
        "claims": design_tables.claims(study),
        "effects": design_tables.effects(study),
        "correlations": design_tables.correlations(study),
        "failures": design_tables.failures(study),
        "summary": summary(study, study.main_measures),
        "measures": summary(study, [m for m in others if m.is_of_language]),
        "details": summary(study, [m for m in others if _is_detail(m)]),
        "learning": summary(study, [m for m in others if _is_of_learning(m)]),
        "earlier": summary(study, [m for m in others if m.at and m.column == "test_score"]),
        "scores": _scores(study),
        "weighted": weighted_scores(study),
        "comparisons": comparisons(study, tests[~is_exploratory]),
        "exploratory": comparisons(study, tests[is_exploratory]),
        "expressivity": ReportTable(
            "Definition 4.1 for each pair.",
            order if study.has_transfers else order[:0],
            order[["a", "b"]].assign(outcome=outcomes, **{"differ in": order["differs_in"]}),
        ),
        "conditions": _conditions(study),
        "problems": ReportTable("Runs that need attention.", problems, problems),
    }
    return {name: table for name, table in found.items() if not table.data.empty}


def summary(study: Analysis, measures: list[StudyMeasure]) -> ReportTable:
    data = study.summary[study.summary["measure"].isin([m.name for m in measures])]
    cells = {(row["condition"], row["measure"]): row for row in data.to_dict("records")}
    rows = []
    for condition in study.conditions:
        n = failures.size(condition)
        row = {"condition": condition.name, "n": str(n)}
        for measure in measures:
            cell = cells.get((condition.name, measure.name))
            row[measure.label] = _mean_and_sd(cell) if cell else MISSING
            if cell and cell["n"] != n:
                row[measure.label] += f" (n={cell['n']})"
        rows.append(row)
    caption = "Mean ± standard deviation of n seeds, or n imported languages."
    if study.failures["failed"].any():
        caption += " Failed runs count, with the values that they have in a comparison."
    if any(measure.is_censored for measure in measures):
        caption += " Epochs to learn are medians, with the seeds that never learned."
    if without_symbols(study) and any(measure.name == "posdis" for measure in measures):
        caption += " " + without_symbols(study)
    if any("(n=" in cell for row in rows for cell in list(row.values())[2:]):
        caption += " A cell gives its own n where some of them have no value."
    return ReportTable(caption, data, pd.DataFrame(rows))


def comparisons(study: Analysis, data: pd.DataFrame) -> ReportTable:
    is_exploratory = bool((data["family"] == "exploratory").all())
    p, p_label = ("p_both", "p") if is_exploratory else ("p_holm", "Holm's p")
    level = f"{percent(study.choices.level)} interval"
    rows = [
        {
            "a": row["a"],
            "b": row["b"],
            "measure": study.measures[row["measure"]].label,
            "n": str(row["n"]) if row["n_a"] == row["n_b"] else f"{row['n_a']}, {row['n_b']}",
            "a − b": difference(row),
            level: interval(row["ci_low"], row["ci_high"]),
            "d": number(row["effect_size"], places=2),
            "agree": MISSING if pd.isna(row["seeds_agree"]) else str(row["seeds_agree"]),
            p_label: p_value(row[p]),
            "margin": MISSING if math.isnan(row["margin"]) else f"{row['margin']:g}",
            "verdict": (row["verdict"] if row["n_a"] or row["n_b"] else "not compared")
            + ("*" if " " in row["differs_in"] else ""),
        }
        for row in data.assign(p_both=p_of_both(data["p"], data["p_ranks"])).to_dict("records")
    ]
    caption = (
        "Differences of a from b, with Cohen's d (of the differences, where seeds are paired). "
        "The p-value is from the weaker of the t-test and the rank test."
    )
    text = pd.DataFrame(rows)
    if (few := data.dropna(subset="fewest_seeds")).empty:
        text = text.drop(columns="agree", errors="ignore")
    else:
        caption += " “Agree” counts the paired seeds whose difference has the same sign. "
        caption += too_few(few["fewest_seeds"].max(), few["unit"].iloc[0])
        if len(few) < (data["test"] != "none").sum():
            caption += " That holds for only some of the rows."
    if is_exploratory:
        caption += " These tests are exploratory: they are not corrected, and decide nothing."
    if not (equal := data[data["verdict"] == "equivalent"]).empty:
        fewest = equal.sort_values("n").iloc[0]
        caption += " " + unseen(fewest["n"], fewest["unit"], fewest["unseen_share"])
    if (data["test"] == "ranks").any():
        caption += " Epochs to learn are compared by their medians and ranks alone."
    if (data["family"] == "paper").any():
        caption += " Tests that only the claims of Guo et al. need are corrected apart."
    if any(row["verdict"].endswith("*") for row in rows):
        caption += " * The conditions differ in more than one setting."
    return ReportTable(caption, data, text, minor=("d", "margin", "agree"))


def own_game(study: Analysis) -> ReportTable:
    """How well each condition's agents play the game that they were trained on."""
    means = study.summary.set_index(["condition", "measure"])["mean"].to_dict()
    data = study.summary[study.summary["measure"] == "test_score"]
    cells = {row["condition"]: row for row in data.to_dict("records")}
    rows = [
        {
            "condition": c.name,
            "own game": c.scores(None)[0].name,
            "training": number(means.get((c.name, "train_score"), math.nan)),
            "held out": _mean_and_sd(cells[c.name]) if c.name in cells else MISSING,
            NOISY: number(means.get((c.name, _noisy_score(c)), math.nan)),
            "no message": number(c.score_level(None, "baseline")),
        }
        for c in study.conditions
        if c.scores(None)
    ]
    return ReportTable("Mean scores on the agents' own game.", data, _without_idle_noise(rows))


def _noisy_score(condition: Condition) -> str:
    return "test_channel_score" if condition.has_test_split else "train_channel_score"


def _without_idle_noise(rows: list[dict]) -> pd.DataFrame:
    """The column of scores through noise is only for a study that has some."""
    table = pd.DataFrame(rows)
    if rows and table[NOISY].replace(MISSING, None).isna().all():
        return table.drop(columns=NOISY)
    return table


def _is_detail(measure: StudyMeasure) -> bool:
    """A held-out score that one's own game adds, which the table of scores has no column for."""
    is_own = measure.column not in OF_OWN_GAME and not measure.at
    return measure.column in ON_A_GAME_S_SCALE or (measure.column.startswith("test_") and is_own)


def _is_of_learning(measure: StudyMeasure) -> bool:
    return measure.column in OF_LEARNING.keys() - {"acquired"} and not measure.at


def _mean_and_sd(cell: dict) -> str:
    if cell["measure"].startswith("acquisition_speed"):
        median = "never" if math.isinf(cell["median"]) else f"{cell['median']:,g}"
        return median + (f" ({cell['censored']} never)" if cell["censored"] else "")
    places = 1 if cell["measure"] == "distinct_messages" else 3
    centre, sd = (number(cell[key], places=places) for key in ("mean", "sd"))
    return centre if cell["n"] == 1 else f"{centre} ± {sd}"


def _scores(study: Analysis) -> ReportTable:
    means = study.summary.set_index(["condition", "measure"])["mean"].to_dict()
    rows = []
    for condition in study.conditions:
        for measure in (study.measures["test_score"], *study.targets):
            if not (scores := condition.scores(measure.key)) or not condition.has_test_split:
                continue
            accuracy = "test_attribute_accuracy"
            accuracy = f"attribute_accuracy_{measure.name}" if measure.key else accuracy
            noisy = f"channel_score_{measure.name}" if measure.key else "test_channel_score"
            peaks = StudyMeasure("peak", "peak", "peak", measure.key)
            candidates = sorted({score.candidates for score in scores if score.candidates})
            rows.append(
                {
                    "condition": condition.name,
                    "game": measure.label if measure.key else "own game",
                    "score": scores[0].name,
                    "candidates": ", ".join(map(str, candidates)),
                    "held out": means.get((condition.name, measure.name), math.nan),
                    NOISY: means.get((condition.name, noisy), math.nan),
                    "peak": pd.Series(condition.sample(peaks).values(), dtype=float).mean(),
                    "no message": condition.score_level(measure.key, "baseline"),
                    "ceiling": condition.score_level(measure.key, "ceiling"),
                    "attribute accuracy": means.get((condition.name, accuracy), math.nan),
                }
            )
    data = _without_idle_noise(rows)
    text = data.map(lambda value: number(value) if isinstance(value, float) else value)
    caption = (
        "Mean held-out scores, with each run's best evaluation (peak), a listener that ignores the "
        "message, and the ceiling that message collisions set."
    )
    return ReportTable(caption, data, text)


def _conditions(study: Analysis) -> ReportTable:
    rows = [
        {"condition": c.name, "runs": str(len(c.finished))}
        | {key: shown(key, c.settings[key]) if key in c.settings else "" for key in study.varying}
        for c in study.conditions
    ]
    return ReportTable(
        "The settings in which conditions differ.", pd.DataFrame(rows), pd.DataFrame(rows)
    )
