"""The text format of word2vec, fastText and GloVe: a word and its vector on each line."""

import re
from dataclasses import replace

from gamebias.readers.spelling import FRACTION
from gamebias.readers.table import NUMBER, Source, Table

_SIZES = re.compile(r"(\d+) (\d+)")  # of words and of features. GloVe has no such line.


def is_word2vec(text: str, header: bool | None) -> bool:
    top = [line.split() for line in text.lstrip().split("\n", 20)[:20] if line.strip()]
    if len(top) > 1 and (sizes := _SIZES.fullmatch(" ".join(top[0]))):
        return header is not False and len(top[1]) == int(sizes[2]) + 1 > 2
    is_plain = not re.search("[\t;|]", text.lstrip().partition("\n")[0].partition(" ")[2])
    return (
        not header
        and is_plain
        and all(len(cells) > 2 and all(map(NUMBER.fullmatch, cells[1:])) for cells in top)
        and any(FRACTION.fullmatch(cell) for cells in top[:1] for cell in cells[1:])
        # A table between spaces may have quoted names, or numbers alone.
        and not all(re.fullmatch(rf'".*"|{NUMBER.pattern}', cells[0]) for cells in top)
    )


def read_word2vec(source: Source, text: str) -> Table:
    """A word may hold any character but a space, so nothing is quoted and nothing is a comment."""
    lines = {row: line.strip(" ") for row, line in enumerate(text.split("\n"), 1) if line.strip()}
    if sizes := _SIZES.fullmatch(lines[min(lines)]):
        del lines[min(lines)]
    rows = {row: re.split(" +", line) for row, line in lines.items()}
    width = len(rows[min(rows)])
    for row, cells in rows.items():
        if len(cells) != width:
            raise source.error(
                f"expected a word and {width - 1} numbers, not {len(cells) - 1}. Mend this line.",
                row,
            )
    if sizes and int(sizes[1]) != len(rows):
        raise source.error(
            f"its first line announces {int(sizes[1]):,} words, but it has {len(rows):,}. If you "
            "kept only a part of the file, delete that line."
        )
    columns = zip(*rows.values(), strict=True)
    table = Table.of(source, {f"column_{i}": cells for i, cells in enumerate(columns, 1)}, rows)
    return replace(table, extras=("column_1",))
