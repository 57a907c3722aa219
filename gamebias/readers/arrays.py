"""Meanings and messages as arrays, one-hot or not."""

from typing import Any

import numpy as np

from gamebias.readers.table import Source


def from_one_hot(vectors: np.ndarray) -> np.ndarray | None:
    """(items, attributes), if each row is one-hot vectors side by side."""
    if vectors.shape[1] < 2 or not np.isin(vectors, (0, 1)).all():
        return None
    ones = vectors == 1
    counts = ones.sum(axis=1)
    if not counts[0] or (counts != counts[0]).any():
        return None
    places = np.nonzero(ones)[1].reshape(len(ones), -1)
    last = places.max(axis=0)
    if (last[:-1] >= places.min(axis=0)[1:]).any():
        return None
    # Blocks of one width keep their numbering even where a value never occurs.
    width = ones.shape[1] // counts[0]
    if (places // width == np.arange(counts[0])).all():
        return places % width
    return places - np.append(0, last[:-1] + 1)


def attribute_columns(source: Source, array: np.ndarray, name: str) -> dict[str, Any]:
    flat = array.reshape(len(array), -1)
    if flat.dtype.kind in "biuf" and (decoded := from_one_hot(flat)) is not None:
        flat = decoded
    source.check_size(*flat.shape)
    return {f"{name}_{i}": column.tolist() for i, column in enumerate(flat.T, 1)}


def symbol_array(source: Source, array: np.ndarray) -> np.ndarray:
    """(items, length), from symbols, or from one-hot or relaxed vectors over the vocabulary."""
    floats = array.dtype.kind == "f"
    shares = floats and array.ndim == 2 and array.shape[1] > 1 and (array >= 0).all()
    if array.ndim == 3 or (shares and np.allclose(array.sum(axis=1), 1, atol=1e-2)):
        if not np.isfinite(array).all():
            raise source.error("the messages hold NaN or infinity.")
        array = array.argmax(axis=-1)
    elif array.ndim > 3 or (floats and (np.nan_to_num(array) % 1).any()):
        raise source.error(
            f"the messages, of shape {array.shape}, are neither symbols nor one-hot vectors."
        )
    return array.reshape(len(array), -1)
