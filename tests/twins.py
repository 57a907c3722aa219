"""Give a stock-torch or EGG model the weights of ours, and compare the two."""

import torch

from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.layers.cells import Cell, LSTMCell
from gamebias.training.build import training_for

CPU = torch.device("cpu")


def trainer_for(**settings):
    config = RunConfig(**settings)
    return training_for(config, load_dataset(config), CPU)


def in_torch_order(module, tensor_of=lambda p: p.detach()):
    """A module's tensors, in the order and gate layout of the same model in stock torch."""
    if isinstance(module, Cell):
        parts = (module.input.weight, module.hidden.weight, module.input.bias, module.hidden.bias)
        tensors = [tensor_of(p) for p in parts]
        if isinstance(module, LSTMCell):
            return [torch.cat([t.chunk(4)[gate] for gate in (1, 0, 3, 2)]) for t in tensors]
        return tensors
    own = [tensor_of(p) for p in module.parameters(recurse=False)]
    return own + [t for child in module.children() for t in in_torch_order(child, tensor_of)]


@torch.no_grad()
def copy_weights(ours, parameters):
    for source, parameter in zip(in_torch_order(ours), parameters, strict=True):
        parameter.copy_(source)


def assert_close(ours, theirs, tolerance=1e-4):
    """Relative to the largest entry: most gradients are tiny, so an absolute bound is no test."""
    assert ours.shape == theirs.shape
    assert (ours - theirs).abs().max() <= tolerance * theirs.abs().max()


def assert_same_gradients(ours, parameters):
    gradients = in_torch_order(ours, lambda p: 0 * p.detach() if p.grad is None else p.grad)
    assert sum(bool(g.any()) for g in gradients) > len(gradients) / 2
    for gradient, parameter in zip(gradients, parameters, strict=True):
        if parameter.grad is None or parameter.grad.abs().max() < 1e-8:
            # Zero but for rounding, such as a bias that all candidates share.
            assert gradient.abs().max() < 1e-7
        else:
            assert_close(gradient, parameter.grad)
