"""What a study tells its readers: its question, its source, and a sentence about each condition.

None of it decides a number, so it is in no run's id and is no part of the study's plan.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from gamebias.errors import GamebiasError
from gamebias.words import printable

MAX_CHARACTERS = 600


@dataclass(frozen=True)
class Description:
    question: str = ""
    source: str = ""  # A link in it is a bare address, or is written as [text](address).
    about: Mapping[str, str] = field(default_factory=dict)  # by the condition's name

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Description":
        """From a config, of which it reads its own keys, or from `to_dict`."""
        about = {} if data.get("about") is None else data["about"]
        if not isinstance(about, Mapping):
            raise GamebiasError(
                f"about={about}: it takes a sentence for each condition, as in "
                "\"+about.NAME='A sentence.'\"."
            )
        sentences = {str(name): _text(text, f"about.{name}") for name, text in about.items()}
        return cls(
            _text(data.get("question"), "question"),
            _text(data.get("source"), "source"),
            {name: sentence for name, sentence in sentences.items() if sentence},
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def updated(self, other: "Description") -> "Description":
        """What the other leaves unsaid stays as it is."""
        return Description(
            other.question or self.question,
            other.source or self.source,
            {**self.about, **other.about},
        )

    def differences(self, other: "Description") -> list[str]:
        return [key for key in KEYS if getattr(self, key) != getattr(other, key)]


KEYS = tuple(each.name for each in fields(Description))


def _text(value: Any, key: str) -> str:
    """The text on one line."""
    if value is None:
        return ""
    if not isinstance(value, str):
        raise GamebiasError(f"{key}={value}: it must be text. Put it in quotes.")
    text = " ".join(printable(value).split())
    if len(text) > MAX_CHARACTERS:
        raise GamebiasError(
            f"{key} has {len(text):,} characters. Shorten it to {MAX_CHARACTERS}, since it stands "
            "at the top of the report."
        )
    return text
