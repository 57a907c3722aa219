import pandas as pd

from tests.published.pages import (
    assert_on_page,
    differences,
    effect,
    fresh_report,
    means,
    stated_claims,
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
