"""The Methods: paragraphs for a paper, from what the runs had and did.

Each part writes its own sentences, in its docstring (see `gamebias.part_sentences`). This package
gathers them run by run, adds what happened, and names the conditions that each sentence holds for.
"""

from gamebias.analysis.results import Analysis
from gamebias.report.methods import measures, statistics, training, transfer


def methods(study: Analysis) -> str:
    """Paragraphs with a blank line between them."""
    run = study.unselected  # the runs that were dropped for their outcome were trained too
    paragraphs = [
        training.design(run),
        training.game(run),
        training.agents(run),
        training.course(run),
        transfer.sentences(run),
        measures.sentences(study),
        statistics.sentences(study),
    ]
    return "\n\n".join(filter(None, map(" ".join, paragraphs)))
