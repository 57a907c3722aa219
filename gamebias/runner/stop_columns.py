"""The columns that a stopping rule may read, which are known before a run starts."""

import torch

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.games.base import scored_items
from gamebias.part import Part
from gamebias.sections import Learning, Train
from gamebias.seeds import stream
from gamebias.training.players import evaluating


def check_stop_on(
    settings: Learning, part: Part, dataset: Dataset, width: int, is_noisy: bool
) -> None:
    """Refuse a column that the stage's curve will not have. `width` is that of the listener."""
    if settings.stop_on == "train_score":
        return
    game = part.build(dataset, width)
    game.prepare(settings.batch_size, stream(0))
    scores = ["score", *_details(game, dataset, width)]
    if is_noisy:
        scores.append("channel_score")
    splits = [split for split in dataset.splits if split != "test"]
    columns = [f"{split}_{score}" for split in splits for score in scores]
    if isinstance(settings, Train) and dataset.frequencies is not None:
        columns.append("weighted_score")  # which is of the training items
    if settings.stop_on not in columns:
        lacks_split = settings.stop_on.startswith("validation_") and "validation" not in splits
        raise GamebiasError(
            f"{settings.name}.stop_on={settings.stop_on}, but this run has no such score. "
            f"Choose from {', '.join(columns)}"
            f"{', or add split.validation_fraction=0.1' if lacks_split else ''}."
        )


def _details(game: Game, dataset: Dataset, width: int) -> list[str]:
    """The names of its further scores."""
    split = Batch.whole(dataset).of(scored_items(dataset, dataset.train))
    with evaluating([game]):
        return list(game.details(torch.zeros(len(split), width), game.scored_rounds(split)[0]))
