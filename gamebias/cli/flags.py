"""Flags that take one value."""

import argparse
from typing import Any

from gamebias.errors import GamebiasError


class Once(argparse.Action):
    """Stores one value. Plain argparse would let a later flag replace it without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        value = self.const if self.nargs == 0 else values
        words = flag if self.nargs == 0 else f"{flag} {value}"
        given = vars(namespace).setdefault("given_once", {})
        earlier, earlier_words = given.setdefault(self.dest, (value, words))
        if earlier != value:
            raise GamebiasError(f"{earlier_words} and {words} cannot both hold. Give one of them.")
        setattr(namespace, self.dest, value)
