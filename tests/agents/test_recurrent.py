import numpy as np
import pytest
import torch

from benchmarks import plain
from gamebias.agents.base import Listener
from gamebias.agents.one_hot import OneHot
from gamebias.agents.recurrent import GRU, LSTM, RNN
from gamebias.channels.gumbel import Gumbel
from gamebias.games.reconstruction import Reconstruction
from gamebias.games.referential import Referential
from gamebias.part import Part
from tests.studies import pair_of
from tests.twins import CPU, assert_close, assert_same_gradients, copy_weights, trainer_for


@pytest.mark.parametrize("game, count", [(Reconstruction, 1_331_481), (Referential, 1_397_255)])
def test_parameter_counts_are_the_papers(game, count):
    assert sum(p.numel() for p in pair_of(trainer_for(game=Part(game))).parameters()) == count


@pytest.mark.parametrize("game", [Reconstruction, Referential])
@pytest.mark.parametrize(
    "agent, size, layers, length",
    [(LSTM, 256, 1, 3), (LSTM, 24, 2, 4), (LSTM, 24, 1, 1), (GRU, 24, 2, 3), (RNN, 24, 2, 3)],
)
def test_messages_loss_and_gradients_equal_stock_torch(game, agent, size, layers, length):
    part = Part(agent, hidden_size=size, layers=layers)
    channel = Part(Gumbel, length=length, temperature=0.7)
    ours = trainer_for(game=Part(game), agent=part, channel=channel)
    sender = plain.Sender(part.name, size, length, layers)
    sender.temperature = 0.7
    listener, head = plain.Listener(part.name, size, layers), plain.HEADS[Part(game).name](size)
    parameters = list(torch.nn.ModuleList([sender, listener, head]).parameters())
    copy_weights(pair_of(ours), parameters)

    batch = ours.context.everything.of(ours.dataset.train[:64])
    dealt = ours.listener.game.deal(batch, np.random.default_rng(0))
    torch.manual_seed(1)
    message = ours.sender.speaker.sender(batch.inputs, ours.sender.speaker.channel)
    loss = ours.listener.game.loss(ours.listener.listener(message.symbols)[-1], dealt)
    loss.mean().backward()

    candidates = None
    if game is Referential:
        distractors = ours.listener.game.draw(batch.items, np.random.default_rng(0))
        candidates = ours.context.everything.inputs[np.column_stack([batch.items, distractors])]
    torch.manual_seed(1)
    plain_message = sender(batch.inputs)
    output = head(listener(plain_message), candidates)
    plain_loss = head.loss(output, batch.inputs, torch.zeros(64, dtype=torch.long))
    plain_loss.mean().backward()

    assert_close(torch.stack(message.symbols, dim=1), plain_message)
    assert_close(loss, plain_loss)
    assert_same_gradients(pair_of(ours), parameters)


@pytest.mark.parametrize("agent", [LSTM, GRU, RNN])
@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("shortest", [0, 3])
def test_the_prefix_tree_equals_reading_every_message(agent, layers, shortest):
    torch.manual_seed(0)
    listener = agent(hidden_size=16, layers=layers).listener(3, 4)
    rng = np.random.default_rng(0)
    tokens, last = rng.integers(3, size=(50, 4)), rng.integers(shortest, 4, size=50)
    weights, results = torch.randn(50, 16), []
    for read in (type(listener).read, Listener.read):
        listener.zero_grad()
        heard = read(listener, tokens, last, CPU)
        (heard * weights).sum().backward()
        results.append([heard, *(p.grad for p in listener.parameters())])
    for shared, separate in zip(*results, strict=True):
        assert_close(shared, separate)


@pytest.mark.parametrize("std, expected", [(None, (2 / 3 / 7) ** 0.5), (1.0, 1.0), (0.1, 0.1)])
def test_embeddings_start_with_the_spread_asked_for(std, expected):
    torch.manual_seed(0)
    embeddings = LSTM(embedding_std=std).listener(7, 3).core.embedding()
    assert embeddings.std().item() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    "agent, length",
    [(Part(LSTM, layers=2), 3), (Part(GRU, layers=2), 2), (Part(RNN), 1), (Part(OneHot), 2)],
)
def test_a_batch_larger_than_the_dataset_equals_speaking_of_every_copy(agent, length):
    ours = trainer_for(agent=agent, channel=Part(Gumbel, length=length))
    speaker, sizes, results = ours.sender.speaker, [], []
    batch = ours.context.everything.of(np.random.default_rng(0).integers(200, size=300))
    encode = speaker.sender.encoder.forward
    speaker.sender.encoder.forward = lambda inputs: sizes.append(len(inputs)) or encode(inputs)
    for _ in range(2):
        pair_of(ours).zero_grad()
        torch.manual_seed(0)
        loss = ours.listener.listener(speaker(batch).symbols)[-1].square().sum(1)
        (loss * torch.linspace(0, 1, 300)).mean().backward()
        results.append([loss, *(p.grad for p in speaker.parameters() if p.requires_grad)])
        speaker.sender.output.register_forward_hook(lambda *_: None)  # which sees every copy
    assert sizes == [216, 300]
    for shared, separate in zip(*results, strict=True):
        assert_close(shared, separate)


def test_an_encoder_with_noise_sees_every_copy():
    sender = trainer_for().sender.speaker.sender
    sender.encoder = torch.nn.Sequential(sender.encoder, torch.nn.Dropout())
    assert not sender.takes_rows
