import pytest
import torch
from torch import nn

from gamebias import GamebiasError, Part
from gamebias.agents.one_hot import OneHot
from gamebias.channels.reinforce import Reinforce
from gamebias.games.referential import Referential
from tests.studies import loop_of, pair_of
from tests.twins import assert_close, trainer_for


def stock_cell(core):
    """Torch's own cell with the same weights, whose gates are in another order."""
    (cell,) = core.cells
    stock = nn.LSTMCell(core.vocab_size, core.hidden_size)
    for ours, side in ((cell.input, "ih"), (cell.hidden, "hh")):
        for kind in ("weight", "bias"):
            forget, admit, output, new = getattr(ours, kind).chunk(4)
            getattr(stock, f"{kind}_{side}").data = torch.cat([admit, forget, new, output])
    return stock


@pytest.mark.parametrize("encoder, first_state", [("linear", "hidden"), ("relu", "both")])
def test_the_agents_are_torchs_cells_on_one_hot_symbols(encoder, first_state):
    agent = Part(OneHot, hidden_size=12, encoder=encoder, first_state=first_state)
    ours = trainer_for(agent=agent, channel=Part(Reinforce, length=2, vocab_size=5))
    sender, inputs = ours.sender.speaker.sender, ours.context.everything.inputs[:40]
    message = sender(inputs, ours.sender.speaker.channel)

    hidden = nn.functional.linear(inputs, *sender.encoder.parameters())
    hidden = hidden.relu() if encoder == "relu" else hidden
    state = (hidden, hidden if first_state == "both" else 0 * hidden)
    fed = [torch.zeros(40, 5), message.symbols[0]]
    for before, logits in zip(fed, message.logits, strict=True):
        state = stock_cell(sender.core)(before, state)
        assert_close(logits, sender.output(state[0]))

    state = None
    for symbol in message.symbols:
        state = stock_cell(ours.listener.listener.core)(symbol, state)
    tokens = torch.stack(message.symbols, 1).argmax(2)
    assert_close(ours.listener.listener(message.symbols)[-1], state[0])
    assert_close(ours.listener.listener.hear(tokens, None), state[0])


def test_they_learn_the_weights_of_torchs_layers_and_no_others():
    ours = trainer_for(agent=Part(OneHot, hidden_size=12), game=Part(Referential, encoder="relu"))
    stock = [nn.Linear(18, 12), nn.LSTMCell(7, 12), nn.Linear(12, 7)]
    stock += [nn.LSTMCell(7, 12), nn.Linear(18, 12), nn.Linear(12, 12, bias=False)]
    learned = [weight for weight in pair_of(ours).parameters() if weight.requires_grad]
    assert sorted(w.shape for w in learned) == sorted(
        w.shape for w in nn.ModuleList(stock).parameters()
    )
    assert max(weight.abs().max() for weight in learned) <= 12**-0.5
    assert ours.listener.game.encoder(ours.context.everything.inputs).min() == 0


@pytest.mark.parametrize(
    "words, message",
    [
        ("game.encoder=linear game.layers=2", "game.layers has no effect"),
        ("agent=one_hot dataset=sprites dataset.size=16", "takes vectors and not images"),
    ],
)
def test_what_one_layer_cannot_do_is_refused(words, message):
    with pytest.raises(GamebiasError, match=message):
        loop_of(*words.split())
