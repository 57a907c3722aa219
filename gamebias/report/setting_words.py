"""A study's settings as sentences that can go into a paper."""

from collections.abc import Iterable, Iterator, Sequence
from string import Formatter
from typing import Any

from gamebias.analysis.conditions import Condition, shown
from gamebias.words import listed

# What completes each group's sentence. A name in braces is one of the part's options.
PHRASES = {
    "dataset": {
        "symbolic": "all combinations of {attributes} attributes with {values} values each",
        "table": "the rows of the table {path}",
        "features": "the vectors in {path}",
        "images": "the pictures in {path}",
        "sprites": "images of coloured shapes, {size} pixels wide",
        "dsprites": "images from dSprites, {size} pixels wide",
        "meanings": "the meanings of the imported languages",
    },
    "split": {
        "random": "a random share of {test_fraction} of the meanings",
        "combinations": "pairs of attribute values, about {test_fraction} of the items",
        "items": "a share of {test_fraction} of each class's items",
        "classes": "a share of {test_fraction} of the classes",
        "file": "the data's own test items",
        "given": "the items that came marked so with the languages",
        "none": "nothing",
    },
    "game": {
        "referential": "picked the sender's item from among {candidates} candidates (the "
        "referential game)",
        "reconstruction": "rebuilt the sender's input (the reconstruction game)",
        "contrastive": "picked the sender's item from among those of its batch (the contrastive "
        "game)",
        "classification": "named the item's attributes (the classification game)",
        "modular": "named linear combinations of the attributes (the modular game)",
        "dialogue": "named {asked} of the item's attributes, as a task that only it saw required "
        "(the dialogue game)",
        "concept": "picked another item of the sender's class from among {candidates} candidates "
        "(the concept game)",
    },
    "agent": {
        **{
            name: name.upper() + "s of {hidden_size} units"
            for name in ("lstm", "gru", "rnn", "mlp")
        },
        "one_hot": "LSTMs of {hidden_size} units that read one-hot symbols",
        "transformer": "transformers of {hidden_size} units",
        "egg": "EGG's recurrent agents",
    },
    "channel": {
        "gumbel": "the Gumbel-softmax relaxation at a temperature of {temperature}",
        "straight_through": "straight-through Gumbel-softmax at a temperature of {temperature}",
        "reinforce": "REINFORCE",
    },
    "protocol": {
        "pair": "one sender played one listener throughout",
        "resets": "one sender spoke to listeners in generations of {every} epochs",
        "iterated": "generations of {every} epochs passed the language on through lessons of "
        "{bottleneck} times the number of training items",
        "population": "{senders} senders played {listeners} listeners, with {pairing} pairing",
    },
    "optimiser": {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD", "rmsprop": "RMSprop"},
}
PHRASES["listener"] = PHRASES["agent"] | {"as the agent": "as the senders"}
OF_ONES_OWN = {
    "game": "played the %s game",
    "channel": "the channel “%s”",
    "protocol": "the agents followed the protocol “%s”",
    "optimiser": "the optimiser “%s”",
    "language": "%s",
}


class Describer:
    """It keeps track of the keys that it has put into words, so that the rest can be listed."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.conditions = conditions
        self.said = {"dataset.path", "split.path", "language.path", "language.label"}

    def value(self, key: str, among: Sequence[Condition] = ()) -> str:
        self.said.add(key)
        values = [c.settings[key] for c in among or self.conditions if key in c.settings]
        return either(f"{v:,}" if type(v) is int else shown(key, v) for v in values or ["some"])

    def parts(self, group: str, among: Sequence[Condition]) -> str:
        phrases = []
        for name in dict.fromkeys(condition.settings[group] for condition in among):
            own = [condition for condition in among if condition.settings[group] == name]
            plain = OF_ONES_OWN.get(group, "those of “%s”") % name
            phrase = PHRASES.get(group, {}).get(name, plain)
            if group == "dataset" and isinstance(own[0].settings.get("dataset.values"), list):
                phrase = "all combinations of attributes with {values} values"
            options = [option for _, option, _, _ in Formatter().parse(phrase) if option]
            values = {option: self.value(f"{group}.{option}", own) for option in options}
            phrases.append(phrase.format(**values) if values else phrase)
        return either(phrases)

    def others(self) -> Iterator[str]:
        """What is not at its default, and has not been said, with the conditions that have it."""
        holders: dict[str, list[str]] = {}
        for condition in self.conditions:
            for key in sorted(condition.changed - self.said):
                if key in condition.settings:
                    words = f"{key} = {shown(key, condition.settings[key])}"
                    holders.setdefault(words, []).append(condition.name)
        found = [
            words + f" (in {listed(names)})" * (len(names) < len(self.conditions))
            for words, names in holders.items()
        ]
        if found:
            yield f"All other settings were the defaults of gamebias, but for {'; '.join(found)}."


def either(values: Iterable[Any]) -> str:
    *others, last = dict.fromkeys(map(str, values))
    return f"{', '.join(others)} or {last}" if others else last
