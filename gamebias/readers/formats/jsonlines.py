"""JSON: an object for each item, on its line or in a list, or a list for each column."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gamebias.readers.table import Source, Table, fold, uneven

_UNEVEN = object()  # in the place of each value of a column of another length


def read_json(source: Source, text: str, is_lines: bool = False, key: str = "message") -> Table:
    """A line may also be a bare message. `key` tells the table from a document's other lists."""
    document = None
    if text.lstrip().startswith("[") and text.lstrip("[ \t\n").startswith("{"):
        document = _parse(source, text, 1)
    elif not is_lines and text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):  # then it has an object on each line
            document = json.loads(text)
    if document is not None:
        rows = document if isinstance(document, list) else _table_in(source, document, key)
        records = dict(enumerate(rows, 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        records = {row: _parse(source, line, row) for row, line in lines if line.strip()}
    items = [_flat(r) if isinstance(r, dict) else {"message": r} for r in records.values()]
    names = dict.fromkeys(name for item in items for name in item)
    faults = {name: uneven(source, name) for name in names if items[0].get(name) is _UNEVEN}

    def values(name: str) -> Iterator[Any]:
        return (None if name in faults else item.get(name) for item in items)

    return replace(Table.of(source, {name: values(name) for name in names}, records), faults=faults)


def _table_in(source: Source, document: dict[str, Any], key: str) -> list[Any]:
    tables = dict(_tables(document, fold(key), ""))
    named = {path: rows for path, rows in tables.items() if fold(key) in map(fold, _flat(rows[0]))}
    if len(found := named or tables) > 1:
        raise source.error(f"it holds several tables: {', '.join(found)}. Keep one of them.")
    return next(iter(found.values()), [document])


def _tables(node: dict[str, Any], key: str, path: str) -> Iterator[tuple[str, list]]:
    """Each list of objects, and each object of columns. pandas writes a column as an object."""
    said = next((name for name in node if fold(name) in (key, f"{key}s")), None)
    if said and isinstance(node[said], list | dict) and (rows := node[said]):
        columns = {}
        for name, column in node.items():
            if isinstance(rows, dict) and isinstance(column, dict) and column.keys() == rows.keys():
                columns[name] = [column[row] for row in rows]
            elif isinstance(column, list) and len(column) == len(rows):
                columns[name] = column
            elif isinstance(column, list):
                columns[name] = [_UNEVEN] * len(rows)
        names = [key if name == said else name for name in columns]
        items = zip(*columns.values(), strict=True)
        yield path or "the top", [dict(zip(names, item, strict=True)) for item in items]
        return
    for name, value in node.items():
        if isinstance(value, dict):
            yield from _tables(value, key, f"{path}.{name}".lstrip("."))
        elif isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
            yield f"{path}.{name}".lstrip("."), value


def _parse(source: Source, text: str, row: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise source.error(
            f"this is not JSON ({error.msg}). Write one object on each line.",
            row + error.lineno - 1,
        ) from None
    except (RecursionError, ValueError) as error:
        raise source.error(f"this cannot be read ({error}).", row) from None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
