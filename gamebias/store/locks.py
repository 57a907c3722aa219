"""One process at a time writes to a run.

The lock is the system's own, which ends with its process. `filelock.FileLock` is not used: where
`flock` is lacking it takes a file's existence for the lock, which a killed job would hold for ever.
"""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout, lock_descriptor, unlock_descriptor

from gamebias.errors import GamebiasError

LOCK = ".lock"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(folder: Path, wait: bool) -> Iterator[None]:
    """Raises `filelock.Timeout` if another process has the folder and `wait` is false."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = stack.enter_context((folder / LOCK).open("ab")).fileno()
            is_ours = lock_descriptor(descriptor, blocking=wait)
        except OSError as error:
            if error.errno in _NO_LOCKS:
                raise GamebiasError(
                    f"The file system of {folder} has no file locks (flock), which keep two "
                    "processes from writing one run. Choose an output_dir on one that has."
                ) from error
            raise GamebiasError(f"Could not write to {folder}: {error.strerror}.") from error
        if not is_ours:
            raise Timeout(str(folder / LOCK))
        stack.callback(unlock_descriptor, descriptor)
        yield


def is_locked(folder: Path) -> bool:
    """Whether a process has the folder, or may have. Asking writes nothing."""
    if not (folder / LOCK).is_file():
        return False
    try:
        with locked(folder, wait=False):
            return False
    except (Timeout, GamebiasError):
        return True
