"""Each setting changes training in the way that it says, and survives a kill."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from gamebias import GamebiasError, GamebiasWarning, Part, RunConfig, load_agents, train
from gamebias.agents.recurrent import GRU
from gamebias.datasets import load_dataset
from gamebias.layers.cells import GRUCell, LSTMCell
from gamebias.references import holistic
from gamebias.sweep.launching.plan import plan
from gamebias.training.build import training_for, transfer_for
from gamebias.training.phases import Playing
from gamebias.training.stopping import rules_for
from tests.studies import (
    are_equal,
    csvs,
    fitted,
    heard_in,
    loop_of,
    pair_of,
    tiny_config,
    train_with_kills,
    weights_of,
)
from tests.twins import CPU

SMALL = ["dataset.values=4", "train.batch_size=32", "train.epochs=6", "train.eval_every=2"]
SMALL += ["transfer.epochs=3", "transfer.games=[referential]"]


def small(folder, *words):
    given = {word.partition("=")[0] for word in words}
    return tiny_config(folder, *(w for w in SMALL if w.partition("=")[0] not in given), *words)


def moves(*words):
    """How far one step moves each side's weights."""
    loop = loop_of(*words)
    before = weights_of(pair_of(loop))
    next(loop.steps())
    after = weights_of(pair_of(loop))
    sides = (("speaker",), ("listener", "game"))
    return [
        torch.cat([(after[k] - before[k]).flatten() for k in before if k.startswith(side)])
        for side in sides
    ]


@pytest.mark.parametrize(
    "words, stock",
    [
        ([], torch.optim.Adam),
        (["optimiser.beta1=0.5"], lambda p, lr: torch.optim.Adam(p, lr, betas=(0.5, 0.999))),
        (["optimiser=adamw"], torch.optim.AdamW),
        (["optimiser=sgd", "optimiser.momentum=0.9"], lambda p, lr: torch.optim.SGD(p, lr, 0.9)),
        (["optimiser=rmsprop"], torch.optim.RMSprop),
    ],
)
def test_an_optimiser_moves_weights_as_torchs_own_with_its_defaults(tmp_path, words, stock):
    weights = [torch.nn.Parameter(torch.ones(5)) for _ in range(2)]
    ours = tiny_config(tmp_path, *words).optimiser.build(weights[:1], 0.1)
    for weight, optimiser in zip(weights, (ours, stock(weights[1:], 0.1)), strict=True):
        for gradient in torch.linspace(-1, 2, 20).view(4, 5):
            weight.grad = gradient.clone()
            optimiser.step()
    torch.testing.assert_close(*weights)


def test_each_side_has_its_own_rate_and_its_own_clip():
    sender, listener = moves("train.listener_lr=0.03")  # Adam's first step is the rate itself
    assert [sender.abs().max(), listener.abs().max()] == pytest.approx([0.001, 0.03], rel=1e-3)
    for move in moves("optimiser=sgd", "train.lr=2.0", "train.clip=0.0001"):
        assert move.norm() == pytest.approx(0.0002, rel=0.02)


@pytest.mark.parametrize(
    "kind, shares",
    [
        ("linear", [1, 0.775, 0.55, 0.325, 0.1, 0.1]),
        ("cosine", [1, 0.8682, 0.55, 0.2318, 0.1, 0.1]),
        ("exponential", [1, 0.5623, 0.3162, 0.1778, 0.1, 0.1]),
    ],
)
def test_the_rate_follows_its_schedule(kind, shares):
    words = [f"train.schedule={kind}", "train.schedule_epochs=4", "train.schedule_floor=0.1"]
    loop = loop_of(*words, "train.epochs=6", "train.eval_every=1", "train.listener_lr=0.01")
    used = [
        [player.updater.optimiser.param_groups[0]["lr"] for player in loop.players.values()]
        for ended in loop.steps()
        if ended
    ]
    assert used == pytest.approx(np.outer(shares, [0.001, 0.01]), rel=1e-3)
    assert [row["lr"] for row in loop.rows] == [lr for lr, _ in used]


def test_the_listener_has_its_own_kind_and_size_and_leaves_the_sender_as_it_was():
    plain, loop = loop_of(), loop_of("listener=gru", "listener.hidden_size=5")
    assert isinstance(loop.listener.listener.core.cells[0], GRUCell)
    assert loop.listener.game.query.in_features == 5
    assert are_equal(weights_of(plain.sender.speaker), weights_of(loop.sender.speaker))
    resized = loop_of("agent.layers=2", "listener.hidden_size=5").listener.listener.core
    assert (type(resized.cells[1]), resized.hidden_size) == (LSTMCell, 5)


def test_a_transfer_has_its_own_kind_of_listener_and_averages_several(tmp_path):
    words = ["transfer.listener=gru", "transfer.embedding_size=3", "transfer.listeners=3"]
    config = small(tmp_path, *words, "transfer.lr=0.05")
    dataset = load_dataset(config)
    language = holistic(dataset, np.random.default_rng(0))
    loop = fitted(transfer_for(config, "referential", language, dataset, CPU))
    assert (
        isinstance(cell := loop.listener.listener.core.cells[0], GRUCell)
        and cell.input.in_features == 3
    )
    each = [pair["train_score"] for pair in loop.evaluation().cross_play()]
    assert len(set(each)) == 3
    assert loop.rows[-1]["train_score"] == pytest.approx(np.mean(each))


def drawn(monkeypatch, *words):
    batches = []
    monkeypatch.setattr(Playing, "step", lambda self, items, *_: batches.append(items) or 0.0)
    return fitted(loop_of(*words)), batches


def test_an_epoch_can_be_batches_that_outnumber_the_items(monkeypatch):
    words = ["dataset.values=[8,4]", "split=none", "train.batches=2", "train.batch_size=100"]
    loop, batches = drawn(monkeypatch, *words)
    assert (loop.dataset.sizes, len(loop.dataset.train)) == ([8, 4], 32)
    assert [len(batch) for batch in batches] == [100] * 24
    assert set(np.concatenate(batches)) == set(range(32))


@pytest.mark.parametrize("rule", ["zipf", "count"])
def test_items_are_drawn_as_often_as_their_frequencies_say(tmp_path, monkeypatch, rule):
    rows = [f"{'abcd'[i // 3]},{'xyz'[i % 3]},{i % 4}" for i in range(12)]
    (path := tmp_path / "t.csv").write_text("\n".join(["one,two,Count", *rows]))
    words = ["dataset=table", f"dataset.path={path}", f"train.frequencies={rule}"]
    words += ["dataset.ignore=count", "train.ranks=rows"] if rule == "zipf" else []
    loop, batches = drawn(monkeypatch, *words, "train.batches=50")
    assert list(loop.dataset.meanings) == ["one", "two"]
    weights = 1 / np.arange(1, 13) if rule == "zipf" else np.arange(12) % 4.0
    weights[loop.dataset.test] = 0
    counts = np.bincount(np.concatenate(batches), minlength=12)
    assert counts / counts.sum() == pytest.approx(weights / weights.sum(), abs=0.01)
    assert not counts[weights == 0].any()


def test_scoring_among_all_items_is_the_mean_over_every_distractor():
    loop = loop_of("game.score_pool=all", "dataset.values=3")
    test, game = loop.evaluator.splits["test"], loop.listener.game
    with torch.no_grad():
        heard = heard_in(loop, loop.listener, test)
        scores = game.query(heard) @ game.encoder(loop.context.everything.inputs).t()
        wins = (scores < scores[range(len(test)), test.items][:, None]).sum(1) / 26
        assert game.evaluate(heard, test).tolist() == pytest.approx(wins.tolist())
    assert game.ceiling(np.zeros(5, int), test) == pytest.approx(np.mean([26, 25, 24, 23, 22]) / 26)


def test_a_threshold_ends_training_and_transfer_and_more_epochs_change_nothing(tmp_path):
    words = ["train.lr=0.01", "train.eval_every=1", "train.stop_at=0.7", "transfer.lr=0.01"]
    words += ["transfer.eval_every=1", "transfer.epochs=99", "transfer.stop_at=0.6"]
    run = train(small(tmp_path, *words, "train.epochs=99", "checkpoint.keep=false"))
    for key, threshold in zip((None, *run.record().transfers), (0.7, 0.6), strict=True):
        *before, last = run.curve(key)["train_score"]
        assert max(before) < threshold <= last
    stop, kept = run.record().training.stopped, csvs(tmp_path)
    assert (stop.rule, stop.epoch, run.status()) == ("stop_at", len(run.curve()), "done")
    log = (run.path / "run.log").read_text()
    assert train(small(tmp_path, *words, "train.epochs=500")) == run
    assert (csvs(tmp_path), (run.path / "run.log").read_text()) == (kept, log)
    assert train(small(tmp_path, *words[::2], "train.eval_every=2")).path.parent != run.path.parent


def test_patience_waits_for_that_many_evaluations_without_a_rise(tmp_path):
    settings = replace(RunConfig().train, patience=2)
    rows = [{"validation_score": s, "test_score": -s} for s in (0.5, 0.4, 0.6, 0.6, 0.55)]
    [rule] = rules_for(settings)
    assert [rule.is_met(rows[:n]) for n in range(1, 6)] == [False, False, False, False, True]
    words = ["train.patience=2", "split.validation_fraction=0.2", "train.epochs=999"]
    run = train(config := small(tmp_path, *words))
    scores = run.curve()["validation_score"]
    assert (scores.argmax(), run.record().training.stopped.rule) == (len(scores) - 3, "patience")
    assert Counter(run.language().to_frame()["split"]) == {
        "train": 38,
        "validation": 13,
        "test": 13,
    }
    assert (load_dataset(config).test == load_dataset(small(tmp_path)).test).all()


def test_with_nothing_held_out_the_held_out_columns_are_empty(tmp_path):
    run = train(small(tmp_path, "split=none"))
    for key in (None, *run.record().transfers):
        assert run.curve(key)["test_score"].isna().all()
        assert run.curve(key)["train_score"].notna().all()


def test_the_history_and_earlier_transfers_are_those_of_shorter_runs(tmp_path):
    short = train(small(tmp_path / "short", "train.epochs=3"))
    train(small(tmp_path))  # asked for afterwards, the history is made by training again
    run = train(small(tmp_path, "train.snapshot_every=2", "transfer.at=[3]"))
    assert run.history() == [2, 3, 4, 6]
    kept = run.path / "history/epoch-000003.csv"
    assert kept.read_bytes() == (short.path / "language.csv").read_bytes()
    assert run.language(epoch=6).to_frame().equals(run.language().to_frame())
    [earlier] = [key for key, transfer in run.record().transfers.items() if transfer.at]
    assert run.curve(earlier).equals(short.curve(*short.record().transfers))
    kept.write_text(kept.read_text()[:-20])
    assert "epoch-000003.csv is damaged" in run.damage()[0]
    with pytest.warns(GamebiasWarning):
        assert not train(small(tmp_path, "train.snapshot_every=2", "transfer.at=[3]")).damage()


def test_a_fixed_language_teaches_a_listener_and_a_reference_only_transfers(tmp_path):
    words = ["language=identity", "game=classification", "train.lr=0.03", "train.epochs=150"]
    run = train(small(tmp_path, *words))
    curve = run.curve()
    assert set(curve["posdis"]) == {1} and curve["train_exact_match"].iloc[-1] == 1
    assert load_agents(run).score(run.language()) == pytest.approx(curve["test_score"].iloc[-1])
    only = train(small(tmp_path, "language=identity", "teach=false"))
    assert only == train(replace(small(tmp_path), language=Part("gamebias.references.identity")))
    assert only.curve()["epoch"].tolist() == [0]


def test_a_language_file_is_matched_to_the_items_by_meaning(tmp_path):
    source = train(small(tmp_path, "language=permuted", "teach=false", "transfer.epochs=0"))
    table = pd.read_csv(source.path / "language.csv")
    table.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(
        tmp_path / "l.csv", index=False, sep=";"
    )
    words = ["language=file", f"language.path={tmp_path / 'l.csv'}"]
    assert train(small(tmp_path, *words)).language().to_frame().equals(source.language().to_frame())
    table[1:].to_csv(tmp_path / "l.csv", index=False)
    with pytest.raises(GamebiasError, match=r"no message for the meaning \(0, 0, 0\)"):
        train(small(tmp_path, *words))


def test_a_warm_start_takes_the_weights_and_enters_the_id(tmp_path):
    sources = [train(small(tmp_path, f"seed={seed}", "study=a")) for seed in (0, 1)]
    start = f"train.warm_start={sources[0].path.parent}"
    loop, source = loop_of(*SMALL, start, "seed=1"), load_agents(sources[1])
    for ours, theirs in (
        (loop.sender.speaker.sender, source.sender),
        (loop.listener.game, source.game),
    ):
        assert are_equal(weights_of(ours), weights_of(theirs))
    half = loop_of(*SMALL, start, "train.warm_players=sender")
    assert are_equal(
        weights_of(half.listener.listener), weights_of(loop_of(*SMALL).listener.listener)
    )

    folders = {train(small(tmp_path, start, f"seed={seed}")).path.parent for seed in (0, 1)}
    assert len(folders) == 1 and sources[0].path.parent.name not in str(folders)
    moved = (tmp_path / "a").rename(tmp_path / "b") / sources[0].path.parent.name
    assert {train(small(tmp_path, f"train.warm_start={moved}")).path.parent} == folders
    train(small(tmp_path, "study=b", "train.epochs=8"))
    assert {train(small(tmp_path, f"train.warm_start={moved}")).path.parent} != folders
    with pytest.raises(GamebiasError, match="Name its condition's folder"):
        plan([small(tmp_path, f"train.warm_start={moved / 'seed-1'}")])
    with pytest.raises(GamebiasError, match=r"the sender of .* does not fit"):
        plan([small(tmp_path, f"train.warm_start={moved}", "agent=gru")])


def test_a_weight_that_both_sides_share_takes_one_step():
    class Tied(GRU):
        def sender(self, dataset, channel):
            self.made = super().sender(dataset, channel)
            return self.made

        def listener(self, vocab_size, steps):
            listener = super().listener(vocab_size, steps)
            if hasattr(self, "made"):
                listener.core = self.made.core
            return listener

    config = RunConfig(agent=Part(Tied, hidden_size=8))
    loop = training_for(config, load_dataset(config), CPU)
    before = loop.listener.listener.core.embedding.weight.clone()
    next(loop.steps())
    moved = loop.listener.listener.core.embedding.weight - before
    assert moved.abs().max().item() == pytest.approx(1e-3, rel=0.01)


REWARDED = ["channel=reinforce", "channel.reward=success", "train.listener_loss=reward"]


@pytest.mark.parametrize(
    "words",
    [
        ["optimiser=sgd", "optimiser.momentum=0.9", "train.clip=0.1", "listener=mlp"],
        ["optimiser=rmsprop", "train.schedule=cosine", "train.schedule_epochs=5", "agent=mlp"],
        ["optimiser=adamw", "train.listener_lr=0.01", "train.frequencies=zipf", "split=none"],
        ["train.patience=1", "split.validation_fraction=0.2", "train.batches=3"],
        [*REWARDED, "transfer.listener_loss=reward", "transfer.listeners=2", "transfer.clip=0.1"],
        ["train.snapshot_every=1", "transfer.at=[2]", "measures=[mutual_information]"],
        ["language=permuted", "train.stop_at=0.5", "transfer.stop_at=0.5", "transfer.listener=rnn"],
    ],
    ids=lambda words: words[0],
)
def test_a_killed_run_goes_on_to_the_same_bytes(tmp_path, words):
    _, stops = train_with_kills(small(tmp_path / "a", *words), every=5)
    train(small(tmp_path / "b", *words))
    assert stops > 1 and csvs(tmp_path / "a") == csvs(tmp_path / "b")


@pytest.mark.parametrize(
    "words, cause",
    [
        (["train.patience=3"], "Add split.validation_fraction"),
        (["train.schedule=linear"], "needs train.schedule_epochs"),
        (["train.schedule_epochs=5"], "no effect without train.schedule"),
        (["train.listener_choice=argmax"], "unless someone learns from the reward"),
        (["transfer.listener_baseline=true"], "no effect without transfer.listener_loss"),
        (["game=reconstruction", *REWARDED[:2]], "needs a game with a right answer"),
        (["game=reconstruction", REWARDED[2]], "needs a game with a right answer"),
        (["transfer.games=[reconstruction]", "transfer.listener_loss=reward"], "right answer"),
        (["transfer.at=[7]"], "but train.epochs=6"),
        (["transfer.listener=gur"], "Did you mean gru"),
        (["transfer.listener=mlp", "transfer.embedding_size=4"], "embedding_size"),
        (["listener.encoder_layers=1"], "only a sender has that"),
        (["language=holistic", "channel.length=5"], "The channel has no effect"),
        (["language=rotated"], "same odd number"),
        (["teach=true"], "needs a language"),
        (["train.frequencies=zpif"], "Did you mean zipf"),
        (["train.warm_start=nowhere"], "neither a run's folder"),
        (["dataset.values=[3,4]", "dataset.attributes=5"], "Remove one"),
        (["measures=[acquisition_speed]"], "needs a threshold"),
        (["measures=[exact_match]"], "names attributes"),
        (["optimiser=sgd", "optimiser.nesterov=true"], "momentum above 0"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_what_makes_no_sense_is_refused_before_anything_is_written(tmp_path, words, cause):
    with pytest.raises(GamebiasError, match=cause):
        plan([small(tmp_path, *words)])
    assert not list(tmp_path.iterdir())


def test_a_measure_asked_for_later_costs_no_training(tmp_path):
    run = train(small(tmp_path / "a", "checkpoint.keep=false"))
    log = (run.path / "run.log").read_text()
    train(small(tmp_path / "a", "checkpoint.keep=false", "measures=[tre]"))
    assert "from epoch" not in (run.path / "run.log").read_text().removeprefix(log)
    *before, last = run.curve()["tre"]
    assert all(map(math.isnan, before)) and not run.damage()
    assert last == train(small(tmp_path / "b", "measures=[tre]")).curve()["tre"].iloc[-1]
