"""What a protocol did reaches runs.csv, the verdicts and the report."""

from dataclasses import replace

import numpy as np
import pytest

import gamebias
from gamebias import load_study, train
from gamebias.analysis.protocol_records import stranger_play, summary_of
from gamebias.runner import conflicts
from gamebias.training import lessons
from tests.protocols.test_protocols import ITERATED, POPULATION, RESETS, small

RING = [*POPULATION, "protocol.pairing=ring"]


def trained(folder, name, *words, seeds=2):
    config = small(folder, "train.epochs=6", "transfer.epochs=0", f"condition={name}", *words)
    return [train(replace(config, seed=seed)) for seed in range(seeds)]


def as_format_2(runs):
    for run in runs:
        record = run.record()
        record.format_version, record.training.protocol = 2, None
        run.save_record(record)
    return runs


def assert_no_verdict(folder, reason):
    study = load_study(folder / "default")
    assert set(study.comparisons["test"]) == {"none"}
    assert all(reason in note for note in study.comparisons["note"])
    return study


@pytest.fixture
def any_length(monkeypatch):
    """Format 2 was launched with any number of epochs."""
    monkeypatch.setattr(conflicts, "_of_length", lambda *_: ())


def test_a_protocol_that_a_rule_forestalled_gets_no_verdict(tmp_path):
    trained(tmp_path, "plain", "train.stop_at=0.0")
    trained(tmp_path, "taught", *ITERATED, "train.stop_at=0.0")
    study = assert_no_verdict(tmp_path, "2 of 2 runs of taught ended before its protocol first")
    assert any("before the protocol first acted" in caution for caution in study.cautions)


def test_a_stored_protocol_that_never_acted_gets_no_verdict(tmp_path, any_length):
    as_format_2(trained(tmp_path, "plain") + trained(tmp_path, "taught", "protocol=iterated"))
    assert_no_verdict(tmp_path, "ended before its protocol first acted")


def test_protocols_that_trained_alike_get_no_verdict(tmp_path):
    trained(tmp_path, "plain")
    trained(tmp_path, "control", *RESETS, "protocol.replace=none")
    assert_no_verdict(tmp_path, "trained exactly alike")


@pytest.mark.parametrize("replaced", ["all", "none"])
def test_a_row_is_of_the_stored_language_where_a_generation_is_unfinished(
    tmp_path, any_length, replaced
):
    words = [*RESETS, f"protocol.replace={replaced}", "train.epochs=8", "train.lr=0.03"]
    [run] = as_format_2(trained(tmp_path, "cut", *words, seeds=1))
    [row], curve = load_study(run.path).runs.itertuples(), run.curve().set_index("epoch")
    entropy = gamebias.measure(run.language(), permutations=0)["message_entropy"].item()
    assert row.message_entropy == pytest.approx(entropy) != curve["message_entropy"][6]
    assert row.train_score == curve["train_score"][8]


def test_a_stored_run_that_ended_inside_a_generation_gets_no_verdict(tmp_path, any_length):
    trained(tmp_path, "plain", "train.epochs=7")
    as_format_2(trained(tmp_path, "cut", *RESETS, "train.epochs=7"))
    assert_no_verdict(tmp_path, "2 of 2 runs of cut")


def test_the_epochs_to_a_threshold_do_not_wait_for_the_generations_end(tmp_path):
    [run] = trained(tmp_path, "resets", *RESETS, "train.stop_at=0.0", "train.eval_every=1", seeds=1)
    [row] = load_study(run.path).runs.itertuples()
    assert (row.acquisition_speed, row.stopped_at) == (1, 3)


def test_an_empty_lesson_is_in_the_report_and_is_no_update(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "understood", lambda lesson, *_: np.zeros(len(lesson.items), bool))
    [run] = trained(tmp_path, "strict", *ITERATED, "protocol.filter=drop", seeds=1)
    study = load_study(run.path)
    assert any("A lesson was empty in 1 of 1 run of strict" in each for each in study.cautions)
    # Six epochs of two steps, and the listener's warm-up.
    assert study.runs[["sender_updates", "listener_updates"]].to_numpy().tolist() == [[12, 14]]


@pytest.fixture(scope="module")
def populations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("populations")
    words = ["train.batches=12", "train.epochs=1"]
    return {
        "ring": trained(folder, "ring", *RING, *words, "protocol.pairs=4"),
        "drawn": trained(folder, "drawn", *POPULATION, *words, "protocol.pairs=4"),
        "sparse": trained(folder, "sparse", *RING, *words, "protocol.pairs=1"),
    }


def study_of(populations, **choices):
    return load_study(populations["ring"][0].path.parents[1], **choices)


def test_a_pair_is_marked_only_if_its_updates_differ(populations):
    study = study_of(populations, baseline="ring")
    updates = study.runs.groupby("condition")["sender_updates"].mean()
    assert updates.to_dict() == {"drawn": 16, "ring": 16, "sparse": 4}
    notes = study.comparisons.query("measure == 'topsim'").set_index("a")["note"]
    assert "updates" in notes["sparse"] and "updates" not in notes["drawn"]


def test_stranger_play_reaches_the_table_a_claim_and_the_page(populations, tmp_path):
    study = study_of(populations, claims=["ring is higher than sparse on stranger_play"])
    runs = study.runs.set_index(["condition", "seed"])
    table = populations["ring"][0].cross_play().set_index(["sender", "listener"])
    apart = table["test_score"][[(0, 2), (1, 0), (2, 1)]].mean()
    assert runs.loc[("ring", 0), "stranger_play"] == pytest.approx(apart)
    assert runs.loc["drawn", "stranger_play"].isna().all()
    assert runs.loc["drawn", "cross_play"].notna().all()
    [row] = study.comparisons.query("measure == 'stranger_play' and a == 'ring'").itertuples()
    assert row.n == 2 and row.margin == 0.02 and len(study.claim_results) == 1
    page = study.write_report(tmp_path).read_text()
    assert "between strangers" in page and "4 in sparse" in page


def test_format_2_gives_the_same_updates_and_strangers_from_its_settings(populations):
    run = populations["ring"][0]
    record, config, table = run.record(), run.config(), run.cross_play()
    recorded, record.training.protocol = record.training.protocol, None
    assert recorded and summary_of(record, config) == recorded
    older = table.drop(columns="trained_together")
    assert stranger_play(older, config) == stranger_play(table, config)
    config["protocol"]["_target_"] = "mine.Crowd"
    assert summary_of(record, config) is None and np.isnan(stranger_play(older, config))


def test_a_longer_training_redoes_the_transfers_if_any_senders_language_changed(tmp_path):
    # The first sender never learns, so only the others' languages change.
    words = [*POPULATION, "protocol.sender_chance=[0.0,1.0,1.0]", "train.lr=0.03"]
    whole = train(small(tmp_path / "whole", *words))
    train(small(tmp_path / "longer", *words, "train.epochs=1"))
    longer = train(small(tmp_path / "longer", *words))
    [key] = whole.record().transfers
    assert longer.curve(key).equals(whole.curve(key))
