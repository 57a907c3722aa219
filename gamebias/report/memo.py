"""Working something out once for each study."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from gamebias.analysis.results import Analysis

T = TypeVar("T")


def once(function: Callable[[Analysis], T]) -> Callable[[Analysis], T]:
    known: WeakKeyDictionary[Analysis, T] = WeakKeyDictionary()

    @wraps(function)
    def remembering(study: Analysis) -> T:
        if study not in known:
            known[study] = function(study)
        return known[study]

    return remembering
