"""What a conversation's players say to each other, as the table that a run stores."""

import numpy as np
import pandas as pd

from gamebias.games.conversation import Conversation
from gamebias.games.round import as_sent
from gamebias.seeds import stream
from gamebias.training.conversing import spoken_turns
from gamebias.training.loop import Loop
from gamebias.training.players import evaluating
from gamebias.training.scoring import heard_in

MAX_ROWS = 200_000  # beyond these, the table is of a fixed sample of the items


def transcripts(loop: Loop) -> tuple[pd.DataFrame, int] | None:
    """A row for each item, task and turn, and the number of those items. None with one turn.

    The players are the two whose conversations make language.csv.
    """
    seats = next(pair for pair in loop.play.pairs if pair[0] == loop.play.senders[0])
    sender, listener = (loop.players[seat] for seat in seats)
    if not isinstance(game := listener.game, Conversation):
        return None
    batch, dataset = loop.context.everything, loop.dataset
    with evaluating([sender, listener]):
        rows_each = sum(map(len, spoken_turns(sender, listener, batch.of(batch.items[:1]))))
        if len(batch) > (most := max(MAX_ROWS // rows_each, 1)):
            batch = batch.of(np.sort(stream(0, "transcripts").choice(batch.items, most, False)))
        tasks = spoken_turns(sender, listener, batch)
        scores = [
            game.evaluate(heard_in(sender, listener, batch, deal, as_sent), deal).tolist()
            for deal in game.scored_rounds(batch)
        ]
    turns = [
        pd.DataFrame(
            {
                "item": batch.items,
                "split": dataset.sides[batch.items],
                "task": game.task_name(task),
                "turn": number,
                "speaker": "sender" if speaker is sender else "listener",
                "message": [" ".join(map(str, row)) for row in symbols.tolist()],
                "score": [f"{score:.9g}" for score in scores[task]],
            }
        )
        for task, said in enumerate(tasks)
        for number, (speaker, symbols) in enumerate(said, 1)
    ]
    table = pd.concat(turns).sort_values("item", kind="stable", ignore_index=True)
    return _with_meanings(table, dataset.meanings), len(batch)


def _with_meanings(table: pd.DataFrame, meanings: pd.DataFrame) -> pd.DataFrame:
    """The attributes come first. One of our columns gets an underscore if they have its name."""
    names, taken = {}, {str(name) for name in meanings}
    for column in table:
        names[column] = column
        while names[column] in taken:
            names[column] += "_"
    own = meanings.iloc[table["item"]].reset_index(drop=True)
    return pd.concat([own, table.rename(columns=names)], axis=1)
