"""The training loop. Transfer is this loop too, with a frozen language as the speaker."""

import json
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.agents import Listener
from gamebias.config import Train, Transfer
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.games.base import scored_items
from gamebias.seeds import derive, stream
from gamebias.training.machine import seed_torch
from gamebias.training.optimiser import FlatAdam
from gamebias.training.speakers import Frozen, Learner, Speech


class Trainer:
    """Each epoch's random streams follow from `seed` and its number, so none is checkpointed."""

    def __init__(
        self,
        speaker: Learner | Frozen,
        listener: Listener,
        game: Game,
        dataset: Dataset,
        settings: Train | Transfer,
        seed: int,
        device: torch.device,
    ) -> None:
        self.speaker, self.listener, self.game = speaker, listener, game
        self.dataset, self.settings, self.seed = dataset, settings, seed
        game.prepare(settings.batch_size, stream(seed, "prepare"))
        self.model = nn.ModuleDict({"speaker": speaker, "listener": listener, "game": game})
        self.optimiser = FlatAdam(self.model.to(device).parameters(), settings.lr)
        self.everything = Batch.whole(dataset, device)
        self.splits = {
            "train": self.everything.of(scored_items(dataset, dataset.train)),
            "test": self.everything.of(scored_items(dataset, dataset.test)),
        }
        self.epoch = 0
        self.rows: list[dict[str, float]] = []

    def steps(self) -> Iterator[bool]:
        """Train to the last epoch. Yields after each batch: whether a checkpoint can be taken."""
        settings = self.settings
        while self.epoch < settings.epochs:
            epoch = self.epoch + 1
            schedule = self.speaker.start_epoch(epoch)
            order = stream(self.seed, "order", epoch).permutation(self.dataset.train)
            dealing = stream(self.seed, "deal", epoch)
            seed_torch(derive(self.seed, "channel", epoch), self.everything.device)

            total = torch.zeros((), device=self.everything.device)
            for start in range(0, len(order), settings.batch_size):
                batch = self.everything.of(order[start : start + settings.batch_size])
                loss_of = partial(self._loss, self.game.deal(batch, dealing))
                objective, loss = self.speaker.play(batch, self.listener, loss_of)
                objective.mean().backward()
                self.optimiser.step()
                total += loss.detach().sum()
                yield False

            train_loss = _finite(float(total) / len(order), "loss", epoch)
            if epoch % settings.eval_every == 0 or epoch == settings.epochs:
                _finite(float(self.optimiser.weights.sum()), "sum of the weights", epoch)
                row = {"epoch": epoch, "train_loss": train_loss}
                self.rows.append(row | self.evaluate() | schedule)
            self.epoch = epoch
            yield True

    @torch.no_grad()
    def evaluate(self) -> dict[str, float]:
        self.model.eval()
        speech = self.speaker.speak(self.everything)
        scores: dict[str, Tensor] = {}
        details: dict[str, Tensor] = {}
        for name, split in self.splits.items():
            heard = speech.heard_by(self.listener, split)
            scores[f"{name}_score"] = self.game.evaluate(heard, split)
            details |= {f"{name}_{k}": v for k, v in self.game.details(heard, split).items()}
        self.model.train()
        means = {name: _mean(values) for name, values in (scores | details).items()}
        return {name: means.pop(name) for name in scores} | self.speaker.measures(speech) | means

    @torch.no_grad()
    def speech(self) -> Speech:
        """The final messages. This leaves the model in evaluation mode."""
        self.model.eval()
        return self.speaker.speak(self.everything)

    def state(self) -> dict[str, Any]:
        arrays = {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}
        return arrays | {"epoch": self.epoch, "rows": json.dumps(self.rows).encode()}

    def can_continue(self, state: Mapping[str, np.ndarray]) -> bool:
        """Not from past the last epoch, nor from the last epoch unless that was evaluated."""
        evaluated = [row["epoch"] for row in json.loads(state["rows"].item())]
        epoch, last = int(state["epoch"]), self.settings.epochs
        return epoch < last or (epoch == last and last in evaluated)

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Raises ValueError, and changes nothing, if the state is not of this model."""
        tensors = self._tensors()
        for name, tensor in tensors.items():
            if name not in state or state[name].shape != tensor.shape:
                raise ValueError(f"it has no {name} of shape {tuple(tensor.shape)}")
        for name, tensor in tensors.items():
            tensor.copy_(torch.from_numpy(state[name]))
        self.epoch, every = int(state["epoch"]), self.settings.eval_every
        # A shorter run's last epoch was evaluated only because it was the last.
        rows = json.loads(state["rows"].item())
        self.rows = [
            r for r in rows if not r["epoch"] % every or r["epoch"] == self.settings.epochs
        ]

    def _loss(self, dealt: Any, heard: Tensor) -> Tensor:
        return self.game.loss(heard, dealt)

    def _tensors(self) -> dict[str, Tensor]:
        return self.model.state_dict() | self.optimiser.tensors()


def _mean(values: Tensor) -> float:
    return float(values.cpu().double().mean())


def _finite(value: float, what: str, epoch: int) -> float:
    if not math.isfinite(value):
        raise GamebiasError(
            f"Training diverged: the {what} is {value} at epoch {epoch}. "
            "A lower learning rate or a higher temperature may help."
        )
    return value
