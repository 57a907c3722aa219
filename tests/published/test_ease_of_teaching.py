import pandas as pd

from tests.published.page_numbers import assert_page_says, cost, only_row
from tests.published.pages import effect, fresh_report, stated_claims

EASE = "ease_of_teaching_transfer_referential-5-linear"
THEIR_TOPSIM = "topsim_self_pairs_spearman"


def test_the_manual_gives_the_numbers_of_the_ease_of_teaching_study(tmp_path):
    report = fresh_report("ease_of_teaching", tmp_path)
    runs = pd.read_csv(report / "runs.csv").groupby("condition")
    assert list(runs["seed"].agg(sorted)) == [list(range(26))] * 3
    results = pd.read_csv(report / "tables/claims.csv")["result"]
    assert list(results) == ["reproduced", "inconclusive", "inconclusive"]

    tests = pd.read_csv(report / "comparisons.csv")
    assert len(tests.query("family == 'primary'")) == 6
    control = only_row(tests, f"measure == '{EASE}' and a == 'no-resets'")
    gap = only_row(tests, f"measure == '{THEIR_TOPSIM}' and b == 'no-resets'")
    ease, topsim = runs[EASE].mean(), runs[THEIR_TOPSIM].mean()
    assert_page_says(
        "ease_of_teaching",
        computed=[
            f"accuracy of {ease['resets']:.3f} while they learn the language, "
            f"against {ease['no-resets']:.3f} if it is not",
            cost("ease_of_teaching"),
            stated_claims(report),
            f"`{control.a}` less `{control.b}` is {effect(control)}",
            f"We have {topsim['resets']:.2f} and {topsim['no-resets']:.2f}",
            f"they differ by {effect(gap)}",
        ],
        quoted=[
            "the paper has 0.59 with resets and 0.51 without",
            "a random language scores about 0.14",
            "an ease of teaching of 0.92, and a permuted one 0.72. Ours gives 0.93 and 0.72.",
        ],
    )
