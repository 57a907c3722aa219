"""Printing text that comes from a study, which may be someone else's."""

import re


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey. Line breaks stay."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
