from gamebias import load_study
from tests.published.page_numbers import assert_page_says
from tests.published.pages import PUBLISHED, fresh_report, means, stated_claims


def test_the_manual_gives_the_numbers_of_entropy_minimisation(tmp_path):
    report = fresh_report("entropy_minimisation", tmp_path)
    study = load_study(PUBLISHED / "entropy_minimisation")
    runs = study.runs.sort_values("condition")
    assert list(runs.groupby("condition")["seed"].agg(sorted)) == [list(range(12))] * 7
    bits = runs.groupby("condition")["message_entropy"].mean()
    two, three, four = (bits[f"lacks-{lacking}-warm"] for lacking in (2, 3, 4))
    winning = study.curves().query("condition == 'lacks-2-warm' and train_exact_match >= 0.99")
    first = winning.drop_duplicates("run")["message_entropy"]
    assert len(first) == 12
    won = runs.query("train_exact_match >= 0.99").groupby("condition")["message_entropy"].mean()
    assert_page_says(
        "entropy_minimisation",
        computed=[
            f"an entropy of {two:.1f}, {three:.1f} and {four:.1f} bits",
            f"An untrained sender has {bits['untrained']:.1f} bits",
            means(runs, message_entropy="Entropy in bits", train_exact_match="Exact match"),
            stated_claims(report),
            f"its mean entropy is {first.mean():.1f} bits",
            f"have {won['lacks-2-cold']:.1f} bits if the listener lacks 2, "
            f"and {won['lacks-3-cold']:.1f} if it lacks 3",
        ],
        quoted=["0.5 (`cold`) or 1.5 (`warm`)"],
    )
