"""What a finished stage stores beside its curve: how to read its score, and sample pictures."""

import numpy as np
import torch

from gamebias.games import Batch
from gamebias.games.round import as_sent
from gamebias.store import Run, Score
from gamebias.training.evaluation import Evaluation, scored_pairs
from gamebias.training.loop import Loop
from gamebias.training.noise import Noise
from gamebias.training.players import evaluating
from gamebias.training.scoring import heard_in, shuffled_score
from gamebias.training.weighted import WeightedSplit

SAMPLES = 12  # pictures


def conclude(loop: Loop, evaluation: Evaluation, run: Run, key: str | None) -> Score:
    """`key` names the transfer, or is None for the run's own training."""
    game, splits = loop.listener.game, loop.evaluator.splits
    score = Score(game.score_name, game.margin, game.scored_candidates, None, None)
    with evaluating(loop.players.values()):
        if (chance := game.baseline(splits["train"])) is None:
            seats = loop.play.pairs[0]
            sender, listener = evaluation.senders[seats[0]], loop.players[seats[1]]
            with Noise(0, loop.device):
                chance = shuffled_score(sender, listener, splits["train"])
        score.train_baseline = _rounded(chance)
        if weighted := loop.evaluator.weighted:
            score.weighted_baseline = _rounded(_weighted_baseline(evaluation, weighted))
        if (test := splits.get("test")) is None:
            return score
        score.baseline = _rounded(game.baseline(test))
        ceilings = []
        for language in evaluation.languages.values():
            _, messages = np.unique(language.messages[test.items], axis=0, return_inverse=True)
            ceilings.append(game.ceiling(messages.ravel(), test))
        if known := [float(ceiling) for ceiling in ceilings if ceiling is not None]:
            score.ceiling = _rounded(sum(known) / len(known))
        if loop.epoch and (picture := _samples(loop, evaluation, test)) is not None:
            run.save_samples(picture, key)
    return score


def _weighted_baseline(evaluation: Evaluation, weighted: WeightedSplit) -> float:
    """It depends on the players, so it is of the same pairs as `weighted_score`."""
    with Noise(0, weighted.batch.device):
        scores = [
            weighted.shuffled_score(evaluation.senders[sender], evaluation.players[listener])
            for sender, listener in scored_pairs(evaluation.play)
        ]
    return float(np.mean(scores))


def _samples(loop: Loop, evaluation: Evaluation, test: Batch) -> np.ndarray | None:
    """Some held-out pictures above what the listener draws of them, if it draws."""
    shown = test.of(test.items[:: max(len(test) // SAMPLES, 1)][:SAMPLES])
    sender, game = evaluation.senders[loop.play.senders[0]], loop.listener.game
    heard = heard_in(sender, loop.listener, shown, game.scored_rounds(shown)[0], as_sent)
    if (drawn := game.pictures(heard)) is None:
        return None
    rows = [torch.cat(list(images), dim=2) for images in (shown.inputs, drawn)]
    return (255 * torch.cat(rows, dim=1)).round().byte().permute(1, 2, 0).squeeze(2).cpu().numpy()


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(float(score), 7)
