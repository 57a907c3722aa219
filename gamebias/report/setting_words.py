"""A study's settings as sentences that can go into a paper."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from string import Formatter
from typing import Any

from gamebias.analysis.conditions import Condition, shown
from gamebias.config import LISTENERS
from gamebias.defaults import reference_values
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
        "continuous": "the vectors themselves, each with a mean square below 1",
        "vq": "vector quantisation to {codes} learned codes, with a straight-through gradient and "
        "a commitment weight of {commitment}",
    },
    "protocol": {
        "pair": "one sender played one listener throughout",
        "resets": "one sender spoke to listeners in generations of {every} epochs",
        "iterated": "generations of {every} epochs passed the language on through lessons of "
        "{bottleneck} times the number of training items",
        "population": "{senders} senders played {listeners} listeners, with {pairing} pairing",
        "peers": "{agents} agents each both spoke and listened, with one core of shared weights "
        "and one optimiser, and played the others with {pairing} pairing",
    },
    "optimiser": {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD", "rmsprop": "RMSprop"},
}
PHRASES["listener"] = PHRASES["agent"] | {"as the agent": "as the senders"}
MIXED = "gamebias.agents.mixed.Mixed"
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
            if (own[0].results[0].config.get(group) or {}).get("_target_") == MIXED:
                self.said |= {f"{group}.members", f"{group}.hidden_size"}
                phrases += [_members(condition.settings, group) for condition in own]
                continue
            plain = OF_ONES_OWN.get(group, "those of “%s”") % name
            phrase = PHRASES.get(group, {}).get(name, plain)
            if group == "dataset" and isinstance(own[0].settings.get("dataset.values"), list):
                phrase = "all combinations of attributes with {values} values"
            options = [option for _, option, _, _ in Formatter().parse(phrase) if option]
            values = {option: self.value(f"{group}.{option}", own) for option in options}
            phrases.append(phrase.format(**values) if values else phrase)
        if any(", " in phrase for phrase in phrases):  # commas could not keep them apart
            return "; or ".join(dict.fromkeys(phrases))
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


def _members(settings: Mapping[str, Any], group: str) -> str:
    """The members of a mixed agent, by the numbers that their players have."""
    members, sizes = settings[f"{group}.members"], settings[f"{group}.hidden_size"]
    sizes = sizes if isinstance(sizes, list) else [sizes]
    phrases = [
        f"({i}) {_member(members[i % len(members)], sizes[i % len(sizes)])}"
        for i in range(max(len(members), len(sizes)))
    ]
    return f"{listed(phrases)}, taken in turn by the players' numbers"


def _member(member: str | Mapping[str, Any], hidden_size: int | None) -> str:
    options: dict[str, Any] = {"agent": member} if isinstance(member, str) else dict(member)
    name = str(options.pop("agent", None) or options.pop("_target_", None))
    if hidden_size:
        options["hidden_size"] = hidden_size
    phrase = PHRASES["agent"].get(name)
    if phrase is None:
        phrase = f"those of “{name}”"
    elif "{hidden_size}" in phrase:
        usual = reference_values(f"gamebias.agents.{LISTENERS[name]}")["hidden_size"]
        phrase = phrase.format(hidden_size=options.pop("hidden_size", usual))
    further = [f"{key} = {shown(key, value)}" for key, value in options.items()]
    return f"{phrase} with {listed(further)}" if further else phrase


def either(values: Iterable[Any]) -> str:
    *others, last = dict.fromkeys(map(str, values))
    return f"{', '.join(others)} or {last}" if others else last
