"""Stopping rules under generations, and what a run records of its protocol."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamebias import Language, Part, Play, Protocol, train
from gamebias.protocols.summary import summarise
from gamebias.training import lessons
from gamebias.training.evaluation import measure_all
from gamebias.training.updater import Updater
from tests.protocols.test_protocols import ITERATED, POPULATION, RESETS, small, small_loop
from tests.studies import fitted, train_with_kills

WATCHED = ["train.eval_every=1", "split.validation_fraction=0.1"]


def stop_of(loop, scores):
    """Where it stops if these are the scores of its epochs."""
    loop.evaluate = lambda: dict.fromkeys(
        ["train_score", "validation_score"], scores[loop.epoch - 1]
    )
    return fitted(loop).epoch, loop.progress.stopped


def test_patience_counts_generations_and_ignores_the_dip_after_a_reset():
    scores = [0.5, 0.7, 0.8, 0.1, 0.2, 0.9, 0.1, 0.95, 0.85, 0.1, 0.2, 0.9, 1, 1, 1]
    loop = small_loop(*RESETS, *WATCHED, "train.patience=2", "train.epochs=15")
    assert stop_of(loop, scores) == (12, "patience")


def test_a_threshold_is_read_only_where_a_generation_ends():
    loop = small_loop(*RESETS, *WATCHED, "train.stop_at=0.9")
    assert stop_of(loop, [0.5, 0.95, 0.8, 0.9, 0.9, 0.9, 1, 1, 1]) == (6, "stop_at")


class OneReset(Protocol):
    def generation(self, n, cast):
        return [Play(cast.sender(0), cast.listener(n), epochs=None if n else 2)]


def test_an_endless_play_is_judged_by_its_own_evaluations():
    loop = small_loop(*WATCHED, "train.patience=2")
    loop.stage = replace(loop.stage, protocol=OneReset())
    loop.go_to(loop.progress)
    assert stop_of(loop, [0.5, 0.9, 0.1, 0.2, 0.3, 0.4, 0.4, 0.4, 1]) == (8, "patience")


@pytest.mark.parametrize(
    "words, at_once",
    [
        ([], (1, 1)),
        ([*RESETS, "protocol.listeners=2", "protocol.replace=oldest"], (1, 2)),
        ([*ITERATED, "protocol.imitation_steps=5", "train.batches=3"], (1, 1)),
        ([*POPULATION, "protocol.listeners=2", "train.batch_size=5"], (3, 2)),
        ([*POPULATION, "protocol.pairing=ring"], (3, 3)),
        ([*POPULATION, "protocol.pairing=all", "protocol.listener_chance=[1.0,1.0,0.0]"], (3, 3)),
        ([*POPULATION, "protocol.pairs=4"], (3, 3)),
    ],
)
def test_the_counted_updates_are_those_that_the_optimisers_make(monkeypatch, words, at_once):
    made = Counter()
    config, loop = small("unused", *words), small_loop(*words)

    def count(updater, scale=1):
        [seat] = [seat for seat, player in loop.players.items() if player.updater is updater]
        made[seat.role == "sender"] += 1

    monkeypatch.setattr(Updater, "update", count)
    fitted(loop)
    summary = summarise(
        config.protocol,
        loop.epoch,
        items=len(loop.dataset.train),
        batch_size=config.train.batch_size,
        batches=config.train.batches,
        has_fixed_language=False,
    )
    assert summary.sender_updates == pytest.approx(made[True] / at_once[0])
    assert summary.listener_updates == pytest.approx(made[False] / at_once[1])


def test_an_empty_lesson_is_noted_even_after_a_resume(tmp_path, monkeypatch):
    words = [*ITERATED, "protocol.filter=drop", "protocol.bottleneck=1.0"]
    assert not train(small(tmp_path / "full", *words)).record().notes
    monkeypatch.setattr(lessons, "understood", lambda lesson, *_: np.zeros(len(lesson.items), bool))
    record = train_with_kills(small(tmp_path / "empty", *words), every=9)[0].record()
    assert [note[:18] for note in record.notes] == ["A lesson was empty"]


class Swap(Protocol):
    """Sender 0 meets listener 1 first, and then each sender keeps to the listener of its number."""

    def generation(self, n, cast):
        senders, listeners = [cast.sender(i) for i in (0, 1)], [cast.listener(i) for i in (0, 1)]
        own = Play(senders, listeners, zip(senders, listeners, strict=True))
        return [Play(senders[0], listeners[1], epochs=1), own]


def strangers_in(run):
    table = run.cross_play().query("trained_together == 0")
    return set(zip(table["sender"], table["listener"], strict=True))


def test_a_pair_that_met_in_an_earlier_phase_is_no_pair_of_strangers(tmp_path):
    config = replace(small(tmp_path, "train.epochs=2"), protocol=Part(Swap))
    assert strangers_in(train_with_kills(config, every=3)[0]) == {(1, 0)}


def test_under_random_pairing_the_strangers_are_the_pairs_that_were_never_drawn(tmp_path):
    run = train(small(tmp_path, *POPULATION, "train.epochs=1", "train.batches=1"))
    assert len(strangers_in(run)) == 8 and run.cross_play()["partners"].all()


def test_players_that_were_warm_started_together_are_no_strangers(tmp_path):
    source = train(small(tmp_path, "train.epochs=1"))
    ring = [*POPULATION, "protocol.pairing=ring", "train.epochs=1"]
    assert strangers_in(train(small(tmp_path, *ring))) == {(0, 2), (1, 0), (2, 1)}
    assert not strangers_in(train(small(tmp_path, *ring, f"train.warm_start={source.path}")))


def test_a_collapsed_sender_counts_as_zero_in_its_population():
    meanings = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    perfect, collapsed = (
        Language.from_messages(meanings, words.split(), symbols="0123")
        for words in ("02 03 12 13", "02 02 02 02")
    )
    mixed = measure_all([collapsed, perfect], []).values
    assert [mixed["topsim"], mixed["posdis"]] == pytest.approx([0.5, 0.5])
    assert np.isnan(measure_all([collapsed, collapsed], []).values["topsim"])
