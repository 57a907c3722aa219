"""Finding the columns of frequencies and of copies, which need no flag after the message."""

import re
from collections.abc import Sequence

from gamebias.language_columns import FREQUENCY, added_column
from gamebias.readers.quantities import is_number_like
from gamebias.readers.table import Table, fold


def unasked_column(table: Table, name: str, claimed: Sequence[str]) -> list[str]:
    """`claimed` are the columns that a setting gives another use."""
    found = added_column(table.cells, name)
    if found is None or found in claimed or not is_number_like(table.cells[found]):
        return []
    return [found]


def refuse_misplaced(table: Table, attributes: Sequence[str], name: str) -> None:
    """Anywhere else, numbers of that name may or may not be an attribute."""
    source = table.source
    for column in attributes:
        if re.fullmatch(f"{name}_*", fold(column)) and is_number_like(table.cells[column]):
            way = "Move it behind the message if it says which rows are copies"
            if name == FREQUENCY:
                way = f"Add {source.setting('frequency', column)} if it says how often a row occurs"
            raise source.error(
                f"'{column}' may or may not be an attribute. {way}, or list the attributes in "
                f"{source.prefix}meaning."
            )
