"""Sentences on messages that are vectors, and on noise."""

from collections.abc import Iterator, Sequence

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.report.setting_words import Describer
from gamebias.words import count, listed

LINKS = {
    "noise": "each symbol was replaced with a chance of {} by a uniform one, which could be the "
    "same",
    "erasure": "each symbol was erased with a chance of {}, and the listener then got all symbols "
    "in equal parts",
    "sigma": "Gaussian noise with a standard deviation of {} was added to each number",
}


def vector_messages(study: Analysis, words: Describer, among: Sequence[Condition]) -> Iterator[str]:
    """What the senders of these conditions sent."""
    if among:
        yield _in(
            study,
            among,
            f"a sender described each item with {words.value('channel.length', among)} × "
            f"{words.value('channel.width', among)} real numbers, one vector a step, and learned "
            f"through {words.parts('channel', among)}.",
        )


def training_noise(study: Analysis, words: Describer) -> Iterator[str]:
    for key, phrase in LINKS.items():
        if noisy := [c for c in study.conditions if c.settings.get(f"channel.{key}")]:
            noise = phrase.format(words.value(f"channel.{key}", noisy))
            yield _in(study, noisy, f"on the way to the listener, {noise}.{_ends(key, noisy)}")
            if any(condition.settings["game"] == "dialogue" for condition in noisy):
                yield "In a dialogue, the same happened to the questions on their way."


def transfer_noise(study: Analysis) -> Iterator[str]:
    targets = [measure for measure in study.measures.values() if measure.is_transfer]
    for key, phrase in LINKS.items():
        for rate in sorted({rate for target in targets if (rate := target.settings[key])}):
            labels = [target.label for target in targets if target.settings[key] == rate]
            which = "transfer" if len(labels) == len(targets) else f"the {listed(labels)}"
            yield f"In {which}, {phrase.format(f'{rate:g}')}."


def scores_through_noise(study: Analysis) -> Iterator[str]:
    if any(measure.is_through_noise for measure in study.measures.values()):
        yield (
            "A score through noise is of messages that went through the same noise as in that "
            "listener's training, if it had any. All other scores and measures are of the "
            "messages as they were sent."
        )


def message_distance(study: Analysis) -> str:
    vectors = [c.name for c in study.conditions if c.has_vector_messages]
    euclidean = "the Euclidean distance of their messages' vectors, laid end to end"
    if len(vectors) == len(study.conditions):
        return f"{euclidean},"
    edit = "the edit distance of their messages"
    return f"{edit} (in {listed(vectors)}, {euclidean})" if vectors else edit


def without_symbols(study: Analysis) -> str:
    """Empty where all messages are symbols."""
    if not (names := [c.name for c in study.conditions if c.has_vector_messages]):
        return ""
    return f"The messages of {listed(names)} are vectors, so measures of symbols do not apply."


def lacking_channel_scores(study: Analysis) -> Iterator[str]:
    lacking = {c.name: sum(r.lacks_channel_score for r in c.finished) for c in study.conditions}
    if names := [name for name, runs in lacking.items() if runs]:
        yield (
            f"There is no score through noise for {count(sum(lacking.values()), 'run')} of "
            f"{listed(names)}, since an older gamebias took some of the evaluations that count. "
            "Launch again with a quarter more train.epochs, or as a new study."
        )


def _ends(key: str, conditions: Sequence[Condition]) -> str:
    has_ends = key != "sigma" and any(c.settings.get("channel.eos") for c in conditions)
    return " An end symbol was neither made nor lost." if has_ends else ""


def _in(study: Analysis, among: Sequence[Condition], sentence: str) -> str:
    """It names the conditions, unless it holds for all that were trained."""
    if len(among) < sum(condition.kind == "trained" for condition in study.conditions):
        return f"In {listed([condition.name for condition in among])}, {sentence}"
    return sentence[0].upper() + sentence[1:]
