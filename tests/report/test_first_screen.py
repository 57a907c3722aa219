"""The question, the answer and its cautions, on studies whose truth is known."""

import html
import re
from itertools import product

import numpy as np
import pytest

from gamebias import load_study
from gamebias.report import first_screen
from gamebias.report.claims import checked_claims
from gamebias.report.main_result import main_result
from gamebias.report.tables import tables
from gamebias.store.descriptions import store_description
from gamebias.store.plans import state_plan
from gamebias.study_description import Description
from gamebias.study_plan import StudyPlan
from tests.analysis.simulated import write_condition, write_paper, write_run

GRU, COLD = {"agent": "gru"}, {"channel.decay": 0.9}


def write(study, settings, name=None, seeds=10, sd=0.004, **means):
    """Each measure's noise has a mean of zero, so that the means are exactly those given."""
    rng = np.random.default_rng([round(1000 * abs(sum(means.values()))), len(repr(settings))])
    noise = {key: rng.normal(0, sd, seeds) for key in means}
    for seed in range(seeds):
        own = {key: mean + noise[key][seed] - noise[key].mean() for key, mean in means.items()}
        write_run(study, seed, settings, condition=name, **own)


def answer(study, **choices):
    return " ".join(main_result(load_study(study, **choices)))


def test_a_reversal_is_the_answer_and_has_its_sizes(tmp_path):
    cells = {"a": ({}, 0.4), "b": (GRU, 0.3), "a-cold": (COLD, 0.2), "b-cold": (GRU | COLD, 0.5)}
    for name, (settings, topsim) in cells.items():
        write(tmp_path, settings, name, topsim=topsim, posdis=topsim / 2, bosdis=-topsim)
    assert main_result(load_study(tmp_path, primary=["topsim", "posdis"])) == [
        "The answer depends on the temperature decay: a is more compositional than b (mean topsim "
        "0.400 against 0.300), but b-cold is more compositional than a-cold (mean topsim 0.500 "
        "against 0.200).",
        "In those comparisons, a and b-cold are also higher on posdis.",
    ]


def test_an_interaction_without_a_reversal_gives_both_differences(tmp_path):
    cells = {"a": ({}, 0.4), "b": (GRU, 0.4), "a-cold": (COLD, 0.4), "b-cold": (GRU | COLD, 0.7)}
    for name, (settings, topsim) in cells.items():
        write(tmp_path, settings, name, topsim=topsim)
    assert answer(tmp_path) == (
        "The effect of the kind of agent on topsim depends on the temperature decay. b-cold is "
        "more compositional than a-cold (mean topsim 0.700 against 0.400). b and a are equally "
        "compositional, to within 0.02 (mean topsim 0.400 against 0.400)."
    )


@pytest.mark.parametrize(
    ("means", "sd", "expected"),
    [
        ([0.2, 0.3, 0.5], 0.004, "rises from 0.200 at 2 to 0.500 at 4."),
        ([0.5, 0.2, 0.201], 0.004, "falls from 0.500 at 2 to 0.200 at 3 (it is 0.201 at 4)."),
        (
            [0.2, 0.6, 0.3],
            0.004,
            "rises from 0.200 at 2 to 0.600 at 3, and then falls to 0.300 at 4.",
        ),
        ([0.3, 0.301, 0.302], 0.004, "which is too small a change to matter."),
        ([0.3, 0.31, 0.32], 0.2, "but the seeds do not show that it changes."),
    ],
)
def test_a_sweep_is_told_only_as_far_as_its_verdicts_go(tmp_path, means, sd, expected):
    for length, topsim in enumerate(means, 2):
        write(tmp_path, {"channel.length": length}, sd=sd, topsim=topsim)
    text = answer(tmp_path)
    assert text.startswith("As the message length grows, mean topsim") and text.endswith(expected)


def test_each_line_of_a_sweep_has_a_sentence(tmp_path):
    for (agent, slope), length in product({"lstm": 1, "gru": -1}.items(), (2, 3, 4)):
        settings = {"agent": agent, "channel.length": length}
        write(tmp_path, settings, message_entropy=5 + slope * length)
    assert answer(tmp_path, primary=["message_entropy"]) == (
        "The effect of the kind of agent on message entropy (bits) depends on the message length. "
        "With the kind of agent set to gru, as the message length grows, mean message entropy "
        "(bits) falls from 3.000 at 2 to 1.000 at 4. With the kind of agent set to lstm, as the "
        "message length grows, mean message entropy (bits) rises from 7.000 at 2 to 9.000 at 4."
    )


@pytest.mark.parametrize(
    ("other", "named"), [("odd", "For plain, as"), ("plain-too", "With the kind of agent set to")]
)
def test_a_line_of_many_settings_has_the_name_that_only_its_conditions_share(
    tmp_path, other, named
):
    for (name, settings), length in product({"plain": {}, other: GRU | COLD}.items(), (2, 3, 4)):
        own = settings | {"channel.length": length}
        write(tmp_path, own, f"{name}-{length}", topsim=length / 10)
    assert named in answer(tmp_path)


def test_a_plan_on_a_score_is_told_whether_topsim_predicts_it(tmp_path):
    topsim, noise = np.random.default_rng(0).normal(0.5, 0.05, (2, 12))
    for seed in range(12):
        write_run(tmp_path, seed, topsim=topsim[seed], test_score=topsim[seed] / 2 + noise[seed])
        write_run(tmp_path, seed, GRU, topsim=topsim[seed], test_score=0.9)
    r = np.corrcoef(topsim, topsim / 2 + noise)[0, 1]
    told = f"Among the seeds of lstm, the correlation of topsim with held-out score is {r:+.2f}"
    assert told in answer(tmp_path, primary=["test_score"])
    assert "correlation" not in answer(tmp_path)


def test_the_answer_keeps_to_the_pairs_and_the_direction_of_the_claims(tmp_path):
    for name, settings, length in (("a", {}, 5), ("b", GRU, 3), ("c", COLD, 9)):
        write(tmp_path, settings, name, mean_length=length)
    claims = ["b is lower than a on mean_length"]
    text = answer(tmp_path, primary=["mean_length"], claims=claims)
    assert text == "b is lower on mean length than a (3.000 against 5.000)."


def test_a_study_without_a_description_has_a_plain_question_and_plain_conditions(tmp_path):
    study = load_study(write_paper(tmp_path, range(2)))
    assert first_screen.question(study) == "What does the game change?"
    assert "rebuilds" in first_screen.conditions(study)["reconstruction"]
    assert not list(first_screen.source(study))


def test_a_description_stays_text_and_links_only_to_the_web(tmp_path, monkeypatch):
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    source = '[A (2020)](https://example.org/a_(b)), [B](javascript:x), http://example.org/"c.'
    about = {"referential": "<i>One</i>."}
    store_description(tmp_path, Description("<script>Why?", source, about))
    page = load_study(write_paper(tmp_path, range(2))).write_report(tmp_path / "r").read_text()
    top = page.partition("<header>")[2].partition("<nav>")[0]
    links = [html.unescape(link) for link in re.findall('href="([^"]*)"', top)]
    assert links == ["https://example.org/a_(b)", 'http://example.org/"c']
    assert "<h1>&lt;script&gt;Why?</h1>" in top and "&lt;i&gt;One" in top


def test_a_claim_carries_the_cautions_on_its_measure_and_no_others(tmp_path):
    write_condition(tmp_path, {})
    write_condition(tmp_path, {"game": "reconstruction"}, means=(0.3, 0.95, 0.85))
    study = load_study(tmp_path)
    claims = checked_claims(study)
    idle = ["ignores the message" in " ".join(claim.cautions) for claim in claims]
    assert idle == [False, False, True]
    score = study.runs.query("game == 'reconstruction'")["transfer_reconstruction"].mean()
    assert f"reconstruction ({score:.3f} against 0.861)" in " ".join(claims[2].cautions)


def test_an_open_claim_gives_its_seeds_and_says_that_the_limit_was_reached(tmp_path):
    plan = {"claims": ["b is higher than a on topsim"], "sequential": {"first": 6, "max": 10}}
    state_plan(tmp_path, StudyPlan.of(plan))
    write(tmp_path, {}, "a", sd=0.1, topsim=0.4)
    write(tmp_path, GRU, "b", sd=0.1, topsim=0.45)
    study = load_study(tmp_path)
    (claim,), seeds = checked_claims(study), study.claims["seeds_to_decide"][0]
    assert claim.sentence == "b is more compositional than a." and seeds > 10
    assert f"about {seeds} seeds" in claim.why_open
    assert claim.why_open.endswith("The plan's limit of 10 seeds was reached.")


def test_a_rule_on_outcomes_is_the_first_caution_and_stands_beside_the_claim(tmp_path):
    for seed in range(10):
        write_run(tmp_path, seed, condition="a", topsim=0.4 + seed / 1000)
        write_run(tmp_path, seed, GRU, condition="b", topsim=0.7 if seed < 6 else 0.01)
    study = load_study(tmp_path, where=["topsim>=0.1"], claims=["b is higher than a on topsim"])
    first = first_screen.overturning(study)[0]
    assert "drops 4 of 10 of b and 0 of 10 of a" in first
    assert first.endswith("With all runs, 1 of 1 verdict would differ.")
    assert "4 of 10 of b" in checked_claims(study)[0].cautions[0]


def test_an_effects_p_value_stands_only_beside_the_difference_that_it_tests(tmp_path):
    for length in (2, 3, 4):
        write(tmp_path, {"channel.length": length}, topsim=length / 10)
    text = tables(load_study(tmp_path))["effects"].text
    assert list(text["contrast"]) == ["all levels", "2 − 4", "slope for each unit"]
    assert list(text["difference"]) == ["", "−0.200", "+0.100"]
    assert list(text["verdict"]) == ["differs", "", "positive"]


def test_a_measure_that_no_run_can_have_is_said_once(tmp_path):
    for seed in range(3):
        write_run(tmp_path, seed, posdis=np.nan)
        write_run(tmp_path, seed, GRU, posdis=np.nan if seed else 0.2)
    study = load_study(tmp_path)
    assert [run.endswith("(gru)") for run in study.problems["run"]] == [True, True]
    assert sum("no value of posdis for lstm" in caution for caution in study.cautions) == 1


@pytest.mark.parametrize(
    ("targets", "labels"),
    [
        (["referential-8"], ["transfer to referential"]),
        (
            ["referential", "referential-8"],
            [f"transfer to referential with {n} candidates" for n in (2, 8)],
        ),
    ],
)
def test_a_transfer_is_labelled_by_what_tells_it_from_the_others(tmp_path, targets, labels):
    write_run(tmp_path, 0, transfers=dict.fromkeys(targets, 0.9))
    assert [target.label for target in load_study(tmp_path).targets] == labels


def test_many_settings_that_change_together_go_by_their_conditions_names(tmp_path):
    bundle = GRU | {"train.lr": 0.01, "train.batch_size": 8}
    for name, settings, topsim in [
        ("plain-warm", {}, 0.4),
        ("tuned-warm", bundle, 0.4),
        ("plain-cold", COLD, 0.4),
        ("tuned-cold", bundle | COLD, 0.7),
    ]:
        write(tmp_path, settings, name, topsim=topsim)
    study = load_study(tmp_path)
    assert re.search("the choice between (plain and tuned|tuned and plain)", answer(tmp_path))
    assert {"plain − tuned", "tuned − plain"} & set(study.effects["contrast"])


@pytest.mark.parametrize(
    ("settings", "score", "is_raised"),
    [(GRU, 0.5, True), (GRU, 0.85, False), ({"game": "reconstruction"}, 0.5, False)],
)
def test_a_side_that_did_not_learn_the_same_game_is_a_caution(tmp_path, settings, score, is_raised):
    write(tmp_path, {}, "a", topsim=0.5, train_score=0.95)
    write(tmp_path, settings, "b", topsim=0.2, train_score=score)
    study = load_study(tmp_path, claims=["a is higher than b on topsim"])
    (claim,) = [claim for claim in checked_claims(study) if claim.source == "plan"]
    assert any("one side did not learn" in flag.before for flag in claim.flags) == is_raised
    assert ("far lower for b (0.500) than for a (0.950)" in answer(tmp_path)) == is_raised


def test_a_single_control_adds_none_of_its_settings_to_the_lines_of_a_sweep(tmp_path):
    for settings, length in product([{}, COLD], [2, 3, 4]):
        write(tmp_path, settings | {"channel.length": length}, topsim=length / 10)
    write(tmp_path, GRU | {"train.lr": 0.01}, "control", topsim=0.1)
    told = answer(tmp_path)
    assert "With the temperature decay set to 0.9, as the" in told
    assert "For control, mean topsim is 0.100." in told


def test_an_interaction_that_one_unlearned_condition_makes_is_not_the_answer(tmp_path):
    cells = {"a": ({}, 0.9), "b": (GRU, 0.9), "a-cold": (COLD, 0.9), "b-cold": (GRU | COLD, 0.3)}
    for name, (settings, score) in cells.items():
        write(tmp_path, settings, name, topsim=score / 2, train_score=score)
    study = load_study(tmp_path)
    lead = main_result(study)[0]
    assert "depends on" not in lead and "far lower for b-cold (0.300)" in lead
    assert "did not learn" in tables(study)["effects"].caption


@pytest.mark.parametrize(("other_cost", "is_confounded"), [(0.0, False), (0.2, True)])
def test_the_power_of_a_length_cost_that_one_side_lacks_is_no_second_setting(
    tmp_path, other_cost, is_confounded
):
    channel = {"channel": "reinforce", "channel.eos": True}
    lazy = {"channel.length_cost": 0.1, "channel.length_cost_power": 45}
    write(tmp_path, channel | lazy, "lazy", topsim=0.5)
    write(tmp_path, channel | {"channel.length_cost": other_cost}, "other", topsim=0.2)
    cautions = " ".join(first_screen.overturning(load_study(tmp_path)))
    assert ("More than one setting differs" in cautions) == is_confounded
