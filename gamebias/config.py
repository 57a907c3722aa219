"""What one run is asked to do, as typed dataclasses, and the ids that follow from it."""

import hashlib
import json
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from gamebias.errors import GamebiasError
from gamebias.options import (
    Count,
    Natural,
    NonNegative,
    Positive,
    Width,
    check_keys,
    check_options,
    check_value,
    options_of,
)

GROUPS = ("game", "dataset", "split", "agent", "channel")
TRAINING_ONLY = ("game", "agent", "channel", "train")


class Part:
    """A game, dataset, split, agent, channel or given language: a factory and its options.

    >>> from gamebias.games.referential import Referential
    >>> Part(Referential, candidates=8).options["candidates"]
    8
    """

    def __init__(self, target: Callable | str, group: str = "", /, **options: Any) -> None:
        self.factory = self.locate(target, group) if isinstance(target, str) else target
        if not hasattr(self.factory, "__qualname__"):
            raise GamebiasError(
                f"A Part takes a class or a function, and then its options, not {target!r}. "
                "Write Part(Referential, candidates=8), not Part(Referential(...))."
            )
        self.target = f"{self.factory.__module__}.{self.factory.__qualname__}"
        self.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.factory.__name__).lower()
        prefix = f"{group or self.name}."
        owner = f" for {group}={self.name}" if group else ""
        check_keys(options, options_of(self.factory), prefix, owner)
        self.options = check_options(self.factory, options, prefix)
        self.paths = {k: v.expanduser() for k, v in self.options.items() if isinstance(v, Path)}
        self.options.update(self.paths)
        for key, path in self.paths.items():
            if not path.is_file():
                raise GamebiasError(f"{prefix}{key}={path}: there is no such file.")

    @staticmethod
    def locate(target: str, key: str) -> Callable:
        try:
            factory = pkgutil.resolve_name(target)
        except (ImportError, AttributeError, ValueError, SyntaxError) as error:
            if not key:
                raise GamebiasError(
                    f"Cannot import '{target}' ({error}). A Part takes a class or a function, or "
                    "its whole name, as in Part('gamebias.agents.recurrent.GRU')."
                ) from error
            raise GamebiasError(f"Cannot import {key}._target_={target}: {error}.") from error
        if not callable(factory):
            raise GamebiasError(f"{key}._target_={target} is neither a class nor a function.")
        return factory

    @classmethod
    def from_dict(cls, data: Any, group: str) -> "Part":
        if not isinstance(data, Mapping) or "_target_" not in data:
            raise GamebiasError(f"{group} needs a _target_, the class or function that makes it.")
        options = {key: value for key, value in data.items() if key != "_target_"}
        return cls(data["_target_"], group, **options)

    def build(self, *arguments: Any) -> Any:
        return self.factory(*arguments, **self.options)

    def to_dict(self) -> dict[str, Any]:
        return {"_target_": self.target, **json.loads(json.dumps(self.options, default=str))}

    @property
    def is_builtin(self) -> bool:
        return self.target.startswith("gamebias.")

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        known, plain = options_of(self.factory), self.to_dict()
        return {k: plain[k] for k, v in self.options.items() if v != known[k].default}

    def identity(self, content: str | None = None) -> list[Any]:
        """What decides this part's behaviour. A file counts by `content`, or else by its bytes."""
        files = {
            k: content or hashlib.sha256(p.read_bytes()).hexdigest() for k, p in self.paths.items()
        }
        return [self.name if self.is_builtin else self.target, self.changed() | files]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and (self.factory, self.options) == (
            other.factory,
            other.options,
        )

    def __hash__(self) -> int:
        return hash((self.target, repr(self.options)))

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self.changed().items())
        return f"Part({self.target!r}{options})"


class _Settings:
    """Checks a dataclass's fields against their annotations."""

    def __post_init__(self) -> None:
        prefix = type(self).__name__.lower() + "."
        for key, value in check_options(type(self), vars(self), prefix).items():
            object.__setattr__(self, key, value)


@dataclass(frozen=True, kw_only=True)
class Train(_Settings):
    epochs: Count = 10_000
    batch_size: Count = 64
    lr: Positive = 1e-3
    eval_every: Count = 10


@dataclass(frozen=True, kw_only=True)
class Transfer(_Settings):
    """The fresh listener that every language is tested with. No other setting touches it."""

    epochs: Natural = 5_000
    batch_size: Count = 64
    lr: Positive = 1e-3
    eval_every: Count = 10
    hidden_size: Width = 256


@dataclass(frozen=True, kw_only=True)
class Checkpoint(_Settings):
    seconds: NonNegative = 30.0
    keep: bool = True


SECTIONS: dict[str, type] = {"train": Train, "transfer": Transfer, "checkpoint": Checkpoint}


def with_later_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored run's settings, with every key that has been added since at its default."""
    sections = {
        key: asdict(kind()) | stored[key] for key, kind in SECTIONS.items() if key in stored
    }
    return {**stored, **sections}


def _part(target: str) -> Callable[[], Part]:
    return lambda: Part(f"gamebias.{target}")


def _paper_targets() -> dict[str, Part]:
    return {
        "referential": Part("gamebias.games.referential.Referential"),
        "reconstruction": Part("gamebias.games.reconstruction.Reconstruction"),
    }


_NAME = TypeAdapter(Annotated[str, Field(coerce_numbers_to_str=True, min_length=1, max_length=200)])
_SCALARS: dict[str, TypeAdapter] = {
    "seed": TypeAdapter(Annotated[int, Field(strict=True, ge=0, lt=2**63)]),
    "study": _NAME,
    "output_dir": TypeAdapter(Path),
    "device": TypeAdapter(Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]),
    "threads": TypeAdapter(Annotated[int, Field(strict=True, ge=1, le=1024)]),
    "headline": TypeAdapter(Literal["topsim", "topsim_spearman"]),
}


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """One condition and one seed. The defaults are the paper's settings."""

    game: Part = field(default_factory=_part("games.referential.Referential"))
    dataset: Part = field(default_factory=_part("datasets.symbolic.symbolic"))
    split: Part = field(default_factory=_part("datasets.splits.random"))
    agent: Part = field(default_factory=_part("agents.recurrent.LSTM"))
    channel: Part = field(default_factory=_part("channels.gumbel.Gumbel"))
    language: Part | None = None  # a given language, in place of game, agent, channel and train
    train: Train = field(default_factory=Train)
    transfer: Transfer = field(default_factory=Transfer)
    targets: Mapping[str, Part] = field(default_factory=_paper_targets)  # transfer games by label
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    seed: int = 0
    condition: str | None = None  # a name for the report to use
    headline: str = "topsim"
    study: str = "default"
    output_dir: Path = Path("outputs")
    device: str = "auto"
    threads: int = 1

    def __post_init__(self) -> None:
        self._check_kinds()
        for key, kind in _SCALARS.items():
            object.__setattr__(self, key, check_value(kind, getattr(self, key), key))
        for key, name in [("study", self.study), *(("transfer.games", t) for t in self.targets)]:
            if re.search(r'[/\\:*?"<>|\x00-\x1f]|^\.', name):
                raise GamebiasError(
                    f"{key}={name}: it names a file, so it cannot start with a dot or hold any "
                    'of / \\ : * ? " < > |.'
                )

    def _check_kinds(self) -> None:
        if not isinstance(self.targets, Mapping):
            raise GamebiasError("targets takes a Part for each label, as in {'mine': Part(Mine)}.")
        parts = {group: getattr(self, group) for group in GROUPS}
        parts |= {"language": self.language} if self.language is not None else {}
        for key, part in (parts | {f"targets[{k!r}]": v for k, v in self.targets.items()}).items():
            if not isinstance(part, Part):
                raise GamebiasError(
                    f"{key}={part!r}: from Python, give a Part of a class or a function, as in "
                    "game=Part(gamebias.games.referential.Referential, candidates=8)."
                )
        for key, kind in SECTIONS.items():
            if not isinstance(value := getattr(self, key), kind):
                raise GamebiasError(f"{key}={value!r}: write {key}=gamebias.{kind.__name__}(...).")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "RunConfig":
        """Undo `to_dict`. This imports every `_target_`, so it is never used on a stored study."""
        check_keys(data, {f.name for f in fields(cls)} - {"targets"}, "")
        values = dict(data)
        for group in (*GROUPS, "language"):
            if values.get(group) is not None:
                values[group] = Part.from_dict(values[group], group)
        for key, kind in SECTIONS.items():
            section = values.get(key, {})
            if not isinstance(section, Mapping):
                raise GamebiasError(f"{key}={section}: set one of its keys, as in {key}.KEY=VALUE.")
            section = dict(section)
            check_keys(section, [*options_of(kind), *(["games"] * (kind is Transfer))], f"{key}.")
            if kind is Transfer and "games" in section:
                values["targets"] = {
                    label: Part.from_dict(game, f"transfer.games.{label}")
                    for label, game in section.pop("games").items()
                }
            values[key] = kind(**check_options(kind, section, f"{key}."))
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {group: getattr(self, group).to_dict() for group in GROUPS}
        games = {label: game.to_dict() for label, game in self.targets.items()}
        data |= {
            "train": asdict(self.train),
            "transfer": asdict(self.transfer) | {"games": games},
            "checkpoint": asdict(self.checkpoint),
            "condition": self.condition,
            **{key: getattr(self, key) for key in _SCALARS},
            "output_dir": str(self.output_dir),
        }
        if self.language is None:
            return data
        kept = {key: value for key, value in data.items() if key not in TRAINING_ONLY}
        return {"language": self.language.to_dict(), **kept}

    @property
    def parts(self) -> dict[str, Part]:
        """The parts that make this run's language, by group."""
        if self.language is not None:
            return {"language": self.language, "dataset": self.dataset, "split": self.split}
        return {group: getattr(self, group) for group in GROUPS}

    @property
    def epochs(self) -> int:
        return self.train.epochs if self.language is None else 0

    @property
    def study_dir(self) -> Path:
        return self.output_dir.expanduser() / self.study

    def condition_id(self, content: str) -> str:
        """A hash of what decides the course of training, given the dataset's `content`.

        Only what differs from the defaults is hashed, so a new option leaves old ids as they are.
        The number of epochs only says where that course stops.
        """
        identity = {g: part.identity() for g, part in self.parts.items() if g != "dataset"}
        identity["dataset"] = self.dataset.identity(content)
        if not self.dataset.is_builtin:
            identity["data"] = [content]
        if self.language is None:
            identity["train"] = [_changed(self.train, ignore=("epochs", "eval_every"))]
        return _hash(identity)

    def transfer_keys(self) -> dict[str, str]:
        """The label of each transfer asked for, by a key that its own settings decide."""
        return {
            f"{label}-{_hash([game.identity(), _changed(self.transfer)])}": label
            for label, game in self.targets.items()
            if self.transfer.epochs
        }

    def overrides(self) -> list[str]:
        """The command-line overrides that give this condition, without its seed and transfers."""
        words = []
        for group, part in self.parts.items():
            words.append(f"{group}={part.name}")
            words += [f"{group}.{k}={literal(v)}" for k, v in part.changed().items()]
        if self.language is None:
            words += [f"train.{key}={value}" for key, value in _changed(self.train).items()]
        return words


def _changed(settings: Any, ignore: tuple[str, ...] = ()) -> dict[str, Any]:
    values = {f.name: getattr(settings, f.name) for f in fields(settings) if f.name not in ignore}
    return {key: value for key, value in values.items() if value != getattr(type(settings), key)}


def _hash(identity: Any) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]


def literal(value: Any) -> str:
    """A value in the grammar of command-line overrides."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{k}:{literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(literal, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(?!(?i:true|false|null|inf|nan)$)[A-Za-z_/][\w./-]*", value, re.ASCII):
        return value
    return "'" + value.replace("'", "\\'") + "'"
