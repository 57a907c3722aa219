import re

import pandas as pd

from benchmarks import halves
from gamebias import load_study
from tests.published.pages import (
    PUBLISHED,
    ROOT,
    assert_on_page,
    claims_table,
    differences,
    effect,
    effects,
    fresh_report,
    label,
    markdown,
    means,
    order,
)


def claims(table, a, b):
    pair = table[(table["a"] == a) & (table["b"] == b)]
    assert len(pair) == 3
    return claims_table(pair, f"{a} − {b}")


def false_alarms(study):
    table = halves.count(study)
    rows = [
        [label(r.measure), r.condition, r.splits, r.released, r.ours] for r in table.itertuples()
    ]
    splits = table["splits"].sum()
    shares = [f"{table[test].sum() / splits:.1%}" for test in ("released", "ours")]
    header = ["Measure", "Language", "Splits", "Released test", "Welch over seeds"]
    return markdown(header, [*rows, ["All", "", splits, *shares]])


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
        name="replication",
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
        name="replication",
    )
