from gamebias import load_study
from tests.published.page_numbers import assert_page_says
from tests.published.pages import PUBLISHED, fresh_report, means, stated_claims


def test_the_manual_gives_the_numbers_of_the_abbreviation_study(tmp_path):
    report = fresh_report("abbreviation", tmp_path)
    runs = load_study(PUBLISHED / "abbreviation").runs
    by_condition = runs.groupby("condition")
    assert list(by_condition["seed"].agg(sorted)) == [list(range(12))] * 6
    length = by_condition["weighted_length"].mean()
    assert_page_says(
        "abbreviation",
        computed=[
            f"a message in use has {length['standard']:.1f} of the 6 symbols",
            f"it has {length['lazy-impatient']:.1f}, where the optimal code has "
            f"{length['optimal']:.1f}",
            f"a mean accuracy of at least {by_condition['train_score'].mean().min():.2f}",
            means(
                runs,
                weighted_length="Length by frequency",
                abbreviation="Correlation of frequency and length",
            ),
            stated_claims(report),
        ],
        quoted=["a margin of 0.5", "a weight of 0.7", "At 0.3"],
    )
