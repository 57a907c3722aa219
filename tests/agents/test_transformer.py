import torch
from torch import nn

from gamebias.agents.transformer import Transformer
from tests.twins import assert_close, assert_same_gradients, copy_weights


def test_the_listener_equals_torchs_encoder_under_a_causal_mask():
    torch.manual_seed(0)
    listener = Transformer(hidden_size=16, layers=2).listener(7, 4)
    layer = nn.TransformerEncoderLayer(16, 4, 32, dropout=0, norm_first=True)
    stock = nn.TransformerEncoder(layer, 2, nn.LayerNorm(16), enable_nested_tensor=False)
    embedding, positions = nn.Parameter(torch.empty(7, 16)), nn.Parameter(torch.empty(4, 16))
    parameters = [embedding, positions, *stock.parameters()]
    copy_weights(listener, parameters)

    symbols, weights = torch.randn(4, 9, 7).softmax(2), torch.randn(4, 9, 16)
    ours = torch.stack(listener(symbols.unbind()))
    mask = nn.Transformer.generate_square_subsequent_mask(4)
    theirs = stock(symbols @ embedding + positions[:, None], mask)
    ((ours + theirs) * weights).sum().backward()
    assert_close(ours, theirs)
    assert_same_gradients(listener, parameters)
