"""`gamebias measure`, for Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.measures import Entry, resolve
from gamebias.metrics.copies import Repeats
from gamebias.metrics.distances import Distance
from gamebias.metrics.language_measures import EXACT_LIMIT, MANTEL, PERMUTATIONS, measure_language
from gamebias.options import check_options
from gamebias.readers.arrays import attribute_columns, symbol_array
from gamebias.readers.formats.detect import idle_on, refuse_idle
from gamebias.readers.languages import Corpus, Reading, corpus_of, needed_by, read_corpus
from gamebias.readers.table import Source, Table, cell, told_apart

FOR_FILES = ("header", "separator", "encoding", "sheet", "all_rows")
NOT_MEASURES = ("topsim_items", "mantel_items", "undefined")


def measure(
    meanings: Any = None,
    messages: Any = None,
    *,
    distance: Distance = "edit",
    normalise: bool = False,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    exact_limit: int = EXACT_LIMIT,
    repeats: Repeats = "once",
    measures: Iterable[Entry] = (),
    **reading: Any,
) -> pd.DataFrame:
    """Measure how compositional a language is, as `gamebias measure` does.

    Give the language in one of three ways:

    - meanings and messages, as arrays, lists or tensors
    - `messages` alone
    - a DataFrame, a file's path or a `Language`, as the only positional argument

    The keywords are the command's flags. The result has a row for each language.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> measure(meanings, ["ax", "ay", "bx", "by"]).topsim.item()
    1.0
    """
    corpus = corpus_from(meanings, messages, reading)
    return measure_corpus(
        corpus,
        distance=distance,
        normalise=normalise,
        permutations=permutations,
        seed=seed,
        exact_limit=exact_limit,
        repeats=repeats,
        measures=measures,
    )


def corpus_from(meanings: Any, messages: Any, reading: dict[str, Any]) -> Corpus:
    """The languages in the arguments of `measure` or `dictionary`."""
    settings = _settings(reading)
    if messages is None and isinstance(meanings, Language):
        corpus = Corpus({"": meanings}, settings)
        if unused := set(reading) - {"numeric", "circular"}:
            raise GamebiasError(f"{min(unused)}= says how to read a table, but this is a Language.")
    elif messages is None and isinstance(meanings, str | Path):
        corpus = read_corpus(Path(meanings), settings, prefix="")
    else:
        source = Source("The data", prefix="", needs=needed_by(settings))
        of_files = {key: getattr(settings, key) for key in FOR_FILES}
        refuse_idle([idle_on(source, "data that is not in a file", **of_files)])
        table = replace(_table(source, meanings, messages), decimal=settings.decimal)
        # In a training loop the end symbol may well go unused, so its absence is no error here.
        corpus = corpus_of(table, settings)
    return corpus


def measure_corpus(corpus: Corpus, measures: Iterable[Entry] = (), **options: Any) -> pd.DataFrame:
    """`options` are those of `measure_language`."""
    reading, rows, further = corpus.reading, [], resolve(measures)
    if corpus.unknown_copies and options.get("repeats") != "keep":
        raise corpus.unknown_copies
    for language in corpus.languages.values():
        found = measure_language(
            language,
            numeric=reading.numeric or (),
            circular=reading.circular,
            measures=further,
            **options,
        )
        row: dict[str, Any] = {"items": found.items, "distinct_items": found.distinct_items}
        row |= found.values
        row["topsim_items"] = found.topsim_items
        if found.mantel_items:
            row["mantel_items"] = found.mantel_items
        reasons: dict[str, list[str]] = {}
        for name, reason in found.undefined.items():
            reasons.setdefault(reason, []).append(name)
        row["undefined"] = "; ".join(f"{', '.join(names)}: {why}" for why, names in reasons.items())
        rows.append(row)
    results = pd.DataFrame(rows)
    # A measure may have columns that the first language lacks.
    last = [name for name in (*MANTEL, *NOT_MEASURES) if name in results]
    results = results[[*results.columns.drop(last), *last]]
    if results["items"].equals(results["distinct_items"]):
        del results["distinct_items"]
    if corpus.groups is not None:
        for i, (name, values) in enumerate(corpus.groups.items()):
            if name in results:
                name = "group" if corpus.groups.shape[1] == 1 else f"group_{name}"
            results.insert(i, name, values.tolist())
    return results


def _settings(given: dict[str, Any]) -> Reading:
    given = dict(given)
    if given.get("numeric", ()) is None:
        del given["numeric"]
    elif given.get("numeric") is False:
        given["numeric"] = []
    for key in {"message", "meaning", "ignore", "numeric", "by"} & set(given):
        names = [given[key]] if isinstance(given[key], str | int) else given[key]
        given[key] = [str(name) for name in ([] if names is None else names)]
    if isinstance(given.get("circular"), Mapping):
        given["circular"] = {str(name): period for name, period in given["circular"].items()}
    for key in {"eos", "frequency"} & set(given):
        if given[key] is not None and not isinstance(given[key], bool):
            given[key] = cell(given[key])
    return Reading(**check_options(Reading, {"circular": {}} | given, ""))


def _table(source: Source, meanings: Any, messages: Any) -> Table:
    faults: dict[str, GamebiasError] = {}
    columns: dict[str, Sequence] = {}
    rows: Any = None
    if isinstance(meanings, pd.Series):
        meanings = meanings.to_frame()
    if isinstance(meanings, pd.DataFrame):
        names, faults = told_apart(source, [str(cell(name)) for name in meanings.columns])
        columns = {name: meanings.iloc[:, i].tolist() for i, name in enumerate(names)}
        rows = meanings.index if meanings.index.is_unique else None
    elif messages is None:
        raise source.error("there are no messages. Call measure(meanings, messages).")
    elif meanings is not None:
        array = _array(meanings)
        if array is None:
            raise source.error("the meanings must all have the same number of attributes.")
        columns = attribute_columns(source, array, "attribute")
    if messages is not None:
        said = _messages(source, messages)
        if count := next((len(c) for c in columns.values() if len(c) != len(said)), 0):
            raise source.error(f"there are {count:,} meanings but {len(said):,} messages.")
        columns["message"] = said
    count = max(map(len, columns.values()), default=0)
    return replace(Table.of(source, columns, range(count) if rows is None else rows), faults=faults)


def _messages(source: Source, messages: Any) -> list[Any]:
    array = _array(messages)
    if array is None or array.dtype.kind not in "biuf":
        return list(messages) if array is None else array.tolist()
    return symbol_array(source, array).tolist()


def _array(values: Any) -> np.ndarray | None:
    """None if the rows differ in length, or there is nothing in them."""
    try:
        array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except ValueError:
        return None
    if not array.ndim:
        raise GamebiasError(f"Expected a row for each item, not a {type(values).__name__}.")
    return array if array.size else None
