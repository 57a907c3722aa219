"""The `gamebias` command. Each subcommand is a module with `main(argv) -> int`."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from gamebias.errors import GamebiasError
from gamebias.words import printable

COMMANDS = {
    "launch": "train agents, transfer their languages and report; -m sweeps",
    "status": "show how far each run of a study has come",
    "report": "write the statistics, figures and report of one or more studies",
    "measure": "measure the compositionality of a language in a file",
    "dictionary": "list the words of a language in a file, and what each stands for",
    "transfer": "test the expressivity of languages in files, with fresh listeners",
}


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a pipe or a file would be cp1252.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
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
