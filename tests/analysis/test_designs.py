"""Effects, correlations, repeated looks and the band over time."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from benchmarks import designs
from benchmarks.error_rates import normal
from gamebias import load_study
from gamebias.analysis import looks
from gamebias.report.design_tables import without_effects
from tests.analysis.simulated import add_transfer, write_condition, write_run

GAMES, AGENTS, LENGTHS = ("referential", "reconstruction"), ("lstm", "gru"), (2, 3, 5)


def write_grid(study, cells, seeds=range(10)):
    for game, agent, length in cells:
        topsim = 0.3 + 0.05 * (game == GAMES[0]) * (agent == "gru") + 0.01 * length
        settings = {"game": game, "agent": agent, "channel.length": length}
        write_condition(study, settings, seeds, (topsim, 0.9, 0.9), sd=0.01)


def test_effects_equal_a_repeated_measures_anova(tmp_path):
    write_grid(tmp_path, product(GAMES, AGENTS, LENGTHS), range(11))
    study = load_study(tmp_path)
    runs = study.runs.rename(columns={"channel.length": "length"})
    expected = AnovaRM(runs, "topsim", "seed", ["game", "agent", "length"]).fit().anova_table
    ours = study.effects.query("measure == 'topsim'").set_index("effect")
    ours.index = ours.index.str.replace(" × ", ":").str.replace("channel.", "")
    columns = {"F Value": "f", "Num DF": "df", "Den DF": "df_error", "Pr > F": "p"}
    np.testing.assert_allclose(ours.loc[expected.index, list(columns.values())], expected, 1e-6)

    means = runs.groupby(["seed", "game"])["topsim"].mean().unstack()
    low, high = stats.ttest_rel(*(means[game] for game in GAMES)).confidence_interval()
    assert list(ours.loc["game", ["ci_low", "ci_high"]]) == pytest.approx([low, high])
    assert ours.loc["game", "contrast"] == "referential − reconstruction"
    assert ours.loc["game", "p_ranks"] == pytest.approx(stats.wilcoxon(*means.T.values).pvalue)
    slope = stats.linregress(runs["length"], runs["topsim"]).slope
    assert ours.loc["trend in length", "difference"] == pytest.approx(slope)
    assert list(ours.loc[["game:agent", "length", "game:length"], "verdict"]) == [
        *("positive" if ours.loc["agent", "contrast"] == "gru − lstm" else "negative",),
        *("differs", "inconclusive"),
    ]
    primary = study.effects.query("family == 'primary'")
    np.testing.assert_allclose(primary["p_holm"], multipletests(primary["p"], method="holm")[1])
    assert "test_score" not in set(study.effects["measure"])  # two games have two scales
    assert len(study.figure("interactions").axes) == 9


def test_a_collapsed_seed_stays_in_the_effects(tmp_path):
    write_grid(tmp_path, product(GAMES, AGENTS, [3]))
    transfers = {"referential": 0.5, "reconstruction": 0.86}
    write_run(
        tmp_path, 2, {"agent": "gru"}, topsim=np.nan, distinct_messages=1, transfers=transfers
    )
    effects = load_study(tmp_path).effects.drop_duplicates("measure").set_index("measure")
    assert list(effects.loc[["topsim", "transfer_referential"], "n"]) == [10, 10]
    assert effects.loc["topsim", "note"] == ""


def test_an_incomplete_grid_gets_the_reason(tmp_path):
    write_grid(tmp_path, list(product(GAMES, AGENTS, [3]))[:3], range(2))
    study = load_study(tmp_path)
    assert study.effects.empty
    assert "none has game=reconstruction and agent=gru" in without_effects(study)[0]


def test_correlations_are_within_conditions(tmp_path):
    """Across all runs topsim goes with the score, and within each condition against it."""
    rng = np.random.default_rng(0)
    for (agent, level), seed in product({"lstm": 0.2, "gru": 0.7}.items(), range(10)):
        x, noise = rng.normal(0, [0.02, 0.01])
        write_run(tmp_path, seed, {"agent": agent}, topsim=level + x, test_score=level - x + noise)
    study = load_study(tmp_path)
    assert study.runs["topsim"].corr(study.runs["test_score"]) > 0.9
    found = study.correlations.query("x == 'topsim' and y == 'test_score'").set_index("condition")
    own = study.runs.query("agent == 'gru'")
    expected = stats.pearsonr(own["topsim"], own["test_score"])
    assert list(found.loc["gru", ["r", "p", "ci_low", "ci_high"]]) == pytest.approx(
        [*expected, *expected.confidence_interval()]
    )
    assert found.iloc[0]["conditions"] == 2 and found.iloc[0]["ci_high"] < 0


@pytest.mark.parametrize(("count", "bound"), [(2, 2.178), (3, 2.289), (5, 2.413), (10, 2.555)])
def test_the_boundary_is_pococks(count, bound):
    level = looks.nominal(0.025, tuple(range(7, 7 * count + 1, 7)))
    assert -special.ndtri(level) == pytest.approx(bound, abs=0.001)


def test_unequal_looks_match_the_multivariate_normal():
    sizes = np.array([10, 14, 18, 26])
    covariance = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    expected = 1 - stats.multivariate_normal(cov=covariance, seed=0).cdf([2.3] * 4)
    assert looks.repeated(special.ndtr(-2.3), tuple(sizes)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "rate",
    [
        lambda: designs.false_verdicts(0, normal, 4000),
        lambda: designs.false_verdicts(1, normal, 4000),
        lambda: designs.false_effects(normal, 400),
        lambda: designs.false_correlations(normal, 400),
        lambda: designs.false_times(normal, 400),
    ],
    ids=["no difference", "at the margin", "effects", "correlation", "over time"],
)
def test_false_results_are_at_most_5_in_100(rate):
    assert 0 < rate() < 0.072  # two standard errors of 400 studies above 5%


def test_a_difference_that_changes_sign_in_training_gets_a_warning(tmp_path):
    rng = np.random.default_rng(0)
    for seed, (agent, slope) in product(range(8), {"lstm": 0.001, "gru": -0.001}.items()):
        level = 0.4 + rng.normal(0, 0.003)
        write_run(tmp_path, seed, {"agent": agent}, topsim=lambda e: level + slope * (e - 50))  # noqa: B023
    study = load_study(tmp_path, baseline="gru")
    curve = study.over_time.query("measure == 'topsim'")
    truth = 0.002 * (curve["epoch"] - 50)
    assert len(curve) == 10 and truth.between(curve["band_low"], curve["band_high"]).all()
    assert study.answers[0].cautions[0] == (
        "The order depends on the length of training: gru is more compositional than lstm at times "
        "between epochs 10 and 40, and the means last cross at about epoch 60."
    )


def test_too_few_seeds_give_no_verdict_over_time_nor_on_an_effect(tmp_path):
    write_grid(tmp_path, product(GAMES, AGENTS, [3]), range(5))
    study = load_study(tmp_path)
    assert (study.over_time["band_low"] > 0).any() and study.effects["p_holm"].min() < 0.05
    assert {*study.over_time["verdict"], *study.effects["verdict"]} == {"inconclusive"}
    assert set(study.effects.query("family == 'primary'")["fewest_seeds"]) == {9}


def test_so_does_expressivity_with_earlier_transfers(tmp_path):
    rng = np.random.default_rng(0)
    for seed, (agent, gain) in product(range(7), {"lstm": 0.1, "gru": -0.1}.items()):
        run = write_run(tmp_path, seed, {"agent": agent})
        add_transfer(run, "referential", 0.8 + gain + rng.normal(0, 0.01))
        add_transfer(run, "referential", 0.8 - gain + rng.normal(0, 0.01), at=30)
    study = load_study(tmp_path)
    reversal = "gru transfers better to the referential game than lstm at about epoch 30"
    assert reversal in study.answers[0].cautions[0]
    final = study.over_time.query("measure == 'transfer_referential'").iloc[-1]
    tests = study.comparisons.set_index("measure")
    assert final["difference"] == pytest.approx(tests.loc["transfer_referential", "difference"])
    assert "transfer_over_time" in study.figure_names
