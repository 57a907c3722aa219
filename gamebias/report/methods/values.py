"""The sentences of the Methods on how a run's one number is taken from its curve."""

from collections.abc import Iterator

from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.methods.holders import whole_list

OF_FINAL_PLAYERS = "that of its final players"
# By column, for the measures that are not read at the end of a curve.
OTHER_VALUES = {
    "ease_of_teaching": "the mean of the whole curve of training scores, in which a listener that "
    "ended early keeps its last score",
    "acquisition_speed": "the epoch of the first evaluation that reached the threshold, and a run "
    "that never did ranks last",
    "acquired": "1 if any evaluation reached the threshold, and otherwise 0",
    **dict.fromkeys(["self_play", "cross_play", "stranger_play"], OF_FINAL_PLAYERS),
}
# Each way to read the end of a curve, with the runs that it is for. The usual one is last.
ENDINGS = {
    "stopped": ("that of its last evaluation", "where a rule ended the training"),
    "once": ("that of its only measurement", "where it was measured only at the end"),
    "generations": (
        "its mean over the ends of generations in the last tenth of epochs",
        "where it had several generations",
    ),
    "unfinished": (
        "its mean over those evaluations of its last generation that were in the last tenth of "
        "epochs",
        "where that generation was cut short",
    ),
    "usual": ("its mean over the evaluations in the last tenth of epochs", "otherwise"),
}


def value_sentences(study: Analysis) -> Iterator[str]:
    """A sentence for each way in which the primary measures were taken, which names them."""
    results = [result for condition in study.conditions for result in condition.finished]
    labels: dict[str, list[str]] = {}
    for measure in study.main_measures:
        if value := OTHER_VALUES.get(measure.column) or _at_the_end(measure, results):
            labels.setdefault(value, []).append(f"“{measure.label}”")
    for value, names in labels.items():
        yield f"A run's value of {whole_list(names)} is {value}."


def _at_the_end(measure: StudyMeasure, results: list[Result]) -> str:
    measured = [r for r in results if measure.column in r.curves.get(measure.key, ())]
    found = {_ending(measure, result) for result in measured}
    endings = [words for name, words in ENDINGS.items() if name in found]
    if len(endings) == 1:
        return endings[0][0]
    return ", and ".join(f"{value} {case}" for value, case in endings)


def _ending(measure: StudyMeasure, result: Result) -> str:
    if measure.key in result.stopped:
        return "stopped"
    is_measured = result.curves[measure.key][measure.column].notna().to_numpy()
    if is_measured[-1] and is_measured.sum() == 1:
        return "once"
    if measure.key is None and result.generation_ends.any():
        return "generations" if result.generation_ends[-1] else "unfinished"
    return "usual"
