import pandas as pd

from gamebias import load_study
from tests.published.page_numbers import assert_page_says, only_row
from tests.published.pages import PUBLISHED, effect, fresh_report, means, stated_claims


def test_the_manual_gives_the_numbers_of_task_and_talk(tmp_path):
    report = fresh_report("task_and_talk", tmp_path)
    runs = load_study(PUBLISHED / "task_and_talk").runs
    assert list(runs.groupby("condition")["seed"].agg(sorted)) == [list(range(16))] * 6
    middle = runs.query("condition == 'remembers-12'")
    held_out = middle["test_score"]
    learned = (runs[runs["condition"].str.endswith("-12")]["train_score"] >= 0.99).sum()
    best = runs[runs["condition"].str.endswith("-4")]["train_score"].max()
    tests = pd.read_csv(report / "comparisons.csv").query("measure == 'topsim'")
    remembers = only_row(tests, "a == 'remembers-12' and b == 'remembers-64'")
    forgets = only_row(tests, "a == 'forgets-12' and b == 'forgets-64'")
    memory = only_row(tests, "a == 'forgets-64' and b == 'remembers-64'")
    assert_page_says(
        "task_and_talk",
        computed=[
            f"only {learned} of 32 pairs reach a training score of 0.99",
            f"run from {held_out.min():.2f} to {held_out.max():.2f}",
            f"with the training score is {held_out.corr(middle['train_score']):.2f}",
            f"The best of the 32 runs has a training score of {best:.2f}",
            means(runs, train_score="Training score", test_score="Held-out score", topsim="Topsim"),
            stated_claims(report),
            f"{effect(remembers)} with memory, and {effect(forgets)} without",
            f"less with 64 replies: {effect(memory)}",
        ],
        quoted=["25.6%, 38.5% and 74.4%", "80% of each batch"],
    )
