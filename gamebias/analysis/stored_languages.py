"""Every language that a study has stored, in the order of their interest, and their items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import NamedTuple, Self

import numpy as np

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.analysis.specimens import typical
from gamebias.language_columns import FREQUENCY
from gamebias.store.folder import LANGUAGE, TRANSCRIPTS, languages_among
from gamebias.store.pictures import Pictures

Cells = tuple[str, ...]


class StoredLanguage(NamedTuple):
    """One file of a run. A dialogue's transcripts are one too, and hold a language a task."""

    condition: Condition
    result: Result
    file: str
    is_typical: bool  # whether its run has the condition's median topsim
    epoch: int | None = None  # None for the final one
    sender: int | None = None  # None for the first

    @property
    def rank(self) -> int:
        """Final languages come before the rest of a typical run, and that before other runs'."""
        if self.file == LANGUAGE:
            return 0 if self.is_typical else 2
        if self.is_typical:
            return 1 if self.file == TRANSCRIPTS else 3
        return 4 if self.epoch is None else 5


@dataclass(frozen=True)
class Items:
    """A language as columns of text. It is far quicker to read than a `Language`."""

    attributes: dict[str, Cells]
    details: dict[str, Cells]  # such as the split
    messages: Cells
    turns: tuple[tuple[str, Cells], ...] = ()  # of a dialogue: who speaks, and what they say
    thumbnails: tuple[int | None, ...] = ()

    @classmethod
    def of(cls, stored: StoredLanguage) -> Self:
        columns = stored.result.run.language_columns(stored.result.record, stored.file)
        names = list(columns)
        before, after = names[: names.index("message")], names[names.index("message") + 1 :]
        details = [name for name in before if name == "split"]
        details += [name for name in after if name.rstrip("_") == FREQUENCY]
        return cls(
            {name: columns[name] for name in before if name != "split"},
            {name: columns[name] for name in details},
            columns["message"],
        )

    def with_pictures(self, pictures: Pictures, numbers: Cells = ()) -> Self:
        """Rows whose meanings repeat are in the order of their items. Others may be in any."""
        meanings = list(zip(*self.attributes.values(), strict=True))
        if numbers:
            found = [pictures.by_item.get(int(number)) for number in numbers]
        elif len(set(meanings)) < len(meanings):
            found = [pictures.by_item.get(item) for item in range(len(meanings))]
        else:
            by_meaning = {picture.meaning: picture for picture in pictures.by_item.values()}
            found = [by_meaning.get(meaning) for meaning in meanings]
        files = tuple(picture.file if picture else "" for picture in found)
        name = "picture's file" if "file" in self.attributes else "file"
        return replace(
            self,
            details=({name: files} if any(files) else {}) | self.details,
            thumbnails=tuple(picture.thumbnail if picture else None for picture in found),
        )

    def sample(self, most: int) -> np.ndarray:
        """A fixed sample of the rows, in their order. Those with a thumbnail come first in it."""
        rows = np.random.default_rng(0).permutation(len(self.messages))
        if self.thumbnails:
            is_bare = np.array([place is None for place in self.thumbnails])
            rows = rows[np.argsort(is_bare[rows], kind="stable")]
        return np.sort(rows[:most])

    def sharing(self) -> tuple[list[int], list[int]]:
        """For each row: a number that is equal where the messages are, and how many have it."""
        sizes = Counter(self.messages)
        numbers = {message: number for number, message in enumerate(sizes)}
        return [numbers[m] for m in self.messages], [sizes[m] for m in self.messages]


def stored_languages(study: Analysis) -> list[StoredLanguage]:
    """Within a rank the conditions take turns, so that any first few are spread over them."""
    by_condition = [list(_runs_of(study, condition)) for condition in study.conditions]
    runs = filter(None, chain.from_iterable(zip_longest(*by_condition)))
    return sorted(chain.from_iterable(runs), key=lambda stored: stored.rank)


def _runs_of(study: Analysis, condition: Condition) -> Iterator[list[StoredLanguage]]:
    median = typical(condition, study.measures[study.headline])
    for result in sorted(condition.finished, key=lambda result: result is not median):
        training = result.record.training
        assert training is not None
        final = StoredLanguage(condition, result, LANGUAGE, result is median)
        others = [
            final._replace(file=file, epoch=epoch, sender=sender)
            for file, epoch, sender in languages_among(training.digests)
            if epoch != training.last_epoch  # which would repeat the final language
        ]
        if TRANSCRIPTS in training.digests:
            others.append(final._replace(file=TRANSCRIPTS))
        yield [final, *others]
