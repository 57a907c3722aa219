from gamebias import load_study
from tests.published.page_numbers import assert_page_says
from tests.published.pages import PUBLISHED, fresh_report, means, stated_claims


def test_the_manual_gives_the_numbers_of_the_study_of_learning_speeds(tmp_path):
    report = fresh_report("learning_speeds", tmp_path)
    runs = load_study(PUBLISHED / "learning_speeds").runs.sort_values("topsim", ascending=False)
    assert list(runs.groupby("condition")["seed"].agg(sorted)) == [list(range(16))] * 4
    topsim = runs.groupby("condition")["topsim"].mean()
    assert_page_says(
        "learning_speeds",
        computed=[
            f"Mean topsim is {topsim['slow-listener']:.2f} if the listener is the slower, "
            f"{topsim['equal']:.2f} at equal speeds, and {topsim['slow-sender']:.2f} if the sender",
            f"leaves it at {topsim['slow-sender-longer']:.2f}",
            means(
                runs,
                topsim="Topsim",
                train_exact_match="Training exact match",
                test_exact_match="Held-out exact match",
            ),
            stated_claims(report),
        ],
    )
