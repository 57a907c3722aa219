"""The tables of the studies' pages, made from what `gamebias report` gives on the published runs.

A table that is missing from its page is printed whole, ready to paste.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gamebias.cli import main
from gamebias.report.wording import difference, interval, p_value

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "outputs/published"


def markdown(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def label(measure):
    return measure.replace("transfer_", "→ ").replace("_", " ")


def effect(row):
    bounds = "" if np.isnan(row.ci_low) else f" {interval(row.ci_low, row.ci_high)}"
    return difference(row._asdict()) + bounds


def means(report, *further):
    runs = pd.read_csv(report / "runs.csv").dropna(axis="columns", how="all")
    measures = ["topsim", *further, "distinct_messages", *runs.filter(regex="^transfer_")]
    rows = []
    for condition, own in runs.groupby("condition", sort=False):
        places = [1 if measure == "distinct_messages" else 3 for measure in measures]
        cells = [
            f"{own[m].mean():.{p}f} ± {own[m].std():.{p}f}"
            for m, p in zip(measures, places, strict=True)
        ]
        rows.append([condition, len(own), *cells])
    return markdown(["Language", "Seeds", *map(label, measures)], rows)


def claims_table(table, heading):
    rows = [[row.claim, effect(row), row.result] for row in table.itertuples()]
    return markdown(["Claim", heading, "Result"], rows)


def stated_claims(report):
    return claims_table(pd.read_csv(report / "tables/claims.csv"), "Difference")


def effects(report, kinds=("main effect", "interaction")):
    primary = pd.read_csv(report / "effects.csv").query("family == 'primary'")
    rows = [
        [label(row.measure), row.effect, effect(row), p_value(row.p_both_holm), row.verdict]
        for row in primary[primary["kind"].isin(kinds)].itertuples()
    ]
    return markdown(["Measure", "Effect", "Difference", "p", "Verdict"], rows)


def differences(tests, query):
    rows = [
        [row.a, row.b, label(row.measure), effect(row), p_value(p), row.verdict]
        for row in tests.query(query).itertuples()
        for p in [max(row.p, row.p_ranks) if row.family == "exploratory" else row.p_holm]
    ]
    assert rows, f"No comparison has {query}."
    return markdown(["a", "b", "Measure", "a − b", "p", "Verdict"], rows)


def order(report):
    table = pd.read_csv(report / "tables/expressivity.csv")
    return markdown(["a", "b", "a's expressivity"], table[["a", "b", "outcome"]].to_numpy())


def fresh_report(name, out):
    """Report on a published study, and check that its stored report has the same numbers."""
    assert main(["report", str(PUBLISHED / name), "--out", str(out)]) == 0
    for table in ("runs.csv", "comparisons.csv", "effects.csv", "correlations.csv"):
        stored = pd.read_csv(PUBLISHED / name / "report" / table)
        pd.testing.assert_frame_equal(stored, pd.read_csv(out / table))
    return out


def assert_on_page(*tables, name):
    (path,) = (ROOT / "docs").rglob(f"{name}.md")
    page = path.read_text()
    # A table must stand whole, so that the page cannot keep a row which the report has lost.
    whole = [f"\n\n{table}\n" if table.startswith("|") else table for table in tables]
    missing = [table for table in whole if table not in page + "\n"]
    if missing:
        pytest.fail("\n".join([f"Not in {path.name}:", *missing]), pytrace=False)
