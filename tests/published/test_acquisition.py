import pandas as pd

from tests.published.page_numbers import assert_page_says, cost, only_row
from tests.published.pages import fresh_report, markdown, stated_claims

TASKS = ["autoenc", "mixed", "linear"]


def epochs_and_scores(runs):
    def cell(*words):
        own = runs[runs["condition"] == "-".join(words)]
        return f"{own['acquisition_speed'].median():g} / {own['test_exact_match'].mean():.2f}"

    rows = [
        [agent.upper(), f"`{language}`", *(cell(language, task, agent) for task in TASKS)]
        for agent in ("lstm", "gru")
        for language in ("identity", "rotated")
    ]
    return markdown(["Listener", "Language", *(f"`{task}`" for task in TASKS)], rows)


def test_the_manual_gives_the_numbers_of_the_acquisition_study(tmp_path):
    report = fresh_report("acquisition", tmp_path)
    runs = pd.read_csv(report / "runs.csv")
    assert list(runs.groupby("condition").size()) == [15] * 12
    assert runs["acquired"].all()
    assert not runs[runs["condition"].str.endswith("linear-lstm")]["test_exact_match"].any()

    tests = pd.read_csv(report / "comparisons.csv")
    for claim in pd.read_csv(report / "tables/claims.csv").itertuples():
        a, b = (name.replace("lstm", "gru") for name in (claim.a, claim.b))
        of_gru = only_row(tests, f"a == '{a}' and b == '{b}' and measure == '{claim.measure}'")
        assert (claim.result, of_gru.verdict) == ("reproduced", claim.claimed)

    (topsim,) = runs.query("language == 'rotated'")["topsim"].round(2).unique()
    slowest = runs[runs["condition"].str.endswith("linear-gru")]["acquisition_speed"]
    assert_page_says(
        "acquisition",
        computed=[
            cost("acquisition"),
            f"is −{-topsim}.",
            epochs_and_scores(runs),
            stated_claims(report),
            f"our runs took {slowest.min():g} to {slowest.max():g} epochs",
        ],
        quoted=["In EGG 1.0", "got 0.95 to 0.96", "got at most 0.09"],
    )
