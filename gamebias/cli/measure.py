"""`gamebias measure FILE`: how compositional the language in a file is."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from gamebias.cli.flags import Once
from gamebias.cli.reading import add_reading_flags, names, reading_of
from gamebias.files import csv_text
from gamebias.measures import ON_REQUEST, resolve
from gamebias.metrics.distances import SCORERS
from gamebias.metrics.language_measures import EXACT_LIMIT, PERMUTATIONS
from gamebias.readers.languages import Corpus, read_corpora
from gamebias.readers.measuring import NOT_MEASURES, measure_corpus
from gamebias.readers.table import brief

OPTIONS = ("distance", "normalise", "permutations", "seed", "exact_limit", "repeats")
SIDE_BY_SIDE = 6  # more languages than this get a line each
COPIES = {
    "once": "Each counts once. If rows with one meaning were different inputs, such as "
    "photographs of one class, add --repeats keep.",
    "keep": "Every row counts. If their inputs were equal, even a random language scores above 0.",
}


def main(argv: Sequence[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    if args.measures:
        sys.path.append(str(Path.cwd()))
    further = resolve(args.measures)
    options = {name: getattr(args, name) for name in OPTIONS}
    corpora = dict(zip(map(str, args.file), read_corpora(args.file, reading_of(args)), strict=True))
    each = {file: measure_corpus(corpus, further, **options) for file, corpus in corpora.items()}
    results, labels = _joined(corpora, each)
    notes = list(_notes(labels, results, args.repeats))
    if args.format == "table":
        ways = {file: _how_read(corpus, args) for file, corpus in corpora.items()}
        read = []
        for file, way in ways.items():
            read += [file, *way] if len(ways) > 1 else way
        print("\n".join([*read, "", _table(labels, results), "", *notes]).rstrip())
        return 0
    if args.format == "csv":
        print(csv_text(results), end="")
    else:
        records = results.astype(object).where(results.notna(), None).to_dict("records")
        print(json.dumps(records, indent=2))
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gamebias measure",
        description="Topsim, posdis, bosdis and message entropy of the language in a file.",
    )
    parser.add_argument(
        "file", nargs="+", type=Path, help="CSV, TSV, xlsx, JSON, npz, a message a line, or EGG's"
    )
    parser.add_argument("--format", action=Once, choices=["table", "csv", "json"], default="table")
    add_reading_flags(parser)
    group = parser.add_argument_group("measures")
    group.add_argument(
        "--measures",
        type=names,
        action="extend",
        default=[],
        metavar="NAME,NAME",
        help=f"further ones: {', '.join(measure.name for measure in ON_REQUEST)}, "
        "or module.function from the current folder",
    )
    add = partial(group.add_argument, action=Once)
    add("--distance", choices=list(SCORERS), default="edit", help="of messages (default: edit)")
    group.add_argument(
        "--normalise",
        "--normalize",
        action="store_true",
        help="divide that distance by the longer message's length",
    )
    add(
        "--repeats",
        choices=["once", "keep"],
        default="once",
        help="count the copies of an item once between them (the default), or keep every row",
    )
    numbers = {
        "--permutations": (PERMUTATIONS, "of the Mantel test; 0 skips it"),
        "--seed": (0, "of those permutations"),
        "--exact-limit": (EXACT_LIMIT, "above this many items, use a fixed sample of this size"),
    }
    for flag, (default, text) in numbers.items():
        add(flag, type=int, default=default, metavar="N", help=f"{text} (default: {default})")
    return parser


def _joined(
    corpora: dict[str, Corpus], each: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each language, and what to call it. Several files add a first column."""
    if len(each) == 1:
        return next(iter(each.values())), list(next(iter(corpora.values())).languages)
    results = pd.concat(each.values(), ignore_index=True)
    if "distinct_items" in results:
        distinct = results.pop("distinct_items").fillna(results["items"]).astype(int)
        results.insert(list(results).index("items") + 1, "distinct_items", distinct)
    files = [file for file, corpus in corpora.items() for _ in corpus.languages]
    results.insert(0, "path" if "file" in results else "file", files)
    return results, [f"{file} {g}".strip() for file, c in corpora.items() for g in c.languages]


def _how_read(corpus: Corpus, args: argparse.Namespace) -> list[str]:
    reading = corpus.reading
    kinds = dict.fromkeys(reading.numeric or (), " (numeric)")
    kinds |= {name: f" (circular, {period:g})" for name, period in reading.circular.items()}
    meaning = ", ".join(brief(name) + kinds.get(name, "") for name in reading.meaning)
    language = next(iter(corpus.languages.values()))
    first = [language.vocabulary[s] for s in language.messages[0, : language.lengths[0]]]
    example = brief(" ".join(first))
    distance = "Euclidean, between vectors" if language.has_vector_messages else args.distance
    ending = f"; {reading.eos} ends a message" if reading.eos else ""
    return [
        f"Meaning:  {meaning or 'none'}",
        f"Message:  {', '.join(reading.message)}, the first read as [{example}]{ending}",
        f"Distance: {distance}{', normalised' if args.normalise else ''}",
    ]


def _table(names: list[str], results: pd.DataFrame) -> str:
    def shown(value: float) -> str:
        if pd.isna(value):
            return "undefined"
        if isinstance(value, int):
            return str(value)
        return f"{value:.1e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"

    numbers = results.loc[:, "items":].drop(columns=list(NOT_MEASURES), errors="ignore")
    cells = numbers.map(shown).set_axis(
        [name if len(name) <= 40 else f"…{name[-39:]}" for name in map(_printable, names)]
    )
    if len(cells) > SIDE_BY_SIDE:
        return cells.to_string()
    return cells.T.to_string(header=any(names))


def _printable(name: str) -> str:
    return "".join(map(brief, name))


def _notes(names: list[str], results: pd.DataFrame, repeats: str) -> Iterator[str]:
    for group, row in zip(names, results.to_dict("records"), strict=True):
        where = f"{_printable(group)}: " if group else ""
        if (distinct := row.get("distinct_items", row["items"])) < row["items"]:
            found = f"The {row['items']:,} rows hold copies: {distinct:,} items are distinct."
            yield f"{where}{found} {COPIES[repeats]}"
        for reason in filter(None, row["undefined"].split("; ")):
            yield f"{where}Undefined {reason}."
        for name, title in (("topsim", "Topsim"), ("mantel", "The Mantel test")):
            size = row.get(f"{name}_items", row["items"])
            if size < row["items"] and pd.notna(row["topsim"]):
                yield f"{where}{title} uses a fixed sample of {size:,} of {row['items']:,} items."
