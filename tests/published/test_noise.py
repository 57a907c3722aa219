import pandas as pd

from gamebias import load_study
from tests.published.page_numbers import assert_page_says, only_row
from tests.published.pages import PUBLISHED, effect, fresh_report, stated_claims


def test_the_manual_gives_the_numbers_of_the_noise_study(tmp_path):
    report = fresh_report("noise", tmp_path)
    runs = load_study(PUBLISHED / "noise").runs.groupby("condition")
    assert list(runs["seed"].agg(sorted)) == [list(range(40))] * 8
    topsim, learned = runs["topsim"].mean(), runs["train_score"].mean()
    tests = pd.read_csv(report / "comparisons.csv").query("measure == 'topsim'")
    gain = only_row(tests, "a == 'per-attribute-0' and b == 'per-attribute-0.4'")
    assert (gain.family, gain.verdict) == ("primary", "lower")
    assert_page_says(
        "noise",
        computed=[
            f"rises from {topsim['per-attribute-0']:.2f} without noise to "
            f"{topsim['per-attribute-0.4']:.2f} at a noise of 0.4",
            f"`per-attribute-0` less `per-attribute-0.4` is {effect(gain)}",
            f"Its final accuracy is {learned['all-or-nothing-0.4']:.2f}, where every other "
            f"condition has at least {learned.drop('all-or-nothing-0.4').min():.2f}",
            stated_claims(report),
        ],
        quoted=["0, 0.1, 0.2 or 0.4", "At 0.1 and 0.2", "**The control fails at 0.4.**"],
    )
