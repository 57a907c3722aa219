"""The figure of a study's answer, with every seed."""

from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import is_constant, subject
from gamebias.report.figures import design, lengths, points
from gamebias.report.figures.sheet import Sheet
from gamebias.report.wording import number, percent
from gamebias.words import listed

MAX_MEASURES = 6
OF_LENGTH = ("abbreviation", "weighted_length", "mean_length")


def measures(study: Analysis) -> list[StudyMeasure]:
    return subject(study).measures[:MAX_MEASURES]


def has_lengths(study: Analysis) -> bool:
    """Whether it begins with length by rank, which a question about lengths is about."""
    is_asked = any(measure.name in OF_LENGTH for measure in measures(study))
    return is_asked and subject(study).kind != "sweep" and bool(lengths.with_lengths(study))


def is_in_rows(study: Analysis) -> bool:
    """Beside length by rank, an interaction is in rows too, so that each colour has one meaning."""
    return subject(study).along is None or has_lengths(study)


def answer(study: Analysis) -> Sheet:
    about = subject(study)
    if about.along and not is_in_rows(study):
        return design.along_a_setting(study, about.along, about.lines, measures(study))
    sheet = Sheet()
    if has_lengths(study):
        lengths.add_lengths(sheet, study)
    sheet.explain(points.add_rows(sheet, study, measures(study)))
    return sheet


def caption(study: Analysis) -> str:
    about, shown = subject(study), measures(study)
    units = listed(sorted({condition.unit for condition in about.conditions}))
    sentences = [f"Every {units}, with the mean and its {percent(study.choices.level)} interval."]
    if all(measure.is_censored for measure in shown):
        sentences = [f"Every {units}, with the median."]
    elif any(measure.is_censored for measure in shown):
        sentences.append("Epochs have their median.")
    if has_lengths(study):
        sentences.append("Length by rank leaves out the end symbol, and pools nearby ranks.")
    if about.kind == "interaction" and not is_in_rows(study):
        sentences.append("Lines that are not parallel show an interaction.")
    if about.kind == "sweep" and about.along and len(about.along.keys) > 1:
        first, *others = about.along.keys
        sentences.append(f"With the {setting_label(first)} changes the {setting_label(*others)}.")
    for measure in study.main_measures:
        if measure not in about.measures and is_constant(study, measure):
            value = number(study.runs[measure.name].dropna().iloc[0])
            sentences.append(f"Left out: {measure.label}, which is {value} in every run.")
    if others_left := about.measures[MAX_MEASURES:]:
        sentences.append(f"Left out: {listed([measure.label for measure in others_left])}.")
    return " ".join(sentences)
