"""`gamebias dictionary FILE`: the words of the language in a file."""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from gamebias.cli.flags import Once
from gamebias.cli.reading import add_reading_flags, reading_of
from gamebias.errors import GamebiasError
from gamebias.files import csv_text
from gamebias.metrics.lexicon.dictionary import ALPHA
from gamebias.metrics.lexicon.harris import THRESHOLD
from gamebias.metrics.lexicon.items import BINS
from gamebias.readers.dictionary import Listing, joined, listings
from gamebias.readers.languages import read_corpus
from gamebias.words import printable

# These flags of `measure` are known here so that a command that is copied gets a useful answer.
IDLE = ("--distance", "--permutations", "--seed", "--exact-limit", "--measures")


def main(argv: Sequence[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    if args.idle:
        raise GamebiasError(
            f"{args.idle} has no effect on a dictionary, which takes no distances between messages "
            "and has an exact test. Leave it out."
        )
    corpus = read_corpus(args.file, reading_of(args))
    found = listings(corpus, args.alpha, args.bins, args.threshold, args.repeats)
    if args.format == "table":
        print(printable("\n\n".join(_shown(group, each) for group, each in found.items())))
        return 0
    table = joined(corpus, found)
    if args.format == "csv":
        print(csv_text(table), end="")
    else:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        print(json.dumps(rows, indent=2))
    for group, listing in found.items():
        for note in _notes(listing):
            print(
                printable(f"note: {group}: {note}" if group else f"note: {note}"), file=sys.stderr
            )
    return 0


class _Idle(argparse.Action):
    def __call__(self, _: object, namespace: object, __: object, flag: str | None = None) -> None:
        setattr(namespace, self.dest, flag)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gamebias dictionary",
        description="The words of the language in a file, each with the value that it stands for.",
    )
    parser.add_argument(
        "file", type=Path, help="CSV, TSV, xlsx, JSON, npz, a message a line, or EGG's"
    )
    parser.add_argument("--format", action=Once, choices=["table", "csv", "json"], default="table")
    add_reading_flags(parser)
    add = partial(parser.add_argument_group("words").add_argument, action=Once)
    add(
        "--alpha",
        type=float,
        help=f"the share of random languages that may get a word (default: {ALPHA}); "
        "1 lists every candidate",
    )
    add("--bins", type=int, metavar="N", help=f"ranges to cut a quantity into (default: {BINS})")
    add(
        "--threshold",
        type=float,
        metavar="BITS",
        help=f"of the segmentation, where there are no meanings (default: {THRESHOLD})",
    )
    add(
        "--repeats",
        choices=["once", "keep"],
        default="once",
        help="count the copies of an item once between them (the default), or keep every row",
    )
    idle = partial(parser.add_argument, action=_Idle, dest="idle", help=argparse.SUPPRESS)
    idle(*IDLE)
    idle("--normalise", "--normalize", nargs=0)
    return parser


def _shown(group: str, listing: Listing) -> str:
    words, lines = listing.words, [group] if group else []
    if words["p"].notna().any():
        cells = words.assign(
            position=words["position"].astype(object).map(lambda at: "any" if pd.isna(at) else at),
            npmi=words["npmi"].map("{:.2f}".format),
            p=words["p"].map("{:.2g}".format),
        )
        lines.append(cells.to_string(index=False))
    elif len(words):
        lines.append(words[["form", "items"]].to_string(index=False))
    return "\n".join([*lines, *_notes(listing)])


def _notes(listing: Listing) -> Iterator[str]:
    if listing.words.empty:
        yield "No word stands out from chance."
    if not math.isnan(listing.accuracy):
        yield f"dictionary_accuracy {listing.accuracy:.4f}, of held-out items' attribute values."
    yield from listing.notes
