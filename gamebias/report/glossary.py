"""Each term that the page uses, defined once."""

from collections import defaultdict
from collections.abc import Iterable

from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.words import listed

TERMS = {
    "language": "A sender sees an item and sends a message, and a listener uses it to play a game. "
    "Their language is the table from items to messages.",
    "condition": "One combination of settings, such as a game and a kind of agent.",
    "seed": "One independent run of a condition, with its own split of the items, first weights "
    "and noise. Every test counts seeds, and never epochs.",
    "epoch": "One pass of training through the items, or a fixed number of draws from them.",
    "held out": "Items that are never trained on, and so test whether agents generalise.",
    "no message": "The score of a listener that ignores the message.",
    "ceiling": "The best score that any listener could get, given that some items share a message.",
    "a − b": "Condition a's mean less condition b's. A pair has the same a throughout.",
    "margin": "The largest difference that is too small to matter.",
    "verdict": "It needs two tests to agree: the t-test of the mean, and an exact test of the "
    "seeds' ranks. So it is about the typical seed, and says nothing of rare failures.",
    "higher, lower": "In the typical seed, a is above or below b by more than chance explains.",
    "equivalent": "The typical seed's difference is shown to be smaller than the margin. Two "
    "conditions that both learned nothing are never called so.",
    "inconclusive": "Neither is shown, or there are too few seeds to show it. It does not mean "
    "equal.",
    "failed run": "Its training diverged, its language has one message, or on its training items "
    "it does no better than with no message. It still counts.",
    "primary, exploratory": "Verdicts rest on the primary measures. Tests of the others are hints.",
    "from about epoch": "A verdict over time comes from one test of all epochs at once, which is "
    "stricter than the test of the final values. Nearby evaluations are averaged.",
    "Holm's p": "The larger p-value of the two tests, corrected for the number of primary tests.",
    "d": "A difference in standard deviations.",
}
OF_MEASURES = {
    "topsim": "Topographic similarity: the correlation, over all pairs of items, between how "
    "different they are and how different their messages are. A random language has 0, and a "
    "perfectly compositional one 1.",
    "posdis": "Positional disentanglement: 1 where each position of a message tells of one "
    "attribute alone, and 0 where it tells of several equally.",
    "bosdis": "Bag-of-symbols disentanglement: the same, for how often each symbol occurs.",
    "message_entropy": "How varied the messages are. It is 0 for a single message.",
    "distinct_messages": "How many different messages the language has.",
    "mean_length": "The mean number of symbols in a message, with every item counted alike.",
    "weighted_length": "The mean length of a message in use: all items count, held-out ones too, "
    "each by its frequency. The end symbol is not counted.",
    "weighted_entropy": "The entropy of the messages in use, with the items counted likewise.",
    "weighted_score": "The score on the training items, each counted by its frequency. It decides "
    "whether such a run failed.",
    "purity": "The share of items that are of the commonest class among those with their message. "
    "“By chance” is its value with the classes shuffled.",
    "class_information": "The mutual information between the message and the class.",
    "synchronisation": "How alike two senders' messages for an item are, from 0 to 1.",
    "self_play": "The score of a sender with the listener of its own number. Among peers that is "
    "an agent's score with itself, which it never trained for.",
    "cross_play": "The score of a sender with the listeners that are not of its own number, "
    "whether or not they trained together.",
    "stranger_play": "The score of the senders and listeners that never trained together. It is "
    "empty if all did.",
}
OF_COLUMNS = {
    "test_score": "The listener's score on the items that were never trained on.",
    "test_exact_match": "The share of held-out items for which every part of the answer is right.",
    "ease_of_teaching": "A listener's mean score while it learns, on the items that it trains on.",
    "acquisition_speed": "The epochs that a listener takes to reach the score at which its "
    "training stops. Fewer is faster.",
}
THROUGH_NOISE = (
    "The score when messages go through the noise that the listener was trained with. All other "
    "scores are without noise."
)
OF_TRANSFER = {
    "transfer": "A language is frozen, and a fresh listener learns to play a game with it.",
    "more expressive": "No worse in transfer, within the margin, on every game, and better on at "
    "least one (Definition 4.1 of Guo et al., 2020).",
}
OF_GAMES = {
    "referential": "The listener picks the sender's item from among several.",
    "reconstruction": "The listener rebuilds the sender's item. 1−MSE is 1 less its mean squared "
    "error.",
    "dialogue": "The listener asks and the sender replies, and then the listener names attributes.",
    "modular": "The listener names weighted sums of the item's attributes.",
    "contrastive": "The listener picks the sender's item from among all those of a batch.",
    "classification": "The listener names the item's attributes or its class.",
    "concept": "The listener picks another item of the sender's class from among several.",
}


def definitions(measures: Iterable[StudyMeasure]) -> dict[str, str]:
    """By label. Measures with one definition, such as the transfers, share an entry."""
    labels = defaultdict(list)
    for measure in measures:
        if text := _definition(measure):
            labels[text].append(measure.label)
    return {listed(each, 2): text for text, each in labels.items()}


def _definition(measure: StudyMeasure) -> str | None:
    if measure.is_through_noise:
        return THROUGH_NOISE
    if measure.key and measure.column == "test_score":
        return "The held-out score of a fresh listener that learns that game with the language."
    if measure.key and measure.column == "ease_of_teaching":
        return "A fresh listener's mean score while it learns the language."
    return OF_MEASURES.get(measure.name) or OF_COLUMNS.get(measure.column)


def glossary(study: Analysis) -> dict[str, str]:
    terms = definitions(study.measures.values())
    terms |= OF_TRANSFER if study.has_transfers else {}
    games = {each.settings.get("game") for each in (*study.conditions, *study.targets)}  # type: ignore[attr-defined]
    terms |= {f"{game} game": text for game, text in OF_GAMES.items() if game in games}
    return terms | TERMS
