import re

import pandas as pd

from benchmarks import halves
from gamebias import load_study
from gamebias.analysis import failures, signs
from tests.published.page_numbers import assert_page_says, cost, only_row
from tests.published.pages import PUBLISHED, effect, fresh_report, markdown

PAIRS = {
    "Neither annealed, as in the paper": ("referential", "reconstruction"),
    "Both annealed": ("referential-annealed", "reconstruction-annealed"),
    "Only reconstruction annealed, as in their code": ("referential", "reconstruction-annealed"),
}


def claims_by_schedule(claims):
    rows = []
    for text, own in claims.groupby("claim", sort=False):
        found = [only_row(own, f"a == '{a}' and b == '{b}'") for a, b in PAIRS.values()]
        rows.append([text, *(f"**{row.result}**: {effect(row)}" for row in found)])
    return markdown(["The paper's claim", *PAIRS], rows)


def overfitting(study):
    own = study.curves().query("condition == 'reconstruction'")
    curve = own.groupby("epoch")["test_score"].mean()
    end = study.runs.query("condition == 'reconstruction'")["test_score"].mean()
    return (
        f"peaks at {curve.max():.3f} near epoch {curve.idxmax()} and ends at {end:.3f}, "
        f"where a listener that ignores the message scores {31 / 36:.3f}."
    )


def false_alarms(study):
    counts = halves.count(study)[["splits", "released", "ours"]].sum()
    shares = counts / counts["splits"]
    return [f"in {shares['released']:.1%} of the splits", f"does so in {shares['ours']:.1%}."]


def assert_topsim_has_not_settled(study):
    topsim = study.measures["topsim"]
    curves = {condition.name: failures.curves(condition, topsim) for condition in study.conditions}
    assert all(signs.fall(each, margin=0.02) for each in curves.values())
    assert signs.drift(curves["referential"], margin=0.02) < 0


def test_the_manual_gives_the_numbers_of_the_paper_study(tmp_path, capsys):
    report = fresh_report("paper", tmp_path)
    assert re.search(r"^reconstruction-annealed +10 ", capsys.readouterr().out, re.MULTILINE)
    seeds = pd.read_csv(report / "runs.csv").groupby("condition")["seed"].agg(sorted)
    assert list(seeds) == [list(range(10))] * 4

    order = pd.read_csv(report / "tables/expressivity.csv").set_index(["a", "b"])["outcome"]
    assert order["referential", "reconstruction"] == "more"
    assert order["referential-annealed", "reconstruction-annealed"] == "less"
    effects = pd.read_csv(report / "effects.csv").query("family == 'primary'")
    assert list(effects.query("kind == 'interaction'")["verdict"]) == ["positive"] * 3
    assert list(effects.query("kind == 'main effect'")["verdict"]) == ["inconclusive"] * 6

    study = load_study(PUBLISHED / "paper", baseline="reconstruction-annealed")
    assert_topsim_has_not_settled(study)
    spearman = only_row(study.comparisons, "measure == 'topsim_spearman' and a == 'referential'")
    attributes = only_row(
        pd.read_csv(report / "comparisons.csv"),
        "measure == 'attribute_accuracy_transfer_reconstruction' and b == 'reconstruction'",
    )
    assert (spearman.verdict, attributes.verdict) == ("higher", "inconclusive")
    claims = pd.read_csv(report / "tables/claims.csv")
    assert_page_says(
        "replication",
        computed=[
            cost("paper"),
            claims_by_schedule(claims),
            overfitting(study),
            f"is {effect(attributes)}, which is inconclusive",
            f"supports the first claim, with {effect(spearman)}",
            *false_alarms(study),
        ],
        quoted=["by 0.9 each epoch, down to 0.1"],
    )


def test_the_candidates_study_has_no_verdict_and_two_trends(tmp_path):
    report = fresh_report("candidates", tmp_path)
    tests = pd.read_csv(report / "comparisons.csv")
    assert list(tests.query("family == 'primary'")["verdict"]) == ["inconclusive"] * 30
    trends = pd.read_csv(report / "effects.csv").query("kind == 'trend'").set_index("measure")
    assert list(trends.loc[["distinct_messages", "topsim"], "verdict"]) == ["positive", "negative"]
