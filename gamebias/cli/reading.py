"""The flags that say how to read a language, shared by `measure` and `transfer`."""

import argparse
from dataclasses import fields
from functools import partial
from typing import Any

from gamebias.cli.flags import Once
from gamebias.errors import GamebiasError
from gamebias.readers.formats.delimited import SEPARATORS
from gamebias.readers.languages import Reading
from gamebias.readers.symbols import CUTS


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file")
    columns = {
        "--message": "the message's column, or a column for each symbol (default: message)",
        "--meaning": "the attributes (default: every other column but split and ids)",
        "--ignore": "columns to leave out of the meaning",
    }
    for flag, text in columns.items():
        group.add_argument(
            flag, type=names, action="extend", default=[], metavar="COL,COL", help=text
        )
    kinds = group.add_mutually_exclusive_group()
    kinds.add_argument(
        "--numeric",
        type=names,
        action="extend",
        metavar="COL,COL",
        help="attributes that are numbers on a line (default: those with many fractions)",
    )
    kinds.add_argument(
        "--no-numeric", dest="numeric", action="store_const", const=[], help="none of them is"
    )
    group.add_argument(
        "--circular",
        type=_periods,
        action="extend",
        default=[],
        metavar="COL=PERIOD",
        help="attributes that are numbers on a circle, as in Angle=360",
    )
    group.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COL,COL",
        help="one language for each combination of these columns' values",
    )
    add = partial(group.add_argument, action=Once)
    add("--frequency", metavar="COL", help="of each row (default: frequency, after the message)")
    add("--symbols", choices=list(CUTS), help="how to cut messages (default: from their spelling)")
    add("--eos", metavar="SYMBOL", help="end each message before this symbol (EGG's files: 0)")
    add("--no-eos", dest="eos", nargs=0, const=False, help="no symbol ends a message")
    add("--empty", choices=["keep", "skip"], help="what to do with rows whose message is empty")
    add("--header", nargs=0, const=True, help="the first full row names the columns")
    add(
        "--no-header",
        dest="header",
        nargs=0,
        const=False,
        help="each line is a message, or with --message the columns are column_1, column_2, ...",
    )
    add("--separator", choices=list(SEPARATORS), help="between columns (default: from the file)")
    add("--encoding", default="utf-8", help="of a text file, such as cp1252 (default: utf-8)")
    add("--sheet", metavar="NAME", help="of a workbook with several tables")
    add("--decimal", choices=["point", "comma"], help="the decimal mark (default: from the file)")
    group.add_argument(
        "--all-rows", action="store_true", help="rows that look like units or totals are items"
    )
    ways = ["merge", "keep"]
    add("--spellings", choices=ways, help="of values that are alike, as Box and box or NA and ?")
    add("--message-spellings", choices=ways, help="of capitals and final full stops in messages")


def reading_of(args: argparse.Namespace) -> Reading:
    settings: dict[str, Any] = {field.name: getattr(args, field.name) for field in fields(Reading)}
    periods: dict[str, float] = {}
    for name, period in args.circular:
        if periods.setdefault(name, period) != period:
            raise GamebiasError(f"--circular gives '{name}' two periods. Give one of them.")
    settings["circular"] = periods
    return Reading(**settings)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _periods(text: str) -> list[tuple[str, float]]:
    try:
        parts = [part.rsplit("=", 1) for part in names(text)]
        return [(name.strip(), float(period)) for name, period in parts]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write COL=PERIOD, as in Angle=360, not {text}") from None
