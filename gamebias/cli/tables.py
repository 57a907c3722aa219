"""Tables for the terminal."""

from rich.console import Console
from rich.table import Table


def lines_of(table: Table) -> list[str]:
    """The table as plain lines, as wide as they need to be, so that no cell is cut or folded."""
    wide = Console(width=100_000, color_system=None, markup=False, emoji=False, highlight=False)
    with wide.capture() as capture:
        wide.print(table)
    return [line.rstrip() for line in capture.get().splitlines()]
