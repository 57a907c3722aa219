"""Primary measures, claims and sequential seeds, from a launch to the report."""

import pytest

from gamebias import GamebiasError, load_study
from gamebias.cli import main
from gamebias.store.plans import read_plans, state_plan
from gamebias.study_plan import StudyPlan
from gamebias.sweep.launching.execute import Ending
from tests.analysis.simulated import write_condition, write_paper
from tests.studies import tiny

CLAIMS = [
    "reconstruction is lower than referential on topsim",
    {"a": "referential", "b": "reconstruction", "measure": "topsim", "verdict": "lower"},
    "referential is higher than reconstruction on posdis",
]


def state(study, **keys):
    state_plan(study, StudyPlan.of(keys))


def test_claims_are_judged_in_their_own_direction(tmp_path):
    state(tmp_path, claims=CLAIMS)
    study = load_study(write_paper(tmp_path))
    claims = study.claims.query("source == 'plan'")
    assert list(claims["result"]) == ["reproduced", "contradicted", "inconclusive"]
    assert list(claims["difference"][:2]) == pytest.approx([-0.1, 0.1], abs=0.01)
    assert list(study.claims.query("source == 'paper'")["result"]) == ["reproduced"] * 3
    assert study.comparisons.set_index("measure").loc["posdis", "family"] == "primary"
    assert not [caution for caution in study.cautions if "plan" in caution]


def test_only_the_primary_measures_are_corrected_and_have_verdicts(tmp_path):
    state(tmp_path, primary=["transfer_reconstruction"], margins={"transfer_reconstruction": 0.1})
    study = load_study(write_paper(tmp_path))
    [row] = study.comparisons.query("family == 'primary'").itertuples()
    assert (row.measure, row.p_holm, row.verdict) == (
        "transfer_reconstruction",
        max(row.p, row.p_ranks),
        "equivalent",
    )
    [finding] = study.answers[0].findings
    assert "transfer equally well to the reconstruction game" in finding.verdict


def test_scores_on_different_games_are_not_called_inconclusive_nor_drawn(tmp_path):
    study = load_study(write_paper(tmp_path), primary=["test_score"])
    assert "cannot be compared" in str(study.answers[0])
    assert "different games" in str(study.answers[0])
    assert "inconclusive" not in str(study.answers[0])
    panel = study.figure("differences").axes[0]
    assert not panel.collections and len(panel.lines) == 1  # the line at zero


def test_a_plan_that_changes_after_runs_began_is_reported_and_silence_changes_nothing(tmp_path):
    state(tmp_path, claims=CLAIMS)
    write_paper(tmp_path, range(3))
    state(tmp_path, claims=CLAIMS)
    state(tmp_path)
    assert len(read_plans(tmp_path)) == 1
    state(tmp_path, claims=CLAIMS[:1])
    [caution] = [caution for caution in load_study(tmp_path).cautions if "plan" in caution]
    assert "changed after 6 runs had begun: its claims" in caution
    assert "no longer has “referential is lower than reconstruction on topsim”" in caution
    late = load_study(tmp_path, primary=["posdis"]).cautions
    assert any("primary measures came from its command" in caution for caution in late)
    (tmp_path / "plan.json").write_text("[{")
    with pytest.raises(GamebiasError, match=r"plan\.json"):
        load_study(tmp_path)


def test_the_released_codes_comparison_stands_beside_the_papers_claims(tmp_path):
    write_paper(tmp_path)
    annealed = {"game": "reconstruction", "channel.decay": 0.9}
    write_condition(tmp_path, annealed, means=(0.55, 0.95, 0.92), condition="annealed")
    study = load_study(tmp_path)
    assert len(study.pairs) == 2
    assert list(study.claims.query("b == 'annealed'")["result"])[0] == "contradicted"  # noqa: RUF015


def test_a_sequential_studys_intervals_are_wider(tmp_path):
    fixed = load_study(write_paper(tmp_path, range(6))).comparisons.iloc[0]
    state(tmp_path, sequential={"first": 6, "step": 6, "max": 30})
    wider = load_study(tmp_path).comparisons.iloc[0]
    # Pocock's level for five looks is 0.0158, at which t with 5 degrees of freedom is 3.58.
    ratio = (wider["ci_high"] - wider["ci_low"]) / (fixed["ci_high"] - fixed["ci_low"])
    assert ratio == pytest.approx(3.585 / 2.571, abs=0.01) and wider["p"] > fixed["p"]


def test_a_report_between_the_plans_looks_counts_as_one_more(tmp_path):
    state(tmp_path, sequential={"first": 6, "step": 4, "max": 10})
    study = load_study(write_paper(tmp_path, range(8)))
    planned = load_study(tmp_path, sequential={"first": 6, "step": 2, "max": 10})
    assert study.looks == (6, 8, 10) and study.comparisons.equals(planned.comparisons)
    assert any("reads them at 8 too" in caution for caution in study.cautions)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Trains in this process, and keeps the seeds of each round."""
    from gamebias import train

    def execute(jobs, launcher, labels):
        run.rounds.append(sorted({job.config.seed for job in jobs}))
        for job in jobs:
            train(job.config)
        return Ending()

    def run(*words):
        short = ["train.epochs=1", "transfer.epochs=0", "dataset.values=3"]
        return main(["launch", "-m", "--no-report", *tiny(tmp_path, *short, *words)])

    run.rounds = []
    monkeypatch.setattr("gamebias.sweep.launching.execute.execute", execute)
    return run


RULE = ["seeds=sequential", "sequential.first=7", "sequential.step=2", "sequential.max=10"]


def test_seeds_are_added_until_the_verdict_is_decided_or_there_are_enough(tmp_path, launch):
    assert launch(*RULE, "channel.length=2,3", "primary=[mean_length]", "study=clear") == 0
    assert launch(*RULE, "channel.length=2,3", "primary=[mean_length]", "study=clear") == 0
    assert launch.rounds == [list(range(7))]
    assert len(load_study(tmp_path / "clear").runs) == 14
    assert launch(*RULE, "agent=gru,rnn", "primary=[mean_length]") == 0
    assert launch.rounds[1:] == [list(range(7)), [7, 8], [9]]
    assert load_study(tmp_path / "default").plan.sequential.looks == (7, 9, 10)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["primary=[topsym]"], "Did you mean topsim"),
        (["primary=[transfer_referential]"], "no measure 'transfer_referential'"),
        (["agent=lstm,gru", "claims=['gur is higher than lstm on topsim']"], "Did you mean gru"),
        (["claims=['gru beats lstm']"], "must name two conditions and a measure"),
        (["primary=[topsim],[posdis]"], "holds for a whole study"),
        ([*RULE, "agent=lstm,gru", "seed=0,1"], "chooses its own seeds"),
        (RULE, "needs at least two"),
        ([*RULE[:2], "sequential.max=3"], "at least sequential.first"),
    ],
)
def test_a_plan_that_cannot_be_kept_is_refused(tmp_path, launch, capsys, words, cause):
    assert launch(*words) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "default").exists()
