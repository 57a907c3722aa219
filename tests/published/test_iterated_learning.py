import pandas as pd

from tests.published.pages import (
    PUBLISHED,
    assert_on_page,
    differences,
    fresh_report,
    means,
    order,
    stated_claims,
)


def eighth_generation(folder):
    runs = pd.read_csv(folder / "report/runs.csv").query("condition == 'as-released'")
    curves = pd.concat(pd.read_csv(folder / run / "metrics.csv") for run in runs["run"])
    topsim = curves.query("epoch == 8 * 2800")["topsim_self_pairs"]
    return f"had {topsim.min():.2f} to {topsim.max():.2f}, with a mean of {topsim.mean():.2f}."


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
