"""The manual's findings are what `gamebias report` gives on the published runs.

A table that is missing from its page is printed whole, ready to paste.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import halves
from gamebias import load_study
from gamebias.cli import main
from gamebias.report.wording import difference, interval, p_value

ROOT = Path(__file__).parents[1]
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


def claims(table, a, b):
    pair = table[(table["a"] == a) & (table["b"] == b)]
    assert len(pair) == 3
    return claims_table(pair, f"{a} − {b}")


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


def false_alarms(study):
    table = halves.count(study)
    rows = [
        [label(r.measure), r.condition, r.splits, r.released, r.ours] for r in table.itertuples()
    ]
    splits = table["splits"].sum()
    shares = [f"{table[test].sum() / splits:.1%}" for test in ("released", "ours")]
    header = ["Measure", "Language", "Splits", "Released test", "Welch over seeds"]
    return markdown(header, [*rows, ["All", "", splits, *shares]])


def eighth_generation(folder):
    runs = pd.read_csv(folder / "report/runs.csv").query("condition == 'as-released'")
    curves = pd.concat(pd.read_csv(folder / run / "metrics.csv") for run in runs["run"])
    topsim = curves.query("epoch == 8 * 2800")["topsim_self_pairs"]
    return f"had {topsim.min():.2f} to {topsim.max():.2f}, with a mean of {topsim.mean():.2f}."


def fresh_report(name, out):
    """Report on a published study, and check that its stored report has the same numbers."""
    assert main(["report", str(PUBLISHED / name), "--out", str(out)]) == 0
    for table in ("runs.csv", "comparisons.csv", "effects.csv", "correlations.csv"):
        stored = pd.read_csv(PUBLISHED / name / "report" / table)
        pd.testing.assert_frame_equal(stored, pd.read_csv(out / table))
    return out


def assert_on_page(*tables, name="replication"):
    page = (ROOT / f"docs/{name}.md").read_text()
    # A table must stand whole, so that the page cannot keep a row which the report has lost.
    whole = [f"\n\n{table}\n" if table.startswith("|") else table for table in tables]
    missing = [table for table in whole if table not in page + "\n"]
    if missing:
        pytest.fail("\n".join([f"Not in docs/{name}.md:", *missing]), pytrace=False)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])


def test_the_manual_gives_the_numbers_of_the_paper_study(tmp_path, capsys):
    report = fresh_report("paper", tmp_path)
    assert re.search(r"^reconstruction-annealed +10 ", capsys.readouterr().out, re.MULTILINE)
    seeds = pd.read_csv(report / "runs.csv").groupby("condition")["seed"].agg(sorted)
    assert list(seeds) == [list(range(10))] * 4

    planned = pd.read_csv(report / "tables/claims.csv")
    tests = pd.read_csv(report / "comparisons.csv")
    study = load_study(PUBLISHED / "paper", baseline="referential")
    schedule = (
        "differs_in == 'channel.decay' and (family == 'primary' or measure == 'distinct_messages')"
    )
    assert_on_page(
        means(report),
        claims(planned, "referential", "reconstruction"),
        order(report),
        claims(planned, "referential-annealed", "reconstruction-annealed"),
        effects(report),
        differences(
            tests,
            "measure == 'attribute_accuracy_transfer_reconstruction'"
            " and (a == 'reconstruction' or b == 'reconstruction')",
        ),
        differences(tests, schedule),
        claims(planned, "referential", "reconstruction-annealed"),
        differences(
            study.comparisons, "measure == 'topsim_spearman' and a == 'reconstruction-annealed'"
        ),
        false_alarms(study),
    )

    primary = tests.query("family == 'primary'")
    undecided = primary.query("verdict == 'inconclusive'")[["a", "b", "measure"]]
    assert len(primary) == 12
    assert undecided.to_numpy().tolist() == [
        ["referential", "referential-annealed", "transfer_reconstruction"],
        ["referential-annealed", "reconstruction-annealed", "transfer_referential"],
    ]

    readme = " ".join((ROOT / "README.md").read_text().split())
    for row in planned.query("a != 'referential' or b == 'reconstruction'").itertuples():
        assert effect(row) in readme


def test_the_manual_gives_the_numbers_of_the_candidates_study(tmp_path):
    report = fresh_report("candidates", tmp_path)
    tests = pd.read_csv(report / "comparisons.csv")
    assert list(tests.query("family == 'primary'")["verdict"]) == ["inconclusive"] * 30
    assert set(pd.read_csv(report / "tables/expressivity.csv")["outcome"]) == {"undecided"}
    (games,) = tests.query(
        "measure == 'transfer_reconstruction' and a == 'referential' and b == 'reconstruction'"
    ).itertuples()
    assert_on_page(
        means(report),
        effect(games),
        differences(tests, "measure == 'distinct_messages' and b != 'reconstruction'"),
        effects(report, ["trend"]),
    )


def test_the_manual_gives_the_numbers_of_the_acquisition_study(tmp_path):
    report = fresh_report("acquisition", tmp_path)
    runs = pd.read_csv(report / "runs.csv")
    assert list(runs.groupby("condition").size()) == [15] * 12
    assert runs["acquired"].all()

    def cell(*words):
        own = runs[runs["condition"] == "-".join(words)]
        return f"{own['acquisition_speed'].median():g} / {own['test_exact_match'].mean():.2f}"

    tasks = ["autoenc", "mixed", "linear"]
    rows = [
        [agent, language, *(cell(language, task, agent) for task in tasks)]
        for agent in ("lstm", "gru")
        for language in ("identity", "rotated")
    ]
    table = markdown(["Cell", "Language", *tasks], rows)
    slowest = runs[runs["condition"].str.endswith("linear-gru")]["acquisition_speed"]
    spread = f"took {slowest.min():g} to {slowest.max():g} epochs"
    assert_on_page(table, stated_claims(report), spread, name="acquisition")


def test_the_manual_gives_the_numbers_of_the_iterated_learning_study(tmp_path):
    report = fresh_report("iterated_learning", tmp_path)
    seeds = pd.read_csv(report / "runs.csv").groupby("condition")["seed"].agg(sorted)
    assert list(seeds) == [list(range(10))] * 3
    tests = pd.read_csv(report / "comparisons.csv")
    assert_on_page(
        means(report, "topsim_self_pairs", "test_score"),
        stated_claims(report),
        differences(tests, "family == 'primary' and measure.str.startswith('transfer')"),
        order(report),
        eighth_generation(PUBLISHED / "iterated_learning"),
        name="iterated_learning",
    )


def test_the_manual_gives_the_numbers_of_the_ease_of_teaching_study(tmp_path):
    report = fresh_report("ease_of_teaching", tmp_path)
    seeds = pd.read_csv(report / "runs.csv").groupby("condition")["seed"].agg(sorted)
    assert list(seeds) == [list(range(26))] * 3
    ease = "ease_of_teaching_transfer_referential-5-linear"
    tests = pd.read_csv(report / "comparisons.csv")
    (gap,) = tests.query(
        "measure == 'topsim_self_pairs_spearman' and b == 'no-resets'"
    ).itertuples()
    assert_on_page(
        means(report, "topsim_self_pairs_spearman", ease, "train_score"),
        effect(gap),
        stated_claims(report),
        differences(tests, "family == 'primary' and a == 'no-resets'"),
        name="ease_of_teaching",
    )


def test_the_manual_gives_the_verdict_on_bf16(tmp_path):
    assert_on_page(stated_claims(fresh_report("precision", tmp_path)), name="performance")


def test_the_published_studies_are_small_and_hold_no_weights_or_paths():
    files = [path for path in PUBLISHED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 25e6
    assert not [path for path in files if path.suffix in (".npz", ".log")]
    texts = [path for path in files if path.suffix in (".csv", ".json", ".yaml", ".html", ".tex")]
    assert len(texts) > 300
    absolute = re.compile(r"""(?:^|[\s"'=>])/[\w.-]+/[\w.-]+""")
    assert not [path for path in texts if absolute.search(path.read_text())]


@pytest.mark.parametrize(("seeds", "ways"), [(4, 3), (5, 10), (10, 126)])
def test_each_way_to_halve_the_seeds_counts_once(seeds, ways):
    found = halves.splits(seeds)
    assert len({frozenset(map(frozenset, split)) for split in found}) == len(found) == ways
    assert all(sorted(a + b) == list(range(seeds)) for a, b in found)


def test_only_the_released_test_mistakes_the_spread_of_seeds_for_an_effect():
    rng = np.random.default_rng(0)
    counts = []
    for _ in range(5):
        curves = rng.normal(0, 0.03, (10, 1)) + rng.normal(0, 0.003, (10, 100))
        counts.append(halves.false_alarms(curves, curves[:, -10:].mean(axis=1)))
    totals = pd.DataFrame(counts).sum()
    assert totals["released"] / totals["splits"] > 0.9
    assert totals["ours"] / totals["splits"] < 0.07
