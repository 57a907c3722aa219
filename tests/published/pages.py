"""The tables of the studies' pages, made from what `gamebias report` gives on the published runs.

A table that is missing from its page is printed whole, ready to paste.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gamebias.cli import main
from gamebias.report.wording import difference, interval, number

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "outputs/published"


def markdown(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def effect(row):
    bounds = "" if np.isnan(row.ci_low) else f" {interval(row.ci_low, row.ci_high)}"
    return difference(row._asdict()) + bounds


def stated_claims(report):
    table = pd.read_csv(report / "tables/claims.csv")
    rows = [[row.sentence, effect(row), row.result] for row in table.itertuples()]
    return markdown(["Claim", "Difference", "Result"], rows)


def means(runs, **columns):
    """A row for each condition. Each keyword is a measure, with its heading."""
    table = runs.groupby("condition", sort=False)[list(columns)].mean()
    rows = [[f"`{name}`", *(number(x, places=2) for x in row)] for name, row in table.iterrows()]
    return markdown(["Condition", *columns.values()], rows)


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
