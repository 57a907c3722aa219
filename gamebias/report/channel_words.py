"""What the page says where a measure does not exist for a condition's channel."""

from collections.abc import Iterator

from gamebias.analysis.results import Analysis
from gamebias.words import count, listed


def without_symbols(study: Analysis) -> str:
    """Empty where all messages are symbols."""
    if not (names := [c.name for c in study.conditions if c.has_vector_messages]):
        return ""
    return f"The messages of {listed(names)} are vectors, so measures of symbols do not apply."


def lacking_channel_scores(study: Analysis) -> Iterator[str]:
    lacking = {c.name: sum(r.lacks_channel_score for r in c.finished) for c in study.conditions}
    if names := [name for name, runs in lacking.items() if runs]:
        yield (
            f"There is no score through noise for {count(sum(lacking.values()), 'run')} of "
            f"{listed(names)}, since an older gamebias took some of the evaluations that count. "
            "Launch again with a quarter more train.epochs, or as a new study."
        )
