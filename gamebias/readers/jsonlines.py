"""JSON Lines: an object for each item, or a bare message on each line."""

import json
from typing import Any

from gamebias.readers.table import Source, Table


def read_json(source: Source, text: str) -> Table:
    """One JSON array of the same objects is read too."""
    if text.lstrip().startswith("[") and text.lstrip("[ \t\n").startswith("{"):
        records = dict(enumerate(_parse(source, text, 1), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        records = {row: _parse(source, line, row) for row, line in lines if line.strip()}
    items = [_flat(r) if isinstance(r, dict) else {"message": r} for r in records.values()]
    names = dict.fromkeys(name for item in items for name in item)
    source.check_size(len(items), len(names))
    return Table.of(source, {name: [item.get(name) for item in items] for name in names}, records)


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
