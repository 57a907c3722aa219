"""The rules that end a training early. None of them reads a test score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gamebias.sections import Learning, Train, reaches

Rows = Sequence[Mapping[str, float]]


@dataclass(frozen=True)
class Threshold:
    """The `column` has reached `score`."""

    column: str
    score: float
    name = "stop_at"

    def is_met(self, rows: Rows) -> bool:
        return reaches(rows[-1][self.column], self.score)


@dataclass(frozen=True)
class Patience:
    """The `column` has not risen in the last so many evaluations."""

    column: str
    evaluations: int
    name = "patience"

    def is_met(self, rows: Rows) -> bool:
        scores = [row[self.column] for row in rows]
        earlier, recent = scores[: -self.evaluations], scores[-self.evaluations :]
        return bool(earlier) and max(recent) <= max(earlier)


Rule = Threshold | Patience


def rules_for(settings: Learning) -> list[Rule]:
    """The rules that `stop_at` and `patience` describe.

    In the Methods:
        % set split, _, column = stop_on.partition("_")
        % set score = column.replace("channel_score", "score through noise").replace("_", " ")
        % set items = "validation items" if split == "validation" else "training items"
        % set weights = ", weighted by their frequencies," if split == "weighted" else ""
        % if stop_at is not none
        Training was to end early once the {{ score }} on the {{ items }}{{ weights }} reached
        {{ stop_at }}.
        % endif
        % if patience | default(none)
        Training was to end early once the {{ score }} on the validation items had not risen in
        {{ count(patience, "check") }}.
        % endif
        % if run.stops_only_at_generation_ends and (stop_at is not none or patience | default(none))
        Whether to end early was checked only at the ends of generations.
        % endif
    """
    rules: list[Rule] = []
    if settings.stop_at is not None:
        rules.append(Threshold(settings.stop_on, settings.stop_at))
    if isinstance(settings, Train) and settings.patience:
        score = settings.stop_on.partition("_")[2]  # without the name of its split
        rules.append(Patience(f"validation_{score}", settings.patience))
    return rules
