"""The files that the EGG toolkit reads and writes, read without EGG."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gamebias.dataset import row_ids
from gamebias.readers.arrays import attribute_columns, from_one_hot, symbol_array
from gamebias.readers.table import MAX_COLUMNS, Source, Table

_NUMBERS = r"-?\d[-+.\de]*(?:,-?\d[-+.\de]*)*"
_ROUND = re.compile(rf"({_NUMBERS}) -> [^>]+ -> ({_NUMBERS}) -> .*\(label=\d+\)")
_SUMMARY = ("Namespace(", "Unique ", "Messagses:", "Messages:", "Accuracy:")
_CHOICE = re.compile(r"(\d+( +\d+)* +\. +){2,}\d+")


class _Interaction:
    """Stands in for EGG's class, so that loading runs none of the file's code."""


def read_interaction(source: Source, path: Path) -> Table:
    fields = _load(source, path)
    if "message" not in fields or not len(fields["message"]):
        raise source.error("this Interaction holds no messages. Save it with store_message=True.")
    messages = symbol_array(source, fields["message"])
    # EGG's recurrent senders append a 0. Without one, the channel has no end symbol.
    ends = messages.shape[1] > 1 and not messages[:, -1].any()
    # Its PlusOneWrapper then adds 1 to every symbol, so that nothing ends a message early.
    shifted = messages.shape[1] > 1 and messages.min() == 1 and (messages[:, -1] == 1).all()
    if shifted:
        source.warn(
            "every message closes with 1 and none holds 0, as from EGG's PlusOneWrapper. That "
            "last 1 is cut as the appended end symbol, and any other 1 is an ordinary symbol."
        )
    if any(len(array) != len(messages) for array in fields.values()):
        raise source.error("its inputs, labels and messages differ in number.")
    columns: dict[str, Any] = {}
    if "sender_input" in fields and _holds_attributes(fields["sender_input"]):
        columns = attribute_columns(source, fields["sender_input"], "attribute")
    labels = {}
    if "labels" in fields and _holds_attributes(fields["labels"]):
        labels = attribute_columns(source, fields["labels"], "label")
    if labels and not columns:
        source.warn(
            "its sender inputs are not attributes. If its labels are the meanings, "
            f"add {source.setting('meaning', 'label')}."
        )
    columns |= labels | {"message": (messages[:, :-1] if ends or shifted else messages).tolist()}
    table = Table.of(source, columns, range(1, len(messages) + 1))
    inputs = fields.get("sender_input")
    copies = None if inputs is None else pd.Series(row_ids(inputs), table.cells.index)
    return replace(table, eos="0" if ends else None, extras=tuple(labels), copies=copies)


def _holds_attributes(array: np.ndarray) -> bool:
    flat = array.reshape(len(array), -1)
    return (array.ndim <= 2 and flat.shape[1] < MAX_COLUMNS // 2) or from_one_hot(flat) is not None


def _load(source: Source, path: Path) -> dict[str, np.ndarray]:
    import torch

    try:
        with torch.serialization.safe_globals([(_Interaction, "egg.core.interaction.Interaction")]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file raises whatever the unpickler does
        found = re.search(r"GLOBAL (\S+)", str(error))
        cause = f"holds a {found[1]}, which is not safe to load" if found else "is damaged"
        raise source.error(f"it {cause}. Save an EGG Interaction of plain tensors.") from error
    if not isinstance(saved, _Interaction):
        raise source.error(f"it holds a {type(saved).__name__}, not an EGG Interaction.")
    tensors = {name: getattr(saved, name, None) for name in ("sender_input", "labels", "message")}
    return {
        name: (t.detach().float() if t.dtype == torch.bfloat16 else t.detach()).numpy()
        for name, t in tensors.items()
        if torch.is_tensor(t) and t.ndim
    }


def is_objects_dump(text: str) -> bool:
    """Loosely, so that a dump that was edited is refused and not taken for a corpus."""
    top = text.lstrip()[:100_000].split("\n", 10)[:10]
    return top[0].startswith("Namespace(") or any(
        line.count("->") == 3 and "(label=" in line for line in top
    )


def read_objects_dump(source: Source, text: str) -> Table:
    """Lines of `target -> candidates -> message -> choice (label=k)`."""
    targets, messages = {}, []
    for row, line in _lines(text).items():
        if match := _ROUND.fullmatch(line):
            targets[row] = match[1].split(",")
            messages.append(match[2].removesuffix(",0").split(","))
        elif not line.startswith(_SUMMARY):
            raise source.error("expected target -> candidates -> message -> choice (label=k).", row)
    columns = _attributes(source, targets) | {"message": messages}
    table = Table.of(source, columns, targets)
    inputs = pd.Series([",".join(target) for target in targets.values()], table.cells.index)
    return replace(table, eos="0", copies=inputs)


def is_discrimination_input(text: str) -> bool:
    return bool(_CHOICE.fullmatch(text.lstrip().partition("\n")[0].strip()))


def read_discrimination_input(source: Source, text: str) -> Table:
    """The target of each of basic_games' lines `candidate . candidate . index`."""
    targets = {}
    for row, line in _lines(text).items():
        *candidates, index = line.split(".")
        if not _CHOICE.fullmatch(line) or int(index) >= len(candidates):
            raise source.error("expected candidate . candidate . the target's index.", row)
        targets[row] = candidates[int(index)].split()
    return Table.of(source, _attributes(source, targets), targets)


def _lines(text: str) -> dict[int, str]:
    return {row: line.strip() for row, line in enumerate(text.split("\n"), 1) if line.strip()}


def _attributes(source: Source, targets: dict[int, list[str]]) -> dict[str, Any]:
    width = len(next(iter(targets.values()), []))
    for row, values in targets.items():
        if len(values) != width:
            raise source.error(f"the target has {len(values)} attributes, not {width}.", row)
    columns = zip(*targets.values(), strict=True)
    return {f"attribute_{i}": column for i, column in enumerate(columns, 1)}
