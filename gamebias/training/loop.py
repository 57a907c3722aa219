"""The training loop. Transfer is this loop too, with a frozen language as the speaker."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
from gamebias.training.machine import restore_torch, seed_torch, torch_state
from gamebias.training.optimiser import FlatAdam
from gamebias.training.speakers import Frozen, Learner, Speech


@dataclass
class Midway:
    items: int
    loss: Tensor  # summed over those items
    dealing: np.random.Generator


class Trainer:
    """Each epoch's random streams follow from `seed` and its number, whatever came before."""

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
        self.epoch = 0  # the last that is complete
        self.midway: Midway | None = None  # how far the next has come
        self.rows: list[dict[str, float]] = []
        self.loss: float | None = None  # of the last epoch

    def steps(self) -> Iterator[bool]:
        """Train to the last epoch. Yields False after each batch and True after each epoch."""
        settings = self.settings
        while self.epoch < settings.epochs:
            epoch = self.epoch + 1
            schedule = self.speaker.start_epoch(epoch)
            order = stream(self.seed, "order", epoch).permutation(self.dataset.train)
            so_far = self.midway = self.midway or self._begin(epoch)

            while so_far.items < len(order):
                batch = self.everything.of(order[so_far.items :][: settings.batch_size])
                loss_of = partial(self._loss, batch, self.game.deal(batch, so_far.dealing))
                objective, loss = self.speaker.play(batch, self.listener, loss_of)
                objective.mean().backward()
                self.optimiser.step()
                so_far.items += len(batch)
                so_far.loss += loss.detach().sum()
                yield False

            train_loss = self.loss = _finite(float(so_far.loss) / len(order), "loss", epoch)
            if epoch % settings.eval_every == 0 or epoch == settings.epochs:
                _finite(float(self.optimiser.weights.sum()), "sum of the weights", epoch)
                row = {"epoch": epoch, "train_loss": train_loss}
                self.rows.append(row | self.evaluate() | schedule)
            self.epoch, self.midway = epoch, None
            yield True

    @torch.no_grad()
    def evaluate(self) -> dict[str, float]:
        self.model.eval()
        speech = self.speaker.speak(self.everything)
        scores: dict[str, Tensor] = {}
        details: dict[str, Tensor] = {}
        for name, split in self.splits.items():
            heard = speech.heard_by(self.listener, split)
            score = self.game.evaluate(heard, split)
            scores[f"{name}_score"] = self._per_item("evaluate", score, split)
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
        state = arrays | {"epoch": self.epoch, "rows": json.dumps(self.rows).encode()}
        if so_far := self.midway:
            place = [so_far.items, float(so_far.loss), so_far.dealing.bit_generator.state]
            state["midway"] = json.dumps(place).encode()
            state["noise"] = torch_state(self.everything.device).numpy()
        return state

    def can_continue(self, state: Mapping[str, np.ndarray]) -> bool:
        """Not from past the last epoch, nor from the last epoch unless that was evaluated."""
        evaluated = [row["epoch"] for row in json.loads(state["rows"].item())]
        epoch, last = int(state["epoch"]), self.settings.epochs
        return epoch < last or (epoch == last and last in evaluated and "midway" not in state)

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
        if "midway" in state:
            so_far = self.midway = self._begin(self.epoch + 1)
            so_far.items, loss, so_far.dealing.bit_generator.state = json.loads(
                state["midway"].item()
            )
            so_far.loss += loss
            restore_torch(torch.from_numpy(state["noise"]), self.everything.device)

    def _begin(self, epoch: int) -> Midway:
        device = self.everything.device
        seed_torch(derive(self.seed, "channel", epoch), device)
        return Midway(0, torch.zeros((), device=device), stream(self.seed, "deal", epoch))

    def _loss(self, batch: Batch, dealt: Any, heard: Tensor) -> Tensor:
        return self._per_item("loss", self.game.loss(heard, dealt), batch)

    def _per_item(self, method: str, values: Tensor, batch: Batch) -> Tensor:
        """A mean, or a column, would broadcast into wrong gradients and scores with no error."""
        if not isinstance(values, Tensor):
            more = " Put further scores in `details`." if isinstance(values, Mapping) else ""
            raise GamebiasError(
                f"{type(self.game).__name__}.{method} must give a tensor with one value for each "
                f"item, not a {type(values).__name__}.{more}"
            )
        if values.shape != (len(batch),):
            raise GamebiasError(
                f"{type(self.game).__name__}.{method} must give one value for each item, of shape "
                f"({len(batch)},), not {tuple(values.shape)}."
            )
        return values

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
