"""The `gamebias` command. Each subcommand is a module with `main(argv) -> int`."""

import argparse
import codecs
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from gamebias.cli.terminal import printable
from gamebias.errors import GamebiasError

COMMANDS = {
    "launch": "train agents, transfer their languages and report; -m sweeps",
    "status": "show how far each run of a study has come",
    "report": "write the statistics, figures and report of one or more studies",
    "measure": "measure the compositionality of a language in a file",
    "dictionary": "list the words of a language in a file, and what each stands for",
    "transfer": "test the expressivity of languages in files, with fresh listeners",
}
PLAIN = str.maketrans({"−": "-", "–": "-", "×": "x", "±": "+/-", "≥": ">=", "≤": "<=", "…": "..."})


def _print_any_character() -> None:
    """A pipe or a file on Windows has a code page such as cp1252, which lacks most characters."""
    codecs.register_error("gamebias", _plain)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and codecs.lookup(stream.encoding).name != "utf-8":
            stream.reconfigure(errors="gamebias")


def _plain(error: UnicodeError) -> tuple[str, int]:
    """Our own signs in ASCII, and other characters as escapes, so that names stay distinct."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(PLAIN)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def main(argv: Sequence[str] | None = None) -> int:
    _print_any_character()
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="gamebias",
        description="Measure how the game that agents play shapes the language they invent.",
        epilog="`gamebias COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"gamebias {version('gamebias')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    command = parser.parse_args(arguments[:1]).command
    with warnings.catch_warnings():
        warnings.showwarning = lambda text, *_, **__: print(f"warning: {text}", file=sys.stderr)
        try:
            return importlib.import_module(f"gamebias.cli.{command}").main(arguments[1:])
        except GamebiasError as error:
            print(printable(f"error: {error}"), file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:  # as with `| head`; Python would flush the dead pipe again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
