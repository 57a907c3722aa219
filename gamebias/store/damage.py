"""A stored file gives its true content, or an error that names it."""

import csv
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from gamebias.errors import GamebiasError

_OF_CONTENT = (ValueError, LookupError, TypeError, EOFError, NotImplementedError)
_OF_FORMATS = (csv.Error, yaml.YAMLError, zipfile.BadZipFile, zlib.error)


class DamagedError(GamebiasError):
    """A run's file is missing, or is not as it was written. A launch restores it."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Within this, a ValueError's text is what is wrong with the file."""
    try:
        yield
    except FileNotFoundError as error:
        raise DamagedError(f"{path} is missing.") from error
    except OSError as error:  # the file may be whole, so it is not to be replaced
        raise GamebiasError(f"Could not read {path}: {error.strerror or error}.") from error
    except (*_OF_CONTENT, *_OF_FORMATS) as error:
        cause = str(error).partition("\n")[0]
        raise DamagedError(f"{path} is damaged ({cause}).") from error
