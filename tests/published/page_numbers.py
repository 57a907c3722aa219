"""Checks that a study's page has no number which its test has not accounted for."""

import json
import re

from tests.published.pages import PUBLISHED, ROOT

FRACTION = re.compile(r"\d\.\d|\d%")
UNCHECKED = re.compile(r"\]\([^)]*\)|95% interval")  # a link's address, and the level


def on_one_line(text):
    return " ".join(text.split())


def assert_page_says(name, computed, quoted=()):
    """The page has each `computed` table or phrase, and no other fraction or percentage.

    `quoted` are the phrases whose numbers are not ours to compute, such as a paper's.
    """
    page = (ROOT / f"docs/studies/{name}.md").read_text()
    # A table must stand whole, so that the page cannot keep a row which the report has lost.
    missing = [text for text in computed if text.startswith("|") and f"\n\n{text}\n" not in page]
    rest = on_one_line(page)
    for text in (*computed, *quoted):
        if on_one_line(text) not in rest and text not in missing:
            missing.append(text)
        rest = rest.replace(on_one_line(text), "…")
    assert not missing, "\n".join([f"Not in {name}.md:", *missing])
    unchecked = [word for word in UNCHECKED.sub("", rest).split() if FRACTION.search(word)]
    assert not unchecked, f"No test gives these numbers of {name}.md: {unchecked}"


def cost(study):
    """How many runs a published study has, and how long they took."""
    records = [json.loads(p.read_text()) for p in (PUBLISHED / study).glob("*/seed-*/run.json")]
    stages = [stage for r in records for stage in (r["training"], *r["transfers"].values())]
    minutes = sum(stage["seconds"] for stage in stages) / 60
    time = (
        f"{minutes:.0f} minutes of one core" if minutes < 60 else f"{minutes / 60:.0f} core-hours"
    )
    return f"That makes {len(records)} runs, which took about {time}."


def only_row(table, query):
    (row,) = table.query(query).itertuples()
    return row
