"""The same games on stock EGG, written as its users write them. Needs `egg.core`."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import egg.core as core
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from benchmarks import plain
from benchmarks.plain import Rounds
from gamebias.dataset import Dataset

SIZE, VOCABULARY, LENGTH = 256, 7, 3


class Encoder(nn.Module):
    def __init__(self, size: int = SIZE) -> None:
        super().__init__()
        self.mlp = plain.mlp(18, size, size, size)

    def forward(self, inputs: Tensor, aux_input: Any = None) -> Tensor:
        return self.mlp(inputs)


def loss_of(head: Any) -> Callable:
    def loss(inputs: Tensor, _: Any, __: Any, output: Tensor, labels: Tensor, ___: Any) -> tuple:
        return head.loss(output, inputs, labels), {}

    return loss


def training(
    game: str,
    dataset: Dataset,
    cell: str = "lstm",
    channel: str = "gumbel",
    topsim: bool = False,
    device: torch.device | None = None,
    size: int = SIZE,
) -> Callable[[], object]:
    """One epoch of EGG's `Trainer`."""
    head = plain.HEADS[game](size)
    sizes = (VOCABULARY, size, size)
    if channel == "reinforce":
        sender = core.RnnSenderReinforce(Encoder(size), *sizes, LENGTH, cell=cell)
        receiver = core.RnnReceiverDeterministic(head, *sizes, cell=cell)
        model = core.SenderReceiverRnnReinforce(sender, receiver, loss_of(head), 0.01)
    else:
        hard = channel == "straight_through"
        sender = core.RnnSenderGS(Encoder(size), *sizes, LENGTH, 1.0, cell, straight_through=hard)
        receiver = core.RnnReceiverGS(head, *sizes, cell)
        model = core.SenderReceiverRnnGS(sender, receiver, loss_of(head))
    callbacks = []
    if topsim:
        callbacks.append(
            core.TopographicSimilarity(
                "hamming", "edit", compute_topsim_train_set=True, is_gumbel=True
            )
        )
    return _epoch(model, Rounds(dataset, game), callbacks, device)


class _FrozenGame(nn.Module):
    """EGG's receiver on a frozen language: three steps, and the loss at the last."""

    def __init__(self, game: str, messages: Tensor) -> None:
        super().__init__()
        self.head, self.messages = plain.HEADS[game](), messages
        self.receiver = core.RnnReceiverGS(self.head, VOCABULARY, SIZE, SIZE, "lstm")
        self.places = torch.arange(6).repeat(3) * torch.tensor([36, 6, 1]).repeat_interleave(6)

    def forward(self, inputs: Tensor, labels: Tensor, candidates: Any, aux: Any = None) -> tuple:
        output = self.receiver(self.messages[inputs.long() @ self.places], candidates)[:, -1]
        loss = self.head.loss(output, inputs, labels).mean()
        return loss, core.Interaction(inputs, None, labels, None, None, None, None, {})


def transfer(game: str, dataset: Dataset, tokens: Tensor) -> Callable[[], object]:
    messages = nn.functional.one_hot(tokens, VOCABULARY).float()
    return _epoch(_FrozenGame(game, messages), Rounds(dataset, game), [])


def topsim(meanings: Tensor, messages: Tensor) -> float:
    return core.TopographicSimilarity.compute_topsim(meanings, messages.tolist(), "hamming", "edit")


def _epoch(
    model: nn.Module, rounds: Rounds, callbacks: list, device: torch.device | None = None
) -> Callable[[], object]:
    core.init(params=["--no_cuda", "--lr=0.001", "--random_seed=0"])
    loader = DataLoader(rounds, batch_size=64, shuffle=True)
    quiet = [core.Callback(), *callbacks]
    trainer = core.Trainer(
        model, core.build_optimizer(model.parameters()), loader, device=device, callbacks=quiet
    )

    def epoch() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            trainer.train(n_epochs=1)

    return epoch
