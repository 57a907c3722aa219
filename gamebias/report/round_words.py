"""The sentences of the Methods on how a round was played and scored, and when training ended."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from gamebias.analysis.conditions import Condition
from gamebias.report.setting_words import Describer, either
from gamebias.words import count, listed

# By the first word of a score's column.
ITEMS = {
    "train": "the training items",
    "validation": "the validation items",
    "weighted": "the training items, weighted by their frequencies,",
}


def round_sentences(words: Describer, trained: Sequence[Condition]) -> Iterator[str]:
    yield from _dialogue(words, _having(trained, "game", "dialogue"))
    if knowing := [c for c in trained if c.settings.get("game.known") and _is_naming(c)]:
        yield (
            f"{_in(words, knowing, 'the')} listener itself saw the first "
            f"{words.value('game.known', knowing)} of the attributes."
        )
    if impatient := _having(trained, "train.listener_guesses", "every_symbol"):
        words.said.add("train.listener_guesses")
        yield (
            f"{_in(words, impatient, 'the')} listener guessed after every symbol. It learned from "
            "the mean loss of those guesses, and was scored on the last."
        )
    if lazy := [c for c in trained if c.settings.get("channel.length_cost_power")]:
        costs = either(
            f"{c.settings['channel.length_cost']:g} times the batch's accuracy to the power "
            f"{c.settings['channel.length_cost_power']:g}"
            for c in lazy
        )
        words.said.add("channel.length_cost_power")
        yield f"{_in(words, lazy, 'each')} symbol cost the sender {costs}."
    if noisy := _having(trained, "protocol.noisy_lesson", True):
        words.said.add("protocol.noisy_lesson")
        yield f"{_in(words, noisy, 'the')} lessons went through the channel's noise too."
    if averaged := _having(trained, "channel.entropy_of", "mean"):
        yield (
            f"{_in(words, averaged, 'the')} sender's entropy bonus was averaged over the length of "
            "its message."
        )


def stopping_sentences(words: Describer, trained: Sequence[Condition]) -> Iterator[str]:
    """A sentence for each distinct rule, with the conditions that had it."""
    holders: dict[str, list[Condition]] = {}
    for condition in trained:
        if rule := _stopping_rule(condition.settings):
            holders.setdefault(rule, []).append(condition)
    words.said.update(["train.stop_at", "train.stop_on", "train.patience"])
    for rule, conditions in holders.items():
        yield f"{_in(words, conditions, 'a')} training was to end early {rule}."
        yield early_ends(epochs_trained(conditions)) or "None ended early."


def epochs_trained(conditions: Sequence[Condition]) -> list[tuple[int, int]]:
    """For each finished run, the epochs that it trained for and those that it was allowed."""
    trainings = [result.record.training for c in conditions for result in c.finished]
    return [(training.last_epoch, training.epochs) for training in trainings if training]


def early_ends(lengths: Sequence[tuple[int, int]], stage: str = "run") -> str | None:
    """How long the stages really were, if any ended before its limit."""
    if not (early := sum(last < limit for last, limit in lengths)):
        return None
    lasts = [last for last, _ in lengths]
    if len(lasts) == 1:
        return f"The {stage} ended early, after {count(lasts[0], 'epoch')}."
    middle = f"{median(lasts):,.1f}".removesuffix(".0")
    return (
        f"Of {count(len(lasts), stage)}, {early:,} ended early. Over all of them, the "
        f"median number of epochs was {middle} (from {min(lasts):,} to {max(lasts):,})."
    )


def _dialogue(words: Describer, dialogues: Sequence[Condition]) -> Iterator[str]:
    if not dialogues:
        return
    words.said.add("game.rounds")
    rounds = either(count(c.settings["game.rounds"], "round") for c in dialogues)
    yield (
        f"A dialogue had {rounds}. In each, the listener asked a question of one symbol from "
        f"{words.value('game.question_vocab_size', dialogues)}, and the sender replied with one "
        "such message. A dialogue counted as right only if every value was. In the language that "
        "we measured, an item's message was all the replies about it, task after task."
    )
    if forgetful := _having(dialogues, "game.memory", False):
        words.said.add("game.memory")
        opening = _in(words, forgetful, "the")
        yield f"{opening} sender forgot the earlier rounds before each question."


def _stopping_rule(settings: dict[str, Any]) -> str:
    threshold, patience = settings.get("train.stop_at"), settings.get("train.patience")
    if threshold is None and not patience:
        return ""
    split, _, score = settings["train.stop_on"].partition("_")
    score = "score through noise" if score == "channel_score" else score.replace("_", " ")
    rules = []
    if threshold is not None:
        rules.append(f"once the {score} on {ITEMS[split]} reached {threshold:g}")
    if patience:
        rules.append(
            f"once the {score} on the validation items had not risen in {count(patience, 'check')}"
        )
    return ", or ".join(rules)


def _is_naming(condition: Condition) -> bool:
    """A game of one's own may mean something else by an option of the same name."""
    return condition.settings["game"] in ("classification", "modular")


def _having(conditions: Sequence[Condition], key: str, value: Any) -> list[Condition]:
    return [condition for condition in conditions if condition.settings.get(key) == value]


def _in(words: Describer, conditions: Sequence[Condition], first_word: str) -> str:
    """The start of a sentence, which names the conditions unless it is true of all."""
    if len(conditions) == len(words.conditions):
        return first_word.capitalize()
    return f"In {listed([c.name for c in conditions])}, {first_word}"
