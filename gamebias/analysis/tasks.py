"""A dialogue's transcripts as one language a task, since a reply's meaning depends on its task."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from gamebias.analysis.stored_languages import Cells, Items
from gamebias.language import Language

OWN_COLUMNS = ["item", "split", "task", "turn", "speaker", "message", "score"]


class Task(NamedTuple):
    name: str
    items: Items  # whose messages are the sender's replies, joined
    numbers: Cells  # of those items

    def language(self) -> Language:
        columns = {"split": self.items.details["split"], "message": self.items.messages}
        return Language.from_frame(pd.DataFrame(self.items.attributes | columns))


def tasks_of(transcripts: pd.DataFrame) -> Iterator[Task]:
    # The table's own columns come last, and an attribute may have taken one of their names.
    meanings = transcripts.iloc[:, : -len(OWN_COLUMNS)]
    table = transcripts.iloc[:, -len(OWN_COLUMNS) :].set_axis(OWN_COLUMNS, axis=1)
    table = table.astype({"item": int, "turn": int}).sort_values(["item", "turn"], kind="stable")
    for name, of_task in table.groupby("task", sort=False):
        firsts = of_task.drop_duplicates("item")
        turns = tuple(
            (turn["speaker"].iloc[0], tuple(turn["message"])) for _, turn in of_task.groupby("turn")
        )
        replies = zip(*(said for speaker, said in turns if speaker == "sender"), strict=True)
        scores = tuple(f"{float(score):.3g}" for score in firsts["score"])
        score = "dialogue's score" if "score" in meanings else "score"
        items = Items(
            {str(column): tuple(cells) for column, cells in meanings.loc[firsts.index].items()},
            {"split": tuple(firsts["split"]), score: scores},
            tuple(" ".join(filter(None, reply)) for reply in replies),
            turns,
        )
        yield Task(str(name), items, tuple(map(str, firsts["item"])))
