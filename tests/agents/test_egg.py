"""Parity with EGG. `python -m tests.agents.test_egg` records its numbers again."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks import plain
from gamebias import GamebiasError, Part, train
from gamebias.agents.recurrent import GRU, LSTM, RNN
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.straight_through import StraightThrough
from gamebias.games.reconstruction import Reconstruction
from gamebias.games.referential import Referential
from tests.studies import pair_of, tiny_config
from tests.twins import (
    assert_close,
    assert_same_gradients,
    copy_weights,
    in_torch_order,
    trainer_for,
)

RECORDED = Path(__file__).with_name("recorded_from_egg.json")
CASES = {
    "referential": (Referential, LSTM, Gumbel, False),
    "reconstruction": (Reconstruction, LSTM, Gumbel, False),
    "variable length, referential": (Referential, LSTM, Gumbel, True),
    "variable length, reconstruction": (Reconstruction, LSTM, Gumbel, True),
    "gru, straight through, variable length": (Reconstruction, GRU, StraightThrough, True),
    "rnn": (Referential, RNN, Gumbel, False),
}


def play_ours(case):
    """One batch, with weights that owe nothing to torch's initialisers."""
    game, agent, channel, eos = CASES[case]
    channel = Part(channel, eos=eos, length_cost=0.01 * eos)
    ours = trainer_for(game=Part(game), agent=Part(agent), channel=channel)
    rng = np.random.RandomState(0)
    for parameter in pair_of(ours).parameters():
        parameter.data[:] = torch.from_numpy(
            rng.normal(0, parameter.shape[-1] ** -0.5, parameter.shape)
        )
    batch = ours.context.everything.of(np.arange(64))
    ours.listener.game.draw = lambda targets, _: targets[:, None] + 100
    dealt, channel = ours.listener.game.deal(batch, None), ours.sender.speaker.channel
    torch.manual_seed(1)
    message = ours.sender.speaker.sender(batch.inputs, channel)
    heard = ours.listener.listener(channel.deliver(message.symbols))
    losses, _ = channel.objective(
        message, heard, lambda h: ours.listener.game.loss(h, dealt), batch.rows
    )
    loss = losses.mean()
    loss.backward()
    return ours, torch.stack(message.symbols, dim=1), loss


def play_egg(case, ours):
    from egg import core

    from benchmarks.stock_egg import Encoder, loss_of

    game, agent, channel, eos = CASES[case]
    head, cell = plain.HEADS[Part(game).name](), Part(agent).name
    hard = channel is StraightThrough
    sender = core.RnnSenderGS(Encoder(), 7, 256, 256, 3, 1.0, cell, straight_through=hard)
    receiver = core.RnnReceiverGS(head, 7, 256, 256, cell)
    modules = [sender.agent, sender.embedding, sender.cell, sender.hidden_to_output]
    modules += [receiver.embedding, receiver.cell, head]
    parameters = [sender.sos_embedding, *torch.nn.ModuleList(modules).parameters()]
    copy_weights(pair_of(ours), parameters)
    inputs, labels = ours.context.everything.inputs[:64], torch.zeros(64, dtype=torch.long)
    candidates = torch.stack([inputs, ours.context.everything.inputs[100:164]], dim=1)
    torch.manual_seed(1)
    if eos:
        whole = core.SenderReceiverRnnGS(sender, receiver, loss_of(head), length_cost=0.01)
        loss, interaction = whole(inputs, labels, candidates)
        message = interaction.message[:, :-1]
    else:
        message = sender(inputs)[:, :-1]
        loss = head.loss(receiver(message, candidates)[:, -1], inputs, labels).mean()
    loss.backward()
    return parameters, message, loss


def summary(message, loss, gradients):
    """A few numbers: the last symbol of two messages, the loss, and each gradient's extremes."""
    extremes = [[g.max().item(), g.min().item()] for g in gradients]
    return {"message": message[:2, -1].tolist(), "loss": loss.item(), "gradients": extremes}


@pytest.mark.parametrize("case", CASES)
def test_messages_loss_and_gradients_equal_eggs(case):
    pytest.importorskip("egg.core")
    ours, message, loss = play_ours(case)
    parameters, egg_message, egg_loss = play_egg(case, ours)
    assert_close(message, egg_message)
    assert_close(loss, egg_loss)
    assert_same_gradients(pair_of(ours), parameters)


@pytest.mark.parametrize("case", CASES)
def test_messages_loss_and_gradients_equal_those_recorded_from_egg(case):
    ours, message, loss = play_ours(case)
    found = summary(message, loss, in_torch_order(pair_of(ours), lambda p: p.grad))
    recorded = json.loads(RECORDED.read_text())[case]
    for name in ("message", "loss"):
        assert_close(torch.tensor(found[name]), torch.tensor(recorded[name]))
    for extremes, egg_extremes in zip(found["gradients"], recorded["gradients"], strict=True):
        if max(map(abs, egg_extremes)) > 1e-8:
            assert_close(torch.tensor(extremes), torch.tensor(egg_extremes))


@pytest.mark.parametrize("channel", ["gumbel", "straight_through", "reinforce"])
@pytest.mark.parametrize("eos", [False, True])
def test_eggs_modules_learn_in_our_loop_with_a_users_encoder(tmp_path, channel, eos):
    pytest.importorskip("egg.core")
    encoder = "agent.encoder={_target_:benchmarks.stock_egg.Encoder,size:64}"
    words = ["agent=egg", "agent.hidden_size=64", encoder, "train.epochs=150", "train.lr=0.003"]
    run = train(tiny_config(tmp_path, *words, f"channel={channel}", f"channel.eos={eos}"))
    assert run.curve()["test_score"].max() > 0.7
    assert run.status() == "done"


def test_without_egg_it_says_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "egg.core", None)
    with pytest.raises(GamebiasError, match=r"facebookresearch/EGG.*PyPI is unrelated"):
        train(tiny_config(tmp_path, "agent=egg"))
    assert not any(tmp_path.iterdir())


if __name__ == "__main__":
    lines = []
    for name in CASES:
        egg_parameters, *outputs = play_egg(name, play_ours(name)[0])
        numbers = json.dumps(summary(*outputs, [p.grad for p in egg_parameters]))
        rounded = json.loads(numbers, parse_float=lambda text: float(f"{float(text):.7g}"))
        lines.append(f" {json.dumps(name)}: {json.dumps(rounded)}")
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
