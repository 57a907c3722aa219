"""Checkpoints: NumPy arrays by name, with no pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gamebias.files import atomic
from gamebias.store.damage import reading

State = dict[str, np.ndarray]

OWN = "checkpoint.npz"  # of a run's first training, and then the weights behind its language.csv
FURTHER = "further.npz"  # of a finished run that is training again, until that ends
TRANSFER = "transfer/checkpoint.npz"  # of the transfer that is running


def read_checkpoint(path: Path, key: str | None) -> State | None:
    """None if there is none, or if it is another transfer's."""
    if not path.exists():
        return None
    with reading(path), path.open("rb") as file:
        state = dict(np.load(file, allow_pickle=False))
        return state if state.pop("key") == (key or "") else None


def write_checkpoint(path: Path, state: Mapping[str, Any], key: str | None) -> None:
    with atomic(path) as file:
        np.savez(file, key=key or "", **state)
