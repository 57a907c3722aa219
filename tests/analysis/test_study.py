import json
import shlex
import shutil

import numpy as np
import pytest

from gamebias import load_study
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.report.methods import methods
from gamebias.report.reproduce import commands
from gamebias.store import NewerFormatError, Run
from tests.analysis.simulated import (
    MEANINGS,
    add_transfer,
    without_digests,
    write_condition,
    write_paper,
    write_run,
)

RECONSTRUCTION = {"game": "reconstruction"}
ANNEALED = RECONSTRUCTION | {"channel.decay": 0.9}


def study_of(folder, *conditions, **choices):
    for settings in conditions:
        write_run(folder, 0, settings)
    return load_study(folder, **choices)


def names(study):
    return [condition.name for condition in study.conditions]


def pairs(study):
    return {(pair.a.name, pair.b.name): pair.differs_in for pair in study.pairs}


def test_a_run_gives_the_mean_of_its_last_tenth(tmp_path):
    write_run(
        tmp_path,
        0,
        {"train.epochs": 300},
        topsim=lambda epoch: epoch / 1000,
        posdis=lambda epoch: np.where(epoch == 290, np.nan, epoch),
        topsim_spearman=lambda epoch: np.where(epoch == 300, np.nan, 0.5),
        transfers={"referential": lambda epoch: np.where(epoch == 20, 0.9, 0.7)},
    )
    study = load_study(tmp_path)
    run = study.runs.iloc[0]
    assert run["topsim"] == pytest.approx((0.28 + 0.29 + 0.30) / 3)
    assert run["posdis"] == 290
    assert np.isnan(run["topsim_spearman"])
    assert (run["transfer_referential"], run["peak_transfer_referential"]) == (0.7, 0.9)
    assert list(study.curves("transfer_referential")["epoch"]) == list(range(10, 101, 10))
    assert study.language(run["run"])["message"][8] == "2 0 6"


def test_conditions_are_named_by_what_differs_and_compared_one_setting_apart(tmp_path):
    grid = [g | {"channel.temperature": t} for g in (RECONSTRUCTION, {}) for t in (10.0, 2.0)]
    assert pairs(study_of(tmp_path, *grid)) == {
        ("referential temperature=2", "referential temperature=10"): ("channel.temperature",),
        ("referential temperature=2", "reconstruction temperature=2"): ("game",),
        ("referential temperature=10", "reconstruction temperature=10"): ("game",),
        ("reconstruction temperature=2", "reconstruction temperature=10"): ("channel.temperature",),
    }


def test_runs_of_different_lengths_are_different_conditions(tmp_path):
    write_run(tmp_path, 0)
    write_run(tmp_path, 1, {"train.epochs": 200})
    assert names(load_study(tmp_path)) == ["epochs=100", "epochs=200"]


def test_a_data_file_counts_by_content(tmp_path):
    for seed, path, data in ((0, "a/zoo.csv", "x"), (1, "copy.csv", "x"), (0, "b/zoo.csv", "y")):
        write_run(tmp_path, seed, {"dataset": "table", "dataset.path": path}, data=data)
    study = load_study(tmp_path)
    assert sorted(len(c.results) for c in study.conditions) == [1, 2]
    assert sorted(names(study)) == ["path=a/zoo.csv", "path=b/zoo.csv"]


def on_zoo(folder, settings, data, started, items=216, fingerprint=None):
    run = write_run(
        folder, 0, settings | {"dataset": "table", "dataset.path": "zoo.csv"}, data=data
    )
    record = without_digests(run).record()
    record.started, record.data.fingerprint = started, fingerprint or data
    held_out = np.arange(items) < record.data.test
    run.save_language(Language.from_messages(MEANINGS[:items], [["0"]] * items, held_out))
    record.data.train = items - record.data.test
    run.save_record(record)


@pytest.mark.parametrize("contents", ["xy", "yx"])
def test_runs_on_an_edited_data_file_say_which_is_which(tmp_path, contents):
    for data, started, items in zip(contents, ("2025-01", "2025-02"), (101, 99), strict=True):
        for game in ({}, RECONSTRUCTION):
            on_zoo(tmp_path, game, data, started, items)
    study = load_study(tmp_path)
    assert {c.name: c.data for c in study.conditions} == {
        f"{game} ({which})": data
        for game in ("referential", "reconstruction")
        for which, data in zip(
            ("earlier zoo.csv, 101 items", "later zoo.csv, 99 items"), contents, strict=True
        )
    }
    assert "zoo.csv changed between launches." in study.cautions[0]


def test_renamed_values_are_an_edit_too_but_another_option_is_not(tmp_path):
    for data, started in (("x", "2025-02"), ("y", "2025-01")):
        on_zoo(tmp_path / "renamed", {}, data, started, fingerprint="same")
        on_zoo(tmp_path / "options", {"dataset.columns": data}, data, started)
    study = load_study(tmp_path / "renamed")
    assert {c.results[0].record.started: c.name for c in study.conditions} == {
        "2025-01": "referential (earlier zoo.csv, 216 items)",
        "2025-02": "referential (later zoo.csv, 216 items)",
    }
    assert "only in its names" in study.cautions[0]
    assert names(load_study(tmp_path / "options")) == ["columns=x", "columns=y"]


def test_further_columns_of_a_curve_are_exploratory_measures(tmp_path):
    for settings, value in (({}, 0.7), ({"agent": "gru"}, 0.5), (RECONSTRUCTION, 0.1)):
        further = dict.fromkeys(["test_rank", "train_rank", "novelty", "score"], value)
        for run in write_condition(tmp_path, settings, range(3), temperature=1, **further):
            key = next(iter(run.record().transfers))
            curve = run.curve(key).assign(test_rank=value / 2, train_rank=value / 4)
            without_digests(run).save_curve(curve, key)
    study = load_study(tmp_path)
    run = study.runs.query("condition == 'referential lstm'").iloc[0]
    assert list(run[["test_rank", "train_rank", "novelty", "score_"]]) == [0.7] * 4
    assert run["rank_transfer_referential"] == 0.35
    assert run["train_rank_transfer_referential"] == 0.175
    assert run["score"] == "accuracy"
    assert "temperature" not in run
    tests = study.comparisons.set_index("measure")
    further = tests.loc[["test_rank", "novelty", "rank_transfer_referential"]]
    assert set(further["family"]) == {"exploratory"}
    # A game's detail is compared only within that game.
    assert list(further["differs_in"]) == ["agent"] + ["agent", "game"] * 2


def test_agents_a_little_above_chance_are_flagged_in_transfers_too(tmp_path):
    for seed, score in enumerate([0.47, 0.53, 0.62]):
        write_run(tmp_path, seed, transfers={"referential": score, "reconstruction": 0.95})
    (idle,) = [caution for caution in load_study(tmp_path).cautions if "ignores" in caution]
    assert (
        "transfer to referential, the fresh listeners of referential (0.540 against 0.500)" in idle
    )


def test_a_given_name_is_used_and_extended_where_it_is_shared(tmp_path):
    write_run(tmp_path, 0, {}, condition="plain")
    for agent in ("lstm", "gru"):
        write_run(tmp_path, 0, ANNEALED | {"agent": agent}, condition="annealed")
    assert names(load_study(tmp_path)) == ["plain", "annealed gru", "annealed lstm"]


def test_a_confound_is_stated_beside_the_verdict(tmp_path):
    (answer,) = study_of(tmp_path, {}, ANNEALED).answers
    assert "differ in the game and the temperature decay" in answer.cautions[0]


def test_an_option_that_only_one_game_has_is_no_second_difference(tmp_path):
    assert pairs(study_of(tmp_path, {}, {"game.candidates": 8}, RECONSTRUCTION)) == {
        ("referential candidates=2", "referential candidates=8"): ("game.candidates",),
        ("referential candidates=2", "reconstruction"): ("game",),
        ("referential candidates=8", "reconstruction"): ("game",),
    }


def test_a_baseline_is_b_in_every_pair(tmp_path):
    study = study_of(tmp_path, {}, RECONSTRUCTION, ANNEALED, baseline="referential decay=1")
    assert list(pairs(study)) == [
        ("reconstruction decay=1", "referential decay=1"),
        ("reconstruction decay=0.9", "referential decay=1"),
    ]


def test_where_keeps_names_and_references(tmp_path):
    conditions = {}, RECONSTRUCTION, ANNEALED, {"language": "holistic"}
    study = study_of(tmp_path, *conditions, where={"channel.decay": "1.00"})
    assert names(study) == ["referential decay=1", "reconstruction decay=1", "holistic"]


def test_merged_studies_count_a_run_once_and_join_its_transfers(tmp_path):
    mine = write_paper(tmp_path / "mine", range(3))
    theirs = write_paper(tmp_path / "theirs", range(2, 5))
    add_transfer(Run(next(mine.glob("referential-*/seed-2"))), "reconstruction", None)
    copy = Run(next(theirs.glob("referential-*/seed-2")))
    add_transfer(copy, "referential-8", 0.7)
    add_transfer(copy, "referential", None)
    study = load_study(mine, theirs)
    assert list(study.runs["seed"]) == [0, 1, 2, 3, 4] * 2
    assert list(study.runs["transfer_referential-8"].dropna()) == [0.7]
    assert study.runs[["transfer_referential", "transfer_reconstruction"]].notna().all(axis=None)
    assert "2 duplicate runs counted once." in study.cautions


def test_copies_that_disagree_are_reported(tmp_path):
    for name, topsim in (("mine", 0.4), ("theirs", 0.5)):
        write_run(tmp_path / name, 0, topsim=topsim)
    study = load_study(tmp_path / "mine", tmp_path / "theirs")
    assert list(study.runs["topsim"]) == [0.4]
    assert list(study.problems["problem"]) == ["conflict"]


def test_unfinished_and_damaged_runs_are_listed_and_not_counted(tmp_path):
    runs = write_condition(tmp_path, {}, range(6))
    (runs[0].path / "run.json").write_text("{")
    lines = (without_digests(runs[1]).path / "metrics.csv").read_text().splitlines()
    (runs[1].path / "metrics.csv").write_text("\n".join(lines[:-2]))
    write_run(tmp_path, 2, status="pending")
    add_transfer(runs[3], "reconstruction", None)
    write_run(tmp_path, 6, status="failed")
    write_run(tmp_path, 7, status="running")
    study = load_study(tmp_path)
    assert list(study.runs["seed"]) == [1, 3, 4, 5]
    assert list(study.runs["seed"][study.runs["topsim"].notna()]) == [3, 4, 5]
    assert list(study.runs["seed"][study.runs["transfer_reconstruction"].notna()]) == [1, 4, 5]
    expected = ["pending", "unfinished", "failed", "interrupted", "damaged", "damaged"]
    assert list(study.problems["problem"]) == expected
    assert "The loss is NaN" in study.problems["detail"][2]
    assert "missing from 6 of 8 runs" in study.cautions[0]


def test_finished_results_stand_while_a_longer_training_is_unfinished(tmp_path):
    run = write_condition(tmp_path, {}, range(2))[0]
    before = load_study(tmp_path)
    config = run.config()
    config["train"]["epochs"] = 300
    (run.path / "config.yaml").write_text(json.dumps(config))
    after = load_study(tmp_path)
    assert after.runs.equals(before.runs)
    assert list(after.problems["detail"]) == ["It is reported at 100 epochs, of the 300 now asked."]


@pytest.mark.parametrize("kind", ["trained", "imported"])
def test_scores_are_never_pooled_or_compared_across_kinds_of_split(tmp_path, kind):
    own = {"language": "imported", "language.label": "a"} if kind == "imported" else {}
    for split in ("random", "combinations"):
        write_condition(tmp_path, own | {"split": split}, range(3), condition="A")
        write_condition(tmp_path, {"language": "holistic", "split": split}, range(3))
    study = load_study(tmp_path)
    tests = study.comparisons[study.comparisons["measure"] == "transfer_referential"]
    assert {(a, b) for a, b in tests[["a", "b"]].to_numpy()} == {
        ("A random", "holistic random"),
        ("A combinations", "holistic combinations"),
    }


def test_a_newer_format_stops_the_report(tmp_path):
    run = write_condition(tmp_path, {}, range(2))[1]
    (run.path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(NewerFormatError):
        load_study(tmp_path)


def test_a_study_with_nothing_finished_says_so(tmp_path):
    write_run(tmp_path, 0, status="pending")
    with pytest.raises(GamebiasError, match=r"has finished training \(1 pending\)"):
        load_study(tmp_path)


def test_an_error_about_many_damaged_runs_stays_short(tmp_path):
    for run in write_condition(tmp_path, {}, range(12)):
        (run.path / "config.yaml").write_text("")
    with pytest.raises(GamebiasError, match="names the other 4") as caught:
        load_study(tmp_path)
    assert str(caught.value).count("config.yaml is damaged") == 8


def test_drift_falls_idle_agents_and_mixed_versions_are_flagged(tmp_path):
    assert load_study(write_paper(tmp_path / "settled")).cautions == [
        f"The {stage} is far shorter than in Guo et al. (2020) for referential and "
        f"reconstruction: 100 epochs, not {papers}."
        for stage, papers in (("training", "10,000"), ("transfer", "5,000"))
    ]
    overfit = {"reconstruction": lambda epoch: np.where(epoch < 40, 0.92, 0.9)}
    for seed in range(3):
        rising = {"topsim": lambda epoch: epoch / 500, "test_score": lambda epoch: 0.5 + 0 * epoch}
        run = write_run(tmp_path / "other", seed, transfers=overfit, **rising)
    record = run.record()
    record.versions["gamebias"] = "0.2.0"
    record.earlier = [{"versions": {"my_game": digest}} for digest in "ab"]
    run.save_record(record)
    idle, drift, fall, _, _, versions = load_study(tmp_path / "other").cautions
    assert "do not clearly beat a listener that ignores the message" in idle
    assert "Topsim was still changing" in drift and "for referential (+0.020)" in drift
    assert "Transfer to reconstruction ended below its earlier peak" in fall
    assert "for referential (by 0.020)" in fall
    assert "gamebias version (0.1.0 and 0.2.0)" in versions
    assert "my_game version (a and b)" in versions


@pytest.mark.parametrize("baseline", [None, "referential"])
def test_the_papers_claims_do_not_depend_on_which_side_is_a(tmp_path, baseline):
    claims = load_study(write_paper(tmp_path), baseline=baseline).claims
    assert list(claims["result"]) == ["reproduced"] * 3
    assert list(claims["difference"]) == pytest.approx([0.1, 0, -0.03], abs=0.005)
    assert (claims["ci_low"] < claims["ci_high"]).all()
    assert "Trained for 100 epochs, where the paper has 10,000" in claims["note"][0]


def test_claims_can_be_contradicted_or_inconclusive_and_need_the_papers_settings(tmp_path):
    write_condition(tmp_path, {})
    write_condition(tmp_path, RECONSTRUCTION, means=(0.4, 0.8, 0.9), sd=(0.002, 0.002, 0.1))
    results = list(load_study(tmp_path).claims["result"])
    assert results == ["negligible", "contradicted", "inconclusive"]
    shutil.rmtree(tmp_path)
    longer = {"channel.length": 4}
    assert study_of(tmp_path, longer, RECONSTRUCTION | longer).claims.empty


def test_the_answer_names_the_winner_first_and_gives_a_minus_b(tmp_path):
    for seed, gain in enumerate([0.09, 0.10, 0.11] * 2):
        write_run(tmp_path, seed, topsim=0.3)
        write_run(tmp_path, seed, RECONSTRUCTION, topsim=0.3 + gain)
    assert str(load_study(tmp_path).answers[0].compositionality) == (
        "reconstruction is more compositional than referential. Mean topsim is 0.300 for "
        "referential against 0.400 for reconstruction, a difference of −0.100 (95% interval "
        "[−0.109, −0.091]; 6 paired seeds, 6 of which agree; Holm's p = 0.031)."
    )


def test_methods_and_commands_come_from_the_runs(tmp_path):
    folder = tmp_path / "my study"
    for game in ("referential", "reconstruction"):
        write_condition(folder, {"game": game, "channel.vocab_size": 9}, range(3))
    write_condition(folder, {"language": "holistic"}, range(3))
    study = load_study(folder, margins={"topsim": 0.05}, level=0.99)
    launch, report = map(shlex.split, commands(study))
    assert launch == [
        *("gamebias", "launch", "-m", "game=referential,reconstruction", "dataset=symbolic"),
        *("split=random", "agent=lstm", "channel=gumbel", "channel.vocab_size=9"),
        "train.epochs=100",
        "compile=false",  # the runs do not store it, so they are from before compile=auto
        "transfer.epochs=100",
        *("transfer.games=[reconstruction,referential]", "references=[holistic]"),
        *("seed=range(3)", "study='my study'"),
    ]
    assert report == [
        "gamebias",
        "report",
        "outputs/my study",
        "--margin=topsim=0.05",
        "--level=0.99",
    ]
    for fact in (
        "3 seeds",
        "a vocabulary of 9",
        "173 items",
        "99% t intervals",
        "0.05 for “topsim”",
    ):
        assert fact in methods(study)
    assert "multiplied" not in methods(study)


def test_the_command_gives_every_option_of_an_outside_part(tmp_path):
    run = write_run(tmp_path, 0)
    config = run.config()
    config["game"]["_target_"] = "mine.Referential"
    (run.path / "config.yaml").write_text(json.dumps(config))
    note, launch, _ = commands(load_study(tmp_path))
    assert "--config-dir" in note
    assert "game.candidates=2" in launch
