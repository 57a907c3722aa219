"""Runs on disk. No other package knows the format, which docs/reference/outputs.md describes.

Reading a run executes nothing from it: there is no pickle, and no `_target_` is imported.
"""

from gamebias.store.damage import DamagedError
from gamebias.store.record import (
    FORMAT_VERSION,
    Data,
    NewerFormatError,
    Record,
    Score,
    Status,
    Stop,
    Training,
    TransferRecord,
    now,
)
from gamebias.store.run import PUBLISHED_MARKER, Run, find_runs

__all__ = [
    "FORMAT_VERSION",
    "PUBLISHED_MARKER",
    "DamagedError",
    "Data",
    "NewerFormatError",
    "Record",
    "Run",
    "Score",
    "Status",
    "Stop",
    "Training",
    "TransferRecord",
    "find_runs",
    "now",
]
