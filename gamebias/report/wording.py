"""Numbers and lists as they read in a sentence or a table."""

import math
from collections.abc import Mapping
from typing import Any

from gamebias.words import count

MISSING = "n/a"


def number(value: float, *, signed: bool = False, places: int = 3) -> str:
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "never"
    return f"{value:{'+' if signed else ''}z.{places}f}".replace("-", "−")


def places_for(*values: float) -> int:
    """Three decimals; one for counts, and more where a value would otherwise read as zero."""
    sizes = [abs(value) for value in values if abs(value) > 1e-9]
    if not sizes:
        return 3
    return 1 if max(sizes) >= 10 else min(6, max(3, -math.floor(math.log10(min(sizes)))))


def interval(low: float, high: float, places: int | None = None) -> str:
    if math.isnan(low):
        return MISSING
    places = places or places_for(low, high)
    return f"[{number(low, places=places)}, {number(high, places=places)}]"


def difference(row: Mapping[Any, Any]) -> str:
    """To as many places as its interval. A median that was never reached gives none."""
    if math.isinf(row["difference"]):
        return MISSING
    places = places_for(row["ci_low"], row["ci_high"])
    if math.isnan(row["ci_low"]):
        places = 1 if abs(row["difference"]) >= 10 else 3
    return number(row["difference"], signed=True, places=places)


def p_value(p: float) -> str:
    if math.isnan(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def unseen(n: int, unit: str, share: float) -> str:
    """What stands beside a finding of equivalence or non-inferiority."""
    return (
        f"With {count(n, unit)}, a failure that hits up to {share:.0%} of {unit}s could have been "
        f"missed, so “equal” and “no worse” hold only for the typical {unit}. Run more {unit}s to "
        "compare rare failures."
    )


def too_few(fewest: int, unit: str = "seed") -> str:
    """What stands beside a test that its number of seeds could not have decided."""
    return f"There are too few {unit}s for a verdict, which takes at least {fewest:,} a condition."
