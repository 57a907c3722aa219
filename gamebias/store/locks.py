"""One process at a time writes to a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gamebias.errors import GamebiasError

LOCK = ".lock"


@contextmanager
def locked(folder: Path, wait: bool) -> Iterator[None]:
    """Raises `filelock.Timeout` if another process has the folder and `wait` is false."""
    lock = FileLock(folder / LOCK, blocking=wait)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise
    except OSError as error:
        raise GamebiasError(f"Could not write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
