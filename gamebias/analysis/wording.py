"""Numbers and lists as they read in a sentence or a table."""

import math
from collections.abc import Sequence

MISSING = "n/a"


def number(value: float, *, signed: bool = False, places: int = 3) -> str:
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "never" if not signed else "+∞" if value > 0 else "−∞"
    return f"{value:{'+' if signed else ''}z.{places}f}".replace("-", "−")


def places_for(*values: float) -> int:
    """Three decimals; one for counts, and more where a value would otherwise read as zero."""
    sizes = [abs(value) for value in values if abs(value) > 1e-9]
    if not sizes:
        return 3
    return 1 if max(sizes) >= 10 else min(6, max(3, -math.floor(math.log10(min(sizes)))))


def interval(low: float, high: float) -> str:
    if math.isnan(low):
        return MISSING
    places = places_for(low, high)
    return f"[{number(low, places=places)}, {number(high, places=places)}]"


def p_value(p: float) -> str:
    if math.isnan(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def count(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"


def unseen(n: int, unit: str, share: float) -> str:
    """What stands beside a finding of equivalence or non-inferiority."""
    return (
        f"A bound within the margin holds for {unit}s like those seen: {count(n, unit)} cannot "
        f"exclude that up to {share:.0%} of {unit}s behave otherwise, as by collapsing."
    )


def listed(items: Sequence[object], limit: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > limit + 1:
        words = [*words[:limit], f"{len(words) - limit} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
