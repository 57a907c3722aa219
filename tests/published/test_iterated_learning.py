import pandas as pd

from tests.published.page_numbers import assert_page_says, cost, only_row
from tests.published.pages import PUBLISHED, fresh_report, stated_claims


def eighth_generation(runs):
    folders = runs.query("condition == 'as-released'")["run"]
    files = [PUBLISHED / "iterated_learning" / folder / "metrics.csv" for folder in folders]
    topsim = pd.concat(map(pd.read_csv, files)).query("epoch == 8 * 2800")["topsim_self_pairs"]
    return f"had {topsim.min():.2f} to {topsim.max():.2f}, with a mean of {topsim.mean():.2f}."


def test_the_manual_gives_the_numbers_of_the_iterated_learning_study(tmp_path):
    report = fresh_report("iterated_learning", tmp_path)
    runs = pd.read_csv(report / "runs.csv")
    assert list(runs.groupby("condition")["seed"].agg(sorted)) == [list(range(10))] * 3

    order = pd.read_csv(report / "tables/expressivity.csv").query("b == 'no-resets'")
    assert list(order["outcome"]) == ["more"] * 2
    tests = pd.read_csv(report / "comparisons.csv").query("family == 'primary'")
    assert list(tests.query("b == 'no-resets'")["verdict"]) == ["higher"] * 8

    of_score = tests.query("measure == 'test_score' and a == 'as-released'")
    leak, gain = (only_row(of_score, f"b == '{name}'") for name in ("no-leak", "no-resets"))
    assert leak.verdict == "inconclusive"
    means = runs.groupby("condition").mean(numeric_only=True)
    treated, control = means.loc["no-leak"], means.loc["no-resets"]
    ratio = treated / control
    assert control["transfer_reconstruction"] < 1 - (1 / 8) * (7 / 8)  # the mean item's 1−MSE
    assert_page_says(
        "iterated_learning",
        computed=[
            f"reaches {treated['topsim']:.2f}, against {control['topsim']:.2f} for one pair",
            f"items reaches {treated['test_score']:.2f}, against {control['test_score']:.2f}.",
            cost("iterated_learning"),
            stated_claims(report),
            f"at most {leak.ci_high:.2f} to a gain of {gain.difference:.2f}",
            f"senders {ratio['sender_updates']:.2f} times",
            f"listeners {ratio['listener_updates']:.2f} times",
            eighth_generation(runs),
        ],
        quoted=[
            "a random language scores about 0.2",
            "a training accuracy of 0.28",
            "self-pairs of 0.72, 0.72 and 0.91",
        ],
    )
