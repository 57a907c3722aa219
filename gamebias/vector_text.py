"""Vectors as the symbols of a language. Each is spelt in full, as `<0.25,-1.5>`.

So a language of vectors is stored, matched and copied like any other, and is read back exactly.
"""

import re
from collections.abc import Sequence

import numpy as np

_NUMBER = r"(?:-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|inf)|nan)"
# One number needs its decimals, since `<3>` is a common name for a symbol.
_VECTOR = re.compile(rf"<(?!\d+>){_NUMBER}(?:,{_NUMBER})*>", re.ASCII)


def spelt(vectors: np.ndarray) -> tuple[str, ...]:
    """Each row, in the fewest digits that give its float32 numbers back."""
    digits = (vectors.astype(np.float32) + 0).astype(str)  # adding 0 turns -0 into 0
    return tuple(f"<{','.join(row)}>" for row in digits.tolist())


def are_vectors(symbols: Sequence[str]) -> bool:
    """Whether these all spell vectors of one width."""
    return all(map(_VECTOR.fullmatch, symbols)) and len({s.count(",") for s in symbols}) == 1


def parsed(symbols: Sequence[str]) -> np.ndarray:
    """(symbols, width)"""
    return np.array([symbol[1:-1].split(",") for symbol in symbols], float).astype(np.float32)


def rounded(message: str) -> str:
    """A message of vectors to two decimals, for the eye."""
    return re.sub(_NUMBER, lambda number: f"{float(number[0]):z.2f}", message)
