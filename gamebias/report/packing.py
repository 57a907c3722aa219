"""Data for the page's script, in which a value that recurs is stored once."""

import base64
import json
import zlib
from typing import Any


class Pack:
    """`size` is about the compressed bytes so far. It lags by what zlib has not yet written."""

    def __init__(self) -> None:
        self.size = 0
        self._numbers: dict[str, int] = {}
        self._meter = zlib.compressobj()

    def add(self, value: Any) -> int:
        """The value's place in the list `values` that the script gets."""
        text = _json(value)
        if text not in self._numbers:
            self._numbers[text] = len(self._numbers)
            self.size += len(self._meter.compress(text.encode()))
        return self._numbers[text]

    def text(self, **more: Any) -> str:
        """Deflated JSON in base64, in which no text of a user's can be read as markup."""
        whole = f'{{"values":[{",".join(self._numbers)}],{_json(more)[1:]}'
        return base64.b64encode(zlib.compress(whole.encode())).decode()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
