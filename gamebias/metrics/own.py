"""Calling a user's own measure, and checking what it returns."""

import copy
import numbers
import traceback
from collections.abc import Mapping
from typing import Any

from gamebias.errors import GamebiasError, describe
from gamebias.measures import Measure, Undefined, check_column


def call(measure: Measure, given: Any) -> dict[str, float]:
    """Its numbers by key, with "" for the column of the measure's own name."""
    is_of_language = measure.takes == "language"
    try:
        # It gets a copy, so that sorting or editing the language harms no other measure or run.
        result = measure.function(copy.deepcopy(given) if is_of_language else given)
    except Undefined:
        raise
    except Exception as error:
        if measure.is_builtin:
            raise
        frames = traceback.extract_tb(error.__traceback__)[1:]
        where = f" at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
        takes = "a Language" if is_of_language else "a run's Agents"
        raise GamebiasError(
            f"The measure {measure.name} failed{where} ({describe(error)}). "
            f"It takes {takes}, and may raise Undefined."
        ) from error
    if not isinstance(result, Mapping) or not result:
        return {"": _number(measure.name, result)}
    found: dict[str, float] = {}
    for key, value in result.items():
        part = "" if key == measure.name else str(key)
        column = measure.column_name(part)
        if part in found:
            raise GamebiasError(f"The measure {measure.name} gives the column {column} twice.")
        if not measure.is_builtin:
            check_column(column)
        found[part] = _number(column, value)
    return found


def _number(column: str, value: Any) -> float:
    number = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, numbers.Real):
        raise GamebiasError(
            f"The measure {column} returned a {type(value).__name__}. Return a number or a dict "
            "of numbers, or raise Undefined."
        )
    return float(number)
