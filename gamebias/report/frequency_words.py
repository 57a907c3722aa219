"""The table of scores for items that are not equally frequent."""

import math

import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.report.table import ReportTable
from gamebias.report.wording import number


def weighted_scores(study: Analysis) -> ReportTable:
    """Guessing the common items scores well above chance, so the score needs its own level."""
    means = study.summary.set_index(["condition", "measure"])["mean"].to_dict()
    rows = [
        {
            "condition": condition.name,
            "by frequency": means[condition.name, "weighted_score"],
            "with shuffled messages": level,
            "all alike": means.get((condition.name, "train_score"), math.nan),
        }
        for condition in study.conditions
        if not math.isnan(level := condition.score_level(None, "weighted_baseline"))
        and (condition.name, "weighted_score") in means
    ]
    data = pd.DataFrame(rows)
    text = data.map(lambda value: number(value) if isinstance(value, float) else value)
    caption = (
        "Mean scores on the training items by frequency, and the same with shuffled messages, "
        "which leaves only guessing the common items. The last column counts all items alike."
    )
    return ReportTable(caption, data, text)
