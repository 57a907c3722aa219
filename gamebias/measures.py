"""The list of a language's measures, which a user's own can join. `metrics` computes them."""

import math
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from gamebias.errors import GamebiasError, describe
from gamebias.options import suggest

Direction = Literal["higher", "lower"]
Function = Callable[[Any], float | Mapping[str, float]]


class Undefined(Exception):
    """How a measure says that it has no value. The text completes "undefined, because ..."."""


class Column(TypedDict):
    """All that a report needs to know of a measure, as data that JSON can hold."""

    label: str
    direction: Direction | None
    margin: float | None


@dataclass(frozen=True)
class Measure:
    """A function of a language, and how to read its number.

    The function may return a dict. Its key `k` then gives the column `<name>_k`, and the key `""`
    or the name itself gives the column `<name>`.

    With `takes="agents"` it is a function of a run's final `Agents` instead.

    >>> longest = Measure("longest", lambda language: language.lengths.max(), direction="lower")
    """

    name: str
    function: Function
    _: KW_ONLY
    label: str = ""  # for tables and figures; the name, if this is empty
    direction: Direction | None = None  # which way is more of what the measure looks for
    margin: float | None = None  # the largest difference that is too small to matter
    takes: Literal["language", "agents"] = "language"
    # Keys that always have a column, each with its own description. Others take the measure's.
    parts: Mapping[str, Column] = field(default_factory=dict, hash=False)
    # `resolve` sets this to a text that resolves to the same measure, if there is one.
    target: str | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise GamebiasError(
                f"A measure cannot be called {self.name!r}. Use letters, digits and underscores, "
                'as in Measure("my_name", function).'
            )
        if not callable(self.function):
            raise GamebiasError(f"The measure {self.name} needs a function, not {self.function!r}.")
        if self.direction not in ("higher", "lower", None):
            raise GamebiasError(
                f"The direction of {self.name} must be 'higher', 'lower' or None, "
                f"not {self.direction!r}."
            )
        if self.takes not in ("language", "agents"):
            raise GamebiasError(
                f"The measure {self.name} takes 'language' or 'agents', not {self.takes!r}."
            )
        margin: Any = self.margin
        if margin is not None and not (isinstance(margin, int | float) and 0 < margin < math.inf):
            raise GamebiasError(f"The margin of {self.name} must be above 0, not {margin!r}.")

    @property
    def is_builtin(self) -> bool:
        return self.function == _Builtin(self.name)

    def column_name(self, key: str = "") -> str:
        return f"{self.name}_{key}" if key else self.name

    def column(self, key: str = "") -> Column:
        if key in self.parts:
            return self.parts[key].copy()
        label = self.label or self.name.replace("_", " ")
        margin = None if self.margin is None else float(self.margin)
        return Column(
            label=f"{label}, {key}" if key else label, direction=self.direction, margin=margin
        )


Entry = str | Function | Measure


@dataclass(frozen=True)
class _Builtin:
    """A built-in measure's function. Its code is found when called, so the list loads none."""

    name: str

    def __call__(self, given: Any) -> float:
        if BUILTIN[self.name].takes == "agents":
            return pkgutil.resolve_name(f"gamebias.runner.listening:{self.name}")(given)
        measure_language = pkgutil.resolve_name("gamebias.metrics:measure_language")
        return measure_language(given, measures=[self.name]).values[self.name]


def _builtin(name: str, label: str, **description: Any) -> Measure:
    return _with_target(Measure(name, _Builtin(name), label=label, **description), name)


def _with_target(measure: Measure, target: str | None) -> Measure:
    copy = replace(measure)
    object.__setattr__(copy, "target", target)
    return copy


TOPSIM_MARGIN = 0.02
ALWAYS = (
    _builtin("topsim", "topsim", direction="higher", margin=TOPSIM_MARGIN),
    _builtin("topsim_spearman", "topsim (Spearman)", direction="higher", margin=TOPSIM_MARGIN),
    _builtin("posdis", "posdis", direction="higher"),
    _builtin("bosdis", "bosdis", direction="higher"),
    _builtin("message_entropy", "message entropy (bits)"),
    _builtin("distinct_messages", "distinct messages"),
    _builtin("mean_length", "mean length"),
)
ON_REQUEST: tuple[Measure, ...] = (
    _builtin("mutual_information", "mutual information (bits)", direction="higher"),
    _builtin("tre", "tree reconstruction error", direction="lower"),
    _builtin(
        "abbreviation",
        "abbreviation",
        direction="lower",
        parts={"p": Column(label="abbreviation, p", direction=None, margin=None)},
    ),
    _builtin(
        "topsim_self_pairs",
        "topsim with self-pairs",
        direction="higher",
        margin=TOPSIM_MARGIN,
        parts={
            "spearman": Column(
                label="topsim with self-pairs (Spearman)", direction="higher", margin=TOPSIM_MARGIN
            )
        },
    ),
    _builtin("dictionary_accuracy", "dictionary accuracy", direction="higher", margin=0.02),
    _builtin("context_independence", "context independence", direction="higher"),
    _builtin("conflict_count", "conflict count", direction="lower"),
    _builtin("harris_boundaries", "Harris's boundaries in a message"),
    _builtin("harris_words", "Harris's distinct words"),
    _builtin(
        "harris_topsim", "topsim over Harris's words", direction="higher", margin=TOPSIM_MARGIN
    ),
)
# Of the first attribute. They are taken unasked where that is a label.
OF_CLASSES = tuple(
    _builtin(
        name,
        label,
        direction="higher",
        parts={"chance": Column(label=f"{label}, by chance", direction=None, margin=None)},
    )
    for name, label in (("purity", "purity"), ("class_information", "class information (bits)"))
)
# They are taken unasked where the items have frequencies.
WEIGHTED = (
    _builtin("weighted_length", "length by frequency", direction="lower"),
    _builtin("weighted_entropy", "entropy by frequency (bits)"),
)
ON_REQUEST += OF_CLASSES + WEIGHTED
OF_AGENTS = (
    _builtin("shuffled_score", "score with shuffled messages", takes="agents"),
    _builtin("positive_listening", "positive listening (bits)", direction="higher", takes="agents"),
    _builtin(
        "dictionary_obeyed", "dictionary obeyed", direction="higher", margin=0.02, takes="agents"
    ),
)
BUILTIN = {measure.name: measure for measure in (*ALWAYS, *ON_REQUEST, *OF_AGENTS)}

# These come from a listener's scores. A run gives each whenever it can.
OF_CURVES = ("exact_match", "ease_of_teaching", "acquisition_speed")

# The other columns of `gamebias measure`, of metrics.csv and of runs.csv.
_TAKEN = re.compile(
    r"items|distinct_items|topsim_items|mantel_.*|undefined|weighted_score"
    r"|epoch|generation|temperature|lr|synchronisation|(train|test|validation)_.*"
    r"|(exact_match|ease_of_teaching|acquisition_speed|acquired)(_.*)?|(cross|self|stranger)_play"
    r"|condition|game|seed|language|agent|channel|dataset|split|score|candidates|status|run"
    r"|protocol|optimiser|listener|stopped_at|precision|(sender|listener)_updates"
    r"|(peak_|attribute_accuracy_)?transfer_.*"
)


def check_column(name: str) -> None:
    """Refuse a user's column that would be taken for one of the package's."""
    parts = {measure.column_name(key) for measure in BUILTIN.values() for key in measure.parts}
    if name in BUILTIN or name in parts or _TAKEN.fullmatch(name):
        raise GamebiasError(
            f"A measure of your own cannot be called {name}, which is kept for a built-in column. "
            f"Rename it, as to my_{name}."
        )


def resolve(entries: Iterable[Entry] | Entry) -> list[Measure]:
    """The measures to add to `ALWAYS`, each once and in the order given.

    An entry is a built-in name, a function, a `Measure`, or the dotted name of one of the last two.
    """
    found: dict[str, Measure] = {}
    is_one = isinstance(entries, str) or not isinstance(entries, Iterable)
    listed: Any = [entries] if is_one else entries
    for entry in listed:
        measure = _resolve_one(entry)
        if measure in ALWAYS:
            continue
        if not measure.is_builtin or BUILTIN[measure.name] in ALWAYS:
            check_column(measure.name)
        if found.setdefault(measure.name, measure) != measure:
            raise GamebiasError(f"Two measures are called {measure.name}. Rename one of them.")
    return list(found.values())


def _resolve_one(entry: Any) -> Measure:
    if isinstance(entry, str) and entry in BUILTIN:
        return BUILTIN[entry]
    given = _imported(entry) if isinstance(entry, str) else entry
    if isinstance(given, Measure):
        measure = given
    elif callable(given):
        name = re.split("[.:]", entry)[-1] if isinstance(entry, str) else None
        measure = Measure(name or getattr(given, "__name__", repr(given)), given)
    else:
        raise GamebiasError(f"The measure {entry!r} is neither a function nor a Measure.")
    if measure in BUILTIN.values():
        return BUILTIN[measure.name]
    target = entry if isinstance(entry, str) else measure.target or _home(given, measure.function)
    return _with_target(measure, target)


def _imported(name: str) -> Any:
    if name in OF_CURVES:
        raise GamebiasError(
            f"{name} is taken from a listener's scores, so a language alone does not give it. "
            "Train listeners on it with gamebias transfer."
        )
    if not re.search("[.:]", name):
        raise GamebiasError(
            f"Unknown measure '{name}'. {suggest(name, [*BUILTIN, *OF_CURVES])} "
            "Name one of your own as module.function."
        )
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's module, which can raise anything
        raise GamebiasError(f"Cannot import the measure {name} ({describe(error)}).") from error


def _home(given: Any, function: Function) -> str | None:
    """The dotted name under which the function's module holds `given`."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    wanted = getattr(given, "__name__", None)
    for name, value in vars(module).items() if module else ():
        if value is given and wanted in (name, None):
            return f"{function.__module__}.{name}"
    return None
