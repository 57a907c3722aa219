"""Players that differ in architecture or size."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from gamebias import GamebiasError, Part, load_agents, load_study, train
from gamebias.agents.mixed import Mixed
from gamebias.agents.recurrent import GRU, RNN
from gamebias.datasets import load_dataset
from gamebias.protocols import Seat
from gamebias.report.figures.populations import member_sentences
from gamebias.report.methods import methods
from gamebias.runner.checks import checked_stages
from gamebias.training.noise import Noise
from gamebias.training.step import Round, step
from tests.studies import are_equal, csvs, loop_of, tiny_config, train_with_kills, weights_of

SMALL = (
    *("dataset.attributes=2", "dataset.values=6", "game.candidates=3"),
    *("transfer.epochs=0", "train.epochs=4"),
)
THREE = ("agent=mixed", "agent.members=[lstm,{agent:gru,layers:2},transformer]")
MIXED = (*THREE, "agent.hidden_size=[8,12,16]", *SMALL)
LABELS = ["lstm hidden_size=8", "gru hidden_size=12 layers=2", "transformer hidden_size=16"]


class Mine(RNN):
    gain = 1


@pytest.mark.parametrize("protocol", ["population", "peers"])
def test_a_member_starts_as_it_would_among_its_own_kind(protocol):
    mixed = loop_of(f"protocol={protocol}", *MIXED).players
    for number, words in [
        (0, ["agent.hidden_size=8"]),
        (1, ["agent=gru", "agent.layers=2", "agent.hidden_size=12"]),
        (3, ["agent.hidden_size=8"]),
    ]:
        alike = loop_of(f"protocol={protocol}", *SMALL, *words).players
        for seat in (Seat("sender", number), Seat("listener", number)):
            assert are_equal(weights_of(mixed[seat]), weights_of(alike[seat]))


def test_listeners_of_different_widths_in_one_round_have_the_mean_of_their_losses():
    loop = loop_of("protocol=resets", "protocol.listeners=3", *MIXED)
    sender, *listeners = (loop.players[seat] for seat in loop.play.players)
    batch, rng = loop.context.everything.of(loop.dataset.train), np.random.default_rng(0)

    def loss(hearing):
        dealt = [listener.game.deal(batch, deepcopy(rng)) for listener in hearing]
        round_ = Round([sender, *hearing], [], batch)
        return step(round_, dealt, loop.stage.listener_loss, Noise(0)).loss

    assert [listener.width for listener in listeners] == [8, 12, 16]
    torch.testing.assert_close(loss(listeners), sum(loss([each]) for each in listeners) / 3)


def test_mixed_peers_resume_load_and_are_named(tmp_path):
    words = ("protocol=peers", "protocol.agents=3", *MIXED)
    run = train(tiny_config(tmp_path / "whole", *words))
    train_with_kills(tiny_config(tmp_path / "killed", *words), 3)
    assert csvs(tmp_path / "killed") == csvs(tmp_path / "whole")
    table = run.cross_play()
    for role in ("sender", "listener"):
        assert table[f"{role}_agent"].tolist() == [LABELS[number] for number in table[role]]
    agents = load_agents(run, sender=2, listener=1)
    stored = table.set_index(["sender", "listener"]).loc[2, 1]
    assert agents.score(agents.speak(), "train") == pytest.approx(stored["train_score"])


def test_parts_from_python_are_the_members_of_the_command_line():
    members = ["lstm", Part(GRU, layers=2), Part("gamebias.agents.transformer.Transformer")]
    from_python = Part(Mixed, members=members, hidden_size=[8, 12, 16])
    assert from_python == tiny_config("unused", *MIXED).agent


def test_an_own_member_is_own_code_and_needs_trust(tmp_path, monkeypatch):
    agent = Part(Mixed, members=["gru", Part(Mine)], hidden_size=8)
    config = replace(tiny_config(tmp_path, "protocol=population", *SMALL), agent=agent)
    run = train(config)
    assert agent.own_factories == [Mine]
    with pytest.raises(GamebiasError, match=r"test_members\.Mine.*trust=True"):
        load_agents(run)
    assert load_agents(run, sender=1, trust=True).sender_player.agent.factory is Mine
    monkeypatch.setattr(Mine, "gain", 2)
    with pytest.raises(GamebiasError, match=r"The code of \S*test_members\.Mine has changed"):
        train(replace(config, seed=1))


def test_the_memory_check_counts_every_member():
    words = ("protocol=population", "protocol.listeners=2", *MIXED)
    config, players = tiny_config("unused", *words), loop_of(*words).players
    (stage,) = checked_stages(config, load_dataset(config))
    weights = sum(w.numel() for player in players.values() for w in player.parameters())
    assert stage.players.weights + stage.game.weights + stage.others == weights


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((*THREE, "protocol.senders=2", "protocol.listeners=2"), "never has a player number 2"),
        ((*THREE, "agent.hidden_size=[8,8]"), "3 members and 2 hidden sizes"),
        (("agent=mixed", "agent.members=[lsmt]"), "Did you mean lstm"),
        (("agent=mixed", "agent.members=[mine.Agent]"), "_target_:module.Class"),
        (("agent=mixed", "agent.members=[{_target_:3}]"), "a _target_ is a name"),
        (("agent=mixed", "agent.members=[{layers:2}]"), "must name one agent"),
        (("agent=mixed", "agent.members=[{agent:gru,heads:2}]"), r"key members\[0\].heads"),
        (("agent=mixed", "agent.members=[{agent:gru,hidden_size:8}]"), "Remove one"),
        (("listener=mixed", "listener.members=[{agent:gru,encoder_layers:1}]"), "only a sender"),
    ],
)
def test_bad_members_are_refused(tmp_path, words, reason):
    with pytest.raises(GamebiasError, match=reason):
        train(tiny_config(tmp_path, "protocol=population", *SMALL, *words))


def test_the_report_says_which_member_is_which(tmp_path):
    config = tiny_config(tmp_path, "protocol=peers", *MIXED)
    train(config)
    study = load_study(config.study_dir)
    text = methods(study)
    assert "Each sender had a number from 0, and its kind was that number modulo 3." in text
    assert "Each sender of kind 0 was an LSTM with 1 layer of 8 units" in text
    assert "Each listener of kind 1 was a GRU with 2 layers of 12 units" in text
    assert "Each listener of kind 2 was a causal transformer with 1 layer of 16 units" in text
    assert "Each of 4 agents was both a sender and a listener" in text and "also had" not in text
    players = f"{LABELS[0]} (0, 3), {LABELS[1]} (1) and {LABELS[2]} (2)"
    (sentence,) = member_sentences(study)
    assert sentence.endswith(f"the senders are {players}; the listeners are {players}.")
