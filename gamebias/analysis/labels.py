"""The readable label of each score and each setting. Every table, figure and sentence uses these.

The measures of a language have their labels in `gamebias.measures`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from gamebias.words import listed

ITEMS = {"test": "held-out", "train": "training", "validation": "validation"}
SCORES = {"channel_score": "score through noise"}
# Taken from whole curves or from the final players, where other measures are a curve's columns.
OF_LEARNING = {
    "ease_of_teaching": "ease of teaching",
    "acquisition_speed": "epochs to learn",
    "acquired": "share of runs that learned",
    "self_play": "self-play",
    "cross_play": "cross-play",
    "stranger_play": "play between strangers",
}
SETTINGS = {
    "agent": "kind of agent",
    "listener": "kind of listener",
    "agent.hidden_size": "hidden size",
    "channel.anneal_epochs": "epochs of annealing",
    "channel.decay": "temperature decay",
    "channel.entropy_weight": "entropy weight",
    "channel.eos": "end symbol",
    "channel.erasure": "chance of erasure",
    "channel.length": "message length",
    "channel.length_cost": "length cost",
    "channel.length_cost_power": "length cost",
    "channel.noise": "channel noise",
    "channel.reward": "sender's reward",
    "channel.sigma": "channel noise (σ)",
    "channel.temperature": "temperature",
    "channel.vocab_size": "vocabulary size",
    "dataset.attributes": "number of attributes",
    "dataset.values": "number of values",
    "game.candidates": "number of candidates",
    "game.distractors": "kind of distractors",
    "game.known": "number of known attributes",
    "game.memory": "memory",
    "game.offsets": "task",
    "game.question_vocab_size": "size of the questions' vocabulary",
    "game.rounds": "number of rounds",
    "game.weights": "task",
    "protocol.every": "length of a generation",
    "protocol.held_out": "use of held-out items in lessons",
    "protocol.listener_chance": "listener's chance of an update",
    "protocol.listeners": "number of listeners",
    "protocol.pairing": "pairing",
    "protocol.replace": "replacement of players",
    "protocol.restart_sender": "restart of the sender's optimiser",
    "protocol.sender_chance": "sender's chance of an update",
    "protocol.senders": "number of senders",
    "train.batch_size": "batch size",
    "train.batches": "batches in an epoch",
    "train.epochs": "number of epochs",
    "train.frequencies": "frequencies of the items",
    "train.listener_baseline": "listener's baseline",
    "train.listener_entropy": "listener's entropy weight",
    "train.listener_guesses": "timing of the listener's guesses",
    "train.listener_loss": "listener's loss",
    "train.listener_lr": "listener's learning rate",
    "train.lr": "learning rate",
}


def setting_label(*keys: str) -> str:
    """Such as "channel noise". Several keys are settings that always change together.

    A setting that has no label, as a user's own option, goes by its key.
    """
    labels = [SETTINGS.get(key, key) for key in keys]
    return listed(list(dict.fromkeys(labels)))


def column_label(column: str) -> str:
    """A column of a run's own curve, such as "held-out exact match" for `test_exact_match`."""
    split, _, detail = column.partition("_")
    if split in ITEMS:
        return f"{ITEMS[split]} {SCORES.get(detail) or _in_words(detail)}"
    if column == "weighted_score":
        return "training score by frequency"
    if column == "ease_of_teaching":
        return "ease of teaching the run's own listener"
    return OF_LEARNING.get(column) or _in_words(column)


def transfer_label(column: str, game: str, *, is_only_transfer: bool = False) -> str:
    """A column of a fresh listener's curve in that game."""
    if column == "test_score":
        return f"transfer to {game}"
    if column == "ease_of_teaching" and is_only_transfer:
        return "ease of teaching"
    words = OF_LEARNING.get(column) or column_label(column).removeprefix("held-out ")
    return f"transfer to {game}, {words}"


def game_label(target: str, settings: Mapping[str, Any], others: Sequence[Mapping]) -> str:
    """A transfer's game, with only the options that tell it from the `others` of that game."""
    game = settings["game"]
    if target != game and not target.startswith(f"{game}-"):
        return target  # a label that the user chose
    options = [
        f"{value} candidates" if key == "game.candidates" else f"{key[5:]}={value}"
        for key, value in settings.items()
        if key.startswith("game.") and any(other.get(key) != value for other in others)
    ]
    if options:
        return f"{game} with {listed(options)}"
    return target if others else game


def _in_words(key: str) -> str:
    return key.replace("_", " ")
