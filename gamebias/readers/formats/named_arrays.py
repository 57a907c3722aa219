"""Files of named arrays: `.npy`, `.npz`, torch's `.pt` and `.safetensors`. No pickle is run."""

import pickle
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gamebias.readers.arrays import attribute_columns, symbol_array
from gamebias.readers.table import Source, Table, fold, uneven

SUFFIXES = (".npy", ".npz", ".pt", ".pth", ".safetensors")

Load = Callable[[], np.ndarray]


def open_arrays(source: Source, path: Path) -> dict[str, Load]:
    """Each array is read only when it is called for. One without a name is called `features`."""
    with _reading(source, "it"):
        if path.suffix.lower() in (".pt", ".pth"):
            stored = _torch_load(path)
        elif path.suffix.lower() == ".safetensors":
            stored = _safetensors_load(source, path)
        else:
            stored = np.load(path, mmap_mode="c", allow_pickle=False)
    if isinstance(stored, list | tuple) and len(stored) == 2:
        stored = dict(zip(("features", "labels"), stored, strict=True))
    named = stored if isinstance(stored, Mapping) else {"features": stored}
    return {str(name): partial(_array, source, named, name) for name in named}


def unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def read_language_arrays(source: Source, path: Path, key: str) -> Table:
    """An `.npz` with messages, as symbols or one-hot, and any other arrays as their meanings."""
    arrays = {name: load() for name, load in open_arrays(source, path).items()}
    said = next((name for name in arrays if fold(name) in (fold(key), f"{fold(key)}s")), None)
    if said is None or not arrays[said].ndim:
        raise source.error(
            f"it has no array '{key}', only {', '.join(arrays)}. Name that of the messages with "
            f"{source.setting('message', 'NAME')}."
        )
    messages, columns, faults = arrays.pop(said), dict[str, Any](), {}
    for name, array in arrays.items():
        if not array.ndim:  # a setting, such as the size of the vocabulary
            continue
        if len(array) != len(messages):
            columns[name], faults[name] = [""] * len(messages), uneven(source, name)
        elif array.ndim == 1:
            columns[name] = array
        elif array.size > len(array) * source.most_columns and not source.needs(name):
            columns[name] = [""] * len(messages)
        else:
            columns |= attribute_columns(source, array, name)
    columns[key] = messages if messages.dtype.kind == "U" else symbol_array(source, messages)
    return replace(Table.of(source, columns, range(1, len(messages) + 1)), faults=faults)


def _safetensors_load(source: Source, path: Path) -> dict[str, Any]:
    from safetensors import SafetensorError
    from safetensors.torch import load_file  # NumPy has no bfloat16

    try:
        return dict(sorted(load_file(path).items()))
    except SafetensorError as error:
        raise source.error(f"it is not a readable safetensors file ({error}).") from None


def _torch_load(path: Path) -> Any:
    import torch  # only such a file needs it

    return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))


def _array(source: Source, stored: Mapping[Any, Any], name: Any) -> np.ndarray:
    with _reading(source, f"'{name}'"):
        value = stored[name]
        if hasattr(value, "detach"):  # NumPy has no bfloat16
            value = value.detach().float() if value.is_floating_point() else value
        array = np.asarray(value)
        return np.char.decode(array) if array.dtype.kind == "S" else array


@contextmanager
def _reading(source: Source, what: str) -> Iterator[None]:
    try:
        yield
    except (
        *(OSError, ValueError, EOFError, RuntimeError, TypeError, IndexError, KeyError),
        *(pickle.UnpicklingError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise source.error(
            f"{what} is damaged, or holds Python objects, which are not read since that can run "
            "code. Save plain arrays or tensors, with text as `array.astype(str)`."
        ) from error
