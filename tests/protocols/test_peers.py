"""Agents that both speak and listen."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from gamebias import GamebiasError, Part, Play, Protocol, load_agents, load_study, train
from gamebias.agents.recurrent import GRU, LSTM
from gamebias.datasets import load_dataset
from gamebias.protocols import Seat
from gamebias.protocols.peers import Peers
from gamebias.runner.checks import checked_stages
from gamebias.runner.warm import started_training
from gamebias.training.noise import Noise
from gamebias.training.step import Round, step
from tests.studies import are_equal, csvs, loop_of, tiny_config, train_with_kills, weights_of

SMALL = ("dataset.attributes=2", "dataset.values=6", "game.candidates=3", "transfer.epochs=0")
PEERS = ("protocol=peers", "train.epochs=6", *SMALL)


class OneWay(Protocol):
    """Peer 0 only speaks, and peer 1 only listens."""

    has_peers = True

    def generation(self, n, cast):
        return [Play(cast.sender(0), cast.listener(1))]


class Alone(OneWay):
    def generation(self, n, cast):
        return [Play(cast.sender(0), cast.listener(0))]


class SharesNothing(LSTM):
    def share(self, sender, listener):
        pass


class OtherListener(LSTM):
    def listener(self, vocab_size, steps):
        return GRU(hidden_size=self.hidden_size).listener(vocab_size, steps)


def halves(loop, number):
    seats = Seat("sender", number), Seat("listener", number)
    return torch.nn.ModuleList(loop.players[seat] for seat in seats)


def started(config):
    return started_training(config, load_dataset(config), torch.device("cpu"))


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    words = (*PEERS, "protocol.pairing=ring", "protocol.agents=5")
    return train(tiny_config(tmp_path_factory.mktemp("ring"), *words))


@pytest.mark.parametrize("agent", ["lstm", "gru", "rnn", "one_hot", "transformer"])
def test_one_round_moves_exactly_the_two_who_played(agent):
    loop = loop_of(*PEERS, f"agent={agent}", "channel.eos=true")
    before = [weights_of(halves(loop, i)) for i in range(4)]
    next(loop.steps())
    ((sender, listener),) = loop.context.met
    moved = {i for i in range(4) if not are_equal(before[i], weights_of(halves(loop, i)))}
    assert moved == {sender.number, listener.number}
    assert len(moved) == 2


def test_listening_changes_what_an_agent_would_say():
    loop = started(replace(tiny_config("unused", *PEERS), protocol=Part(OneWay)))
    silent, batch = loop.players[Seat("sender", 1)].eval(), loop.context.everything
    logits, before = silent.speak(batch)[0].logits[0], weights_of(silent)
    next(loop.steps())
    changed = {name for name, w in weights_of(silent).items() if not w.equal(before[name])}
    assert changed == {name for name in before if ".core." in name}
    assert not silent.speak(batch)[0].logits[0].equal(logits)


def test_each_peer_follows_one_stock_adam_over_its_rounds():
    loop = loop_of(*PEERS, "protocol.agents=3")
    copies = [deepcopy(halves(loop, i)) for i in range(3)]
    adams = [torch.optim.Adam(each.parameters(), 1e-3, fused=True) for each in copies]
    batch, listener_loss = loop.context.everything.of(loop.dataset.train), loop.stage.listener_loss
    for seed, (i, j) in enumerate([(0, 1), (0, 2), (1, 0), (2, 0), (0, 1), (1, 2)]):
        ours = [loop.players[Seat("sender", i)], loop.players[Seat("listener", j)]]
        rng = np.random.default_rng(seed)
        loop.engine.play(Round(ours, ours, batch), listener_loss, deepcopy(rng), Noise(seed))
        theirs = [copies[i][0], copies[j][1]]
        dealt = [theirs[1].game.deal(batch, rng)]
        outcome = step(Round(theirs, theirs, batch), dealt, listener_loss, Noise(seed))
        outcome.objective.mean().backward()
        for adam in (adams[i], adams[j]):
            adam.step()
            adam.zero_grad()
    for i, copy in enumerate(copies):
        assert are_equal(weights_of(halves(loop, i)), weights_of(copy))
    sender, listener = halves(loop, 0)
    state, speaker = sender.updater.optimiser.state, sender.speaker.sender
    weights = speaker.start, next(listener.game.parameters()), speaker.core.embedding.weight
    assert [int(state[weight]["step"]) for weight in weights] == [3, 2, 5]


def test_only_the_speaker_remembers_its_costs():
    config = tiny_config("unused", *PEERS, "channel=reinforce", "channel.baseline=item")
    loop = started(replace(config, protocol=Part(OneWay)))
    next(loop.steps())
    assert [bool(halves(loop, i)[0].channel.usual_cost.any()) for i in (0, 1)] == [True, False]


@pytest.mark.parametrize("words", [("channel=reinforce",), ("agent=transformer",)])
def test_peers_resume_byte_for_byte(tmp_path, words):
    words = (*PEERS, "train.batch_size=16", *words)
    train(tiny_config(tmp_path / "whole", *words))
    _, stops = train_with_kills(tiny_config(tmp_path / "killed", *words), 5)
    assert stops > 1
    assert csvs(tmp_path / "killed") == csvs(tmp_path / "whole")


def test_a_checkpoint_holds_each_weight_and_optimiser_once(ring):
    names = list(ring.weights())
    assert not [n for n in names if n.startswith("listener") and ("core" in n or "optimiser" in n)]
    assert "sender-4/speaker.sender.core.embedding.weight" in names


def test_strangers_are_other_peers_who_never_met(ring):
    table = ring.cross_play()
    apart = (table["sender"] - table["listener"]) % 5
    assert table["partners"].equals(apart.isin([1, 4]))
    row = load_study(ring.path.parents[1]).runs.iloc[0]
    for name, rows in {"self": [0], "cross": [1, 2, 3, 4], "stranger": [2, 3]}.items():
        assert row[f"{name}_play"] == pytest.approx(table["test_score"][apart.isin(rows)].mean())
    assert row["test_score"] == pytest.approx(table["test_score"][table["partners"]].mean())
    assert 0 <= row["synchronisation"] < 1
    assert (row["sender_updates"], row["listener_updates"]) == (12, 12)  # 6 steps, 2 neighbours


def test_two_peers_have_met_whichever_of_them_spoke():
    loop = loop_of(*PEERS)
    next(loop.steps())
    ((sender, listener),) = loop.context.met
    rows = loop.evaluation().cross_play()
    met = {(row["sender"], row["listener"]) for row in rows if row["trained_together"]}
    i, j = sender.number, listener.number
    assert met == {(i, j), (j, i), *((k, k) for k in range(4))}


@pytest.mark.parametrize(("sender", "listener"), [(3, 3), (1, 4)])
def test_loaded_peers_play_as_they_did(ring, sender, listener):
    agents = load_agents(ring, sender=sender, listener=listener)
    assert (agents.sender.core is agents.listener.core) == (sender == listener)
    stored = ring.cross_play().set_index(["sender", "listener"]).loc[sender, listener]
    assert agents.score(agents.speak(), "train") == pytest.approx(stored["train_score"])


def test_warm_starts_between_peers_and_populations(ring, tmp_path):
    stored = load_agents(ring, sender=2, listener=2)
    for protocol in ("protocol=peers", "protocol=population"):
        sender, listener = halves(loop_of(protocol, *SMALL, f"train.warm_start={ring.path}"), 2)
        assert are_equal(weights_of(sender.speaker.sender), weights_of(stored.sender))
        assert are_equal(weights_of(listener), weights_of(stored.listener_player))

    pair = train(tiny_config(tmp_path, *SMALL, "train.epochs=1"))
    words = (*PEERS, f"train.warm_start={pair.path}")
    with pytest.raises(GamebiasError, match="a peer has one core"):
        train(tiny_config(tmp_path, *words))
    _, listener = halves(loop_of(*words, "train.warm_players=sender"), 1)
    assert are_equal(weights_of(listener.listener.core), weights_of(load_agents(pair).sender.core))


def test_the_memory_check_counts_shared_weights_once():
    config = tiny_config("unused", *PEERS)
    (stage,) = checked_stages(config, load_dataset(config))
    assert stage.others == 3 * sum(w.numel() for w in halves(started(config), 0).parameters())


def test_a_ring_goes_both_ways_and_nobody_plays_alone():
    assert Peers(agents=2, pairing="ring").graph == [(0, 1), (1, 0)]
    assert [j for i, j in Peers(agents=6, pairing="ring").graph if i == 0] == [1, 5]
    assert len(Peers(agents=6).graph) == 30


@pytest.mark.parametrize(
    ("words", "parts", "reason"),
    [
        (["agent=mlp"], {}, "MLP does not say which"),
        ([], {"agent": Part(SharesNothing, hidden_size=8)}, "no weight in common"),
        ([], {"agent": Part(OtherListener, hidden_size=8)}, "OtherListener does not say which"),
        ([], {"protocol": Part(Alone)}, "peer 0 play with itself"),
        (["listener=gru"], {}, "no separate listener"),
        (["train.listener_lr=0.1"], {}, "one optimiser"),
        (["language=holistic", "teach=true"], {}, "needs senders that learn"),
        ([], {"game": Part("gamebias.games.dialogue.Dialogue")}, "different views"),
        (["protocol.chance=[1.0,0.5]"], {}, "2 chances for 4 agents"),
    ],
)
def test_what_peers_cannot_do_is_refused_before_anything_is_written(tmp_path, words, parts, reason):
    with pytest.raises(GamebiasError, match=reason):
        train(replace(tiny_config(tmp_path, *PEERS, *words), **parts))
    assert not list(tmp_path.iterdir())
