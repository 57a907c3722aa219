"""Optimisers. Each is a function from a player's parameters and its rate to one of torch's."""

import inspect
from typing import Annotated, Any

from pydantic import Field
from torch import nn, optim

from gamebias.errors import GamebiasError
from gamebias.options import NonNegative, Positive

Decay = Annotated[float, Field(strict=True, ge=0, lt=1)]
Parameters = list[nn.Parameter]


class _WithoutCompiler:
    """torch wraps these methods to hide them from its compiler, and importing that would cost
    every worker two seconds and 70 MB."""

    add_param_group: Any = inspect.unwrap(optim.Optimizer.add_param_group)
    state_dict: Any = inspect.unwrap(optim.Optimizer.state_dict)
    load_state_dict: Any = inspect.unwrap(optim.Optimizer.load_state_dict)


class Adam(_WithoutCompiler, optim.Adam):
    pass


class AdamW(_WithoutCompiler, optim.AdamW):
    pass


def adam(
    parameters: Parameters,
    lr: float,
    *,
    beta1: Decay = 0.9,
    beta2: Decay = 0.999,
    eps: Positive = 1e-8,
    weight_decay: NonNegative = 0.0,
) -> optim.Optimizer:
    """Adam, in which `weight_decay` is an L2 penalty.

    In the Methods:
        The optimiser was Adam, with betas of {{ beta1 }} and {{ beta2 }}, an epsilon of {{ eps }}
        and a weight decay of {{ weight_decay }}.
    """
    return Adam(parameters, lr, (beta1, beta2), eps, weight_decay, fused=_fusable(parameters))


def adamw(
    parameters: Parameters,
    lr: float,
    *,
    beta1: Decay = 0.9,
    beta2: Decay = 0.999,
    eps: Positive = 1e-8,
    weight_decay: NonNegative = 0.01,
) -> optim.Optimizer:
    """Adam with decoupled weight decay.

    In the Methods:
        The optimiser was AdamW, with betas of {{ beta1 }} and {{ beta2 }}, an epsilon of {{ eps }}
        and a weight decay of {{ weight_decay }}.
    """
    betas = (beta1, beta2)
    return AdamW(parameters, lr, betas, eps, weight_decay, fused=_fusable(parameters))


def sgd(
    parameters: Parameters,
    lr: float,
    *,
    momentum: Decay = 0.0,
    nesterov: bool = False,
    weight_decay: NonNegative = 0.0,
) -> optim.Optimizer:
    """Stochastic gradient descent.

    In the Methods:
        The optimiser was SGD, with a {{ "Nesterov" if nesterov else "" }} momentum of
        {{ momentum }} and a weight decay of {{ weight_decay }}.
    """
    if nesterov and not momentum:
        raise GamebiasError("optimiser.nesterov=true needs optimiser.momentum above 0.")
    return optim.SGD(parameters, lr, momentum, weight_decay=weight_decay, nesterov=nesterov)


def rmsprop(
    parameters: Parameters,
    lr: float,
    *,
    alpha: Decay = 0.99,
    eps: Positive = 1e-8,
    momentum: Decay = 0.0,
    weight_decay: NonNegative = 0.0,
) -> optim.Optimizer:
    """RMSprop, in which `alpha` smooths the squared gradients.

    In the Methods:
        The optimiser was RMSprop, with a smoothing constant of {{ alpha }}, an epsilon of
        {{ eps }}, a momentum of {{ momentum }} and a weight decay of {{ weight_decay }}.
    """
    return optim.RMSprop(parameters, lr, alpha, eps, weight_decay, momentum)


def _fusable(parameters: Parameters) -> bool:
    """The fused kernel walks memory in order, which is only right for dense, real tensors."""
    return all(
        p.device.type in ("cpu", "cuda") and p.is_floating_point() and p.is_contiguous()
        for p in parameters
    )
