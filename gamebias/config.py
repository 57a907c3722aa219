"""What one run is asked to do, and the ids that follow from it."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from gamebias.defaults import (
    content_options,
    default_options,
    differing,
    reading_options,
    reference_values,
)
from gamebias.errors import GamebiasError
from gamebias.measures import OF_CURVES, Entry, Measure, resolve
from gamebias.options import check_keys, check_options, check_value, options_of, suggest
from gamebias.part import Part, literal
from gamebias.sections import SECTIONS, Checkpoint, Train, Transfer

GROUPS = ("game", "dataset", "split", "agent", "channel")
# The groups that were added after release 1, each with the part that older runs used. An id leaves
# out that part at its reference values, so that old ids stay the same. List every new group here.
NEWER_GROUPS: dict[str, str | None] = {
    "protocol": "gamebias.protocols.pair.Pair",
    "optimiser": "gamebias.optimisers.adam",
    "listener": None,
}
LINK = ("noise", "erasure", "sigma")  # the options of a channel that a fixed language has too
ALL_GROUPS = (*GROUPS, *NEWER_GROUPS, "language", "logger")
TRAINING_ONLY = ("game", "agent", "channel", "train", *NEWER_GROUPS)
DEFAULT_PARTS = {
    "game": "gamebias.games.referential.Referential",
    "dataset": "gamebias.datasets.symbolic.symbolic",
    "split": "gamebias.datasets.splits.random",
    "agent": "gamebias.agents.recurrent.LSTM",
    "channel": "gamebias.channels.gumbel.Gumbel",
    "protocol": "gamebias.protocols.pair.Pair",
    "optimiser": "gamebias.optimisers.adam",
}
LISTENERS = {
    "lstm": "recurrent.LSTM",
    "gru": "recurrent.GRU",
    "rnn": "recurrent.RNN",
    "one_hot": "one_hot.OneHot",
    "transformer": "transformer.Transformer",
    "mlp": "mlp.MLP",
    "egg": "egg.EGG",
}


def stored_overrides(stored: Mapping[str, Any]) -> list[str]:
    """The overrides that give a stored run's condition under today's defaults.

    The defaults of a user's own part are not known here, so all of its options are named.
    """
    words = []
    for group in stored_groups(stored):
        if part := stored[group]:
            options = {key: v for key, v in part.items() if key not in ("name", "_target_")}
            changed = differing(options, default_options(part["_target_"]))
            words += _part_overrides(group, part["name"], part["_target_"], changed)
    train = differing(stored.get("train") or stored_items(stored), _defaults(Train))
    return words + _other_overrides(train, stored["precision"])


def stored_items(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of `train` that a run keeps although it only transfers a given language."""
    items = stored.get("items") or {}
    return {key: items[key] for key in ("frequencies", "ranks") if key in items}


def stored_groups(stored: Mapping[str, Any]) -> list[str]:
    """The groups that decided a stored run's training."""
    return _deciding("train" in stored, "language" in stored, "channel" in stored)


def _deciding(trains: bool, has_language: bool, has_channel: bool) -> list[str]:
    """The groups that decide a run's training."""
    groups = [*GROUPS, *NEWER_GROUPS] if trains else ["dataset", "split"]
    groups = [group for group in groups if group != "channel" or has_channel]
    return ["language", *groups] if has_language else groups


def _part_overrides(group: str, name: str, target: str, changed: Mapping[str, Any]) -> list[str]:
    if group in NEWER_GROUPS and target == DEFAULT_PARTS.get(group) and not changed:
        return []
    return [f"{group}={name}", *(f"{group}.{k}={literal(v)}" for k, v in changed.items())]


def _other_overrides(train: Mapping[str, Any], precision: str) -> list[str]:
    words = [f"train.{key}={literal(value)}" for key, value in train.items()]
    return words if precision == RunConfig.precision else [*words, f"precision={precision}"]


class Target(NamedTuple):
    """One transfer: a game, by its label, on the language of an epoch or else the final one."""

    label: str
    at: int | None

    def __str__(self) -> str:
        return self.label if self.at is None else f"{self.label} from epoch {self.at:,}"


def _part(group: str) -> Callable[[], Part]:
    return lambda: Part(DEFAULT_PARTS[group])


def _default_split() -> Part:
    split = Part(DEFAULT_PARTS["split"])
    split.is_default = True
    return split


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
    "teach": TypeAdapter(Annotated[bool, Field(strict=True)]),
    "threads": TypeAdapter(Annotated[int, Field(strict=True, ge=1, le=1024)]),
    "compile": TypeAdapter(Literal["auto"] | Annotated[bool, Field(strict=True)]),
    "stack": TypeAdapter(Annotated[int, Field(strict=True, ge=1, le=1024)] | None),
    "precision": TypeAdapter(Literal["fp32", "bf16"]),
    "headline": TypeAdapter(Literal["topsim", "topsim_spearman"]),
}


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """The settings of one run, for `train`. The defaults are those of Guo et al. (2020).

    The fields are the groups and keys of the command line. Give each group as a `Part`, as in
    `game=Part("referential", candidates=8)`. `targets` takes the place of `transfer.games`.
    """

    game: Part = field(default_factory=_part("game"))
    dataset: Part = field(default_factory=_part("dataset"))
    split: Part = field(default_factory=_default_split)
    agent: Part = field(default_factory=_part("agent"))
    channel: Part = field(default_factory=_part("channel"))
    protocol: Part = field(default_factory=_part("protocol"))
    optimiser: Part = field(default_factory=_part("optimiser"))
    listener: Part | None = None  # an agent that makes the listener, where `agent` should not
    language: Part | None = None  # a given language, in place of a trained sender's
    teach: bool = False  # whether a listener trains on that language, or it is only transferred
    logger: Part | None = None
    measures: Sequence[Entry] = ()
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
    compile: bool | Literal["auto"] = "auto"
    stack: int | None = None  # seeds that a launch trains as one model
    precision: str = "fp32"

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
        if self.teach and self.language is None:
            raise GamebiasError("teach=true needs a language to teach, such as language=holistic.")
        if self.listener == self.agent:  # one training, so one id
            object.__setattr__(self, "listener", None)
        is_one = isinstance(self.measures, str) or not isinstance(self.measures, Sequence)
        measures = () if self.measures is None else (self.measures,) if is_one else self.measures
        object.__setattr__(self, "measures", tuple(measures))
        self.further_measures  # noqa: B018  (refuses a bad one now)
        self._keep_weights_from_attributes()

    def _keep_weights_from_attributes(self) -> None:
        column, options = self.train.weight_column, self.dataset.options
        is_table = self.dataset.is_builtin and self.dataset.name == "table"
        if column and is_table and column not in options["ignore"]:
            ignore = (*options["ignore"], column)
            dataset = Part(self.dataset.factory, **options | {"ignore": ignore})
            object.__setattr__(self, "dataset", dataset)

    def _check_kinds(self) -> None:
        if not isinstance(self.targets, Mapping):
            raise GamebiasError("targets takes a Part for each label, as in {'mine': Part(Mine)}.")
        required = {*GROUPS, *(group for group, target in NEWER_GROUPS.items() if target)}
        parts = {group: getattr(self, group) for group in ALL_GROUPS}
        parts = {g: part for g, part in parts.items() if part is not None or g in required}
        for key, part in (parts | {f"targets[{k!r}]": v for k, v in self.targets.items()}).items():
            if not isinstance(part, Part):
                raise GamebiasError(
                    f"{key}={part!r}: from Python, give a Part, as in "
                    "game=Part('referential', candidates=8)."
                )
        for key, kind in SECTIONS.items():
            if not isinstance(value := getattr(self, key), kind):
                raise GamebiasError(f"{key}={value!r}: write {key}=gamebias.{kind.__name__}(...).")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "RunConfig":
        """Undo `to_dict`. This imports every `_target_`, so it is never used on a stored study."""
        values = dict(data)
        if "train" not in values and "items" in values:
            values["train"] = values.pop("items")
        check_keys(values, {f.name for f in fields(cls)} - {"targets"}, "")
        listener, agent = values.get("listener"), values.get("agent")
        if isinstance(listener, Mapping) and "_target_" not in listener:
            values["listener"] = {**(agent or cls().agent.to_dict()), **listener}
        for group in ALL_GROUPS:
            if values.get(group) is not None:
                values[group] = Part.from_dict(values[group], group)
        for key, kind in SECTIONS.items():
            section = values.get(key, {})
            if not isinstance(section, Mapping):
                raise GamebiasError(f"{key}={section}: set one of its keys, as in {key}.KEY=VALUE.")
            section = dict(section)
            further_keys = ["games"] if kind is Transfer else []
            check_keys(section, [*options_of(kind), *further_keys], f"{key}.")
            if kind is Transfer and "games" in section:
                values["targets"] = {
                    label: Part.from_dict(game, f"transfer.games.{label}")
                    for label, game in section.pop("games").items()
                }
            values[key] = kind(**check_options(kind, section, f"{key}."))
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        parts = {group: getattr(self, group) for group in (*GROUPS, *NEWER_GROUPS, "logger")}
        games = {label: game.to_dict() for label, game in self.targets.items()}
        of_curves = [entry for entry in self.measures if entry in OF_CURVES]
        data: dict[str, Any] = {group: part and part.to_dict() for group, part in parts.items()}
        data |= {
            "train": self.train.to_dict(),
            "transfer": self.transfer.to_dict() | {"games": games},
            "checkpoint": self.checkpoint.to_dict(),
            "measures": [m.target or m.name for m in self.further_measures] + of_curves,
            "condition": self.condition,
            **{key: getattr(self, key) for key in _SCALARS},
            "output_dir": str(self.output_dir),
        }
        if self.language is None:
            return data
        left_out = {"channel"} - self.parts.keys() if self.teach else set(TRAINING_ONLY)
        kept = {key: value for key, value in data.items() if key not in left_out}
        if not self.teach and self.train.of_items:
            kept["items"] = self.train.of_items
        return {"language": self.language.to_dict(), **kept}

    @property
    def trains(self) -> bool:
        """Whether anyone learns before the transfers."""
        return self.language is None or self.teach

    @property
    def link(self) -> dict[str, float]:
        """The channel's keys that ask for noise. A taught language has only these of a channel."""
        return {key: value for key in LINK if (value := self.channel.options.get(key))}

    @property
    def parts(self) -> dict[str, Part]:
        """The parts that decide this run's training, by group."""
        has_channel = self.language is None or bool(self.link)
        groups = _deciding(self.trains, self.language is not None, has_channel)
        return {group: part for group in groups if (part := getattr(self, group))}

    @cached_property
    def further_measures(self) -> list[Measure]:
        """Those of `measures` that are functions of a language."""
        return resolve([entry for entry in self.measures if entry not in OF_CURVES])

    @property
    def fresh_listener(self) -> Part:
        """The agent that makes a transfer's listener."""
        name, settings = self.transfer.listener, self.transfer
        if name not in LISTENERS and "." not in name:
            raise GamebiasError(
                f"There is no transfer.listener={name}. {suggest(name, LISTENERS)} "
                "Name an agent of your own as module.Class."
            )
        sizes = {"hidden_size": settings.hidden_size, "embedding_size": settings.embedding_size}
        target = f"gamebias.agents.{LISTENERS[name]}" if name in LISTENERS else name
        try:
            return Part(Part.locate(target, ""), **{k: size for k, size in sizes.items() if size})
        except GamebiasError as error:
            raise GamebiasError(f"transfer.listener={name}: {error}") from error

    @property
    def epochs(self) -> int:
        return self.train.epochs if self.trains else 0

    @property
    def study_dir(self) -> Path:
        return self.output_dir.expanduser() / self.study

    def kept_epochs(self, last: int) -> set[int]:
        """The epochs up to `last` whose languages must be stored."""
        every = self.train.snapshot_every if self.trains else None
        asked = {target.at for target in self.transfers().values() if target.at}
        return {*(range(every, last + 1, every) if every else ()), *(e for e in asked if e <= last)}

    def with_language(self, language: Part, **changes: Any) -> "RunConfig":
        """A run that measures and transfers the given language, with this run's settings."""
        transfer = replace(self.transfer, at=())
        measures = [entry for entry in self.measures if entry not in OF_CURVES]
        return replace(
            self, language=language, teach=False, transfer=transfer, measures=measures, **changes
        )

    def condition_id(self, content: str, origin: Any = None, *, as_read: bool = True) -> str:
        """A hash of what decides the course of training, given the dataset's `content`.

        Only what differs from the reference values is hashed, so neither a new option nor a new
        default changes an id. The number of epochs only says where that course stops. `origin`
        stands for the path of a warm start. Without `as_read`, it leaves out how a file is read.
        """
        identity = {
            group: part.identity()
            for group, part in self.parts.items()
            if group != "dataset" and (part.target != NEWER_GROUPS.get(group) or part.distinctive())
        }
        identity["dataset"] = self.dataset.identity(content)
        reading = [] if as_read else reading_options(self.dataset.target)
        for key in (*content_options(self.dataset.target), *reading):
            identity["dataset"][1].pop(key, None)
        if not self.dataset.is_builtin:
            identity["data"] = [content]
        if self.trains:
            watching = ("snapshot_every", *(() if self.train.stops else ["eval_every"]))
            start = {"warm_start": origin} if origin else {}
            unused = () if self.train.frequencies == "zipf" else ("ranks",)
            train = _distinctive(self.train, "train", "epochs", *watching, *unused)
            identity["train"] = [train | start]
        elif self.train.of_items:
            identity["items"] = [self.train.of_items]
        if self.precision != reference_values("run")["precision"]:
            identity["precision"] = [self.precision]
        return _hash(identity)

    def transfers(self) -> dict[str, Target]:
        """Each transfer asked for, by a key that its own settings decide."""
        settings, found = _distinctive(self.transfer, "transfer", "at"), {}
        for at in (None, *self.transfer.at) if self.transfer.epochs else ():
            for label, game in self.targets.items():
                key = _hash([game.identity(), settings | ({"at": at} if at else {})])
                found[f"{label}-{key}"] = Target(label, at)
        return found

    def transfer_keys(self) -> dict[str, str]:
        """The label of each transfer's game, by its key."""
        return {key: target.label for key, target in self.transfers().items()}

    def overrides(self) -> list[str]:
        """The command-line overrides that give this condition, without its seed and transfers."""
        words = []
        for group, part in self.parts.items():
            words += _part_overrides(group, part.name, part.target, part.changed())
        train = self.train.changed()
        if not self.trains:
            train = {key: value for key, value in train.items() if key in self.train.of_items}
        return words + _other_overrides(train, self.precision)


def _distinctive(section: Train | Transfer, name: str, *ignored: str) -> dict[str, Any]:
    """The keys that differ from their reference values."""
    kind: type = type(section)
    frozen = _defaults(kind) | reference_values(name)
    return {k: v for k, v in differing(section.to_dict(), frozen).items() if k not in ignored}


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return kind().to_dict()


def _hash(identity: Any) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]
