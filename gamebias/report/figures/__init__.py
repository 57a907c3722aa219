"""The figures that a study has, each with its caption."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from gamebias.analysis import dialects, failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import FEWEST_LEVELS, is_constant, subject, sweeps
from gamebias.report.figures import (
    answer,
    curves,
    design,
    languages,
    lengths,
    order,
    pictures,
    points,
    populations,
    transfers,
)
from gamebias.report.figures.chart import Chart
from gamebias.report.figures.fonts import fonts_for
from gamebias.report.wording import percent


def charts(study: Analysis) -> Iterator[Chart]:
    """In the order of the page."""
    yield from _of_final_values(study)
    yield from _of_training(study)
    yield from _of_transfers(study)
    yield from _of_scores(study)
    yield from _of_languages(study)


def _chart(
    study: Analysis, name: str, section: str | None, draw: Callable, caption: str, *given: object
) -> Chart:
    return Chart(name, section, partial(draw, study, *given), caption, fonts_for(study)[0])


def _first(most: int, total: int, things: str) -> str:
    """What a caption says where its figure has no room for all."""
    return f" These are {most} of the {total:,} {things}." if total > most else ""


def _conditions_drawn(study: Analysis) -> str:
    return _first(len(study.drawn), len(study.conditions), "conditions")


def _of_final_values(study: Analysis) -> Iterator[Chart]:
    """A figure that would only repeat the answer has no section."""
    about, level = subject(study), percent(study.choices.level)
    is_in_rows = answer.is_in_rows(study)
    caption = answer.caption(study) + (_conditions_drawn(study) if is_in_rows else "")
    yield _chart(study, "answer", "answer", answer.answer, caption)

    has_all = is_in_rows or set(study.drawn) <= set(about.conditions)
    section = None if has_all and about.measures == answer.measures(study) else "seeds"
    caption = f"Every seed or imported language, above the mean and its {level} interval."
    caption += _conditions_drawn(study)
    yield _chart(study, "seeds", section, points.by_condition, caption, about.measures)

    if (pairs := points.drawable_pairs(study)) and points.with_means(study):
        caption = (
            f"Each difference with its {level} interval, below the difference in each paired seed. "
            "Intervals are not corrected for multiple tests, so one can exclude zero while its "
            "verdict is inconclusive."
        )
        caption += _first(points.MAX_PAIRS, len(pairs), "pairs")
        yield _chart(study, "differences", "seeds", points.differences, caption)

    for along, lines in sweeps(study):
        key = along.keys[0]
        is_new = about.kind != "sweep" or about.along is None or key not in about.along.keys
        section = "seeds" if is_new and len(along.levels) >= FEWEST_LEVELS else None
        caption = (
            f"Every seed, with the mean and its {level} interval, by the "
            f"{along.label}. Each line holds the other settings fixed."
        )
        caption += _first(design.MAX_LINES, len(lines), "lines")
        given = along, lines, answer.measures(study)
        yield _chart(study, f"sweep_{key}", section, design.along_a_setting, caption, *given)

    if design.with_interactions(study):
        factors = len(study.grid.factors)
        section = "effects" if is_in_rows or factors > 2 else None
        caption = (
            f"Every seed, with the mean and its {level} interval, averaged over any other "
            "settings. Lines that are not parallel show an interaction."
        )
        caption += _first(design.MAX_FACTOR_PAIRS, math.comb(factors, 2), "pairs of settings")
        yield _chart(study, "interactions", section, design.interactions, caption)


def _learning(
    study: Analysis, name: str, section: str, measure: StudyMeasure | None, caption: str
) -> Iterator[Chart]:
    if measure and (conditions := curves.with_curves(study, measure)):
        caption += f" The mean over seeds, with its {percent(study.choices.level)} band."
        evaluations = (len(r.curves.get(measure.key, ())) for c in conditions for r in c.finished)
        if max(evaluations) > curves.MAX_POINTS:
            caption += f" Evaluations are pooled into at most {curves.MAX_POINTS} steps."
        if any(measure.key in result.stopped for c in conditions for result in c.finished):
            caption += " A run that has stopped keeps its last value."
        caption += _conditions_drawn(study)
        yield _chart(study, name, section, curves.learning, caption, measure)


def _of_training(study: Analysis) -> Iterator[Chart]:
    level = percent(study.choices.level)
    table = study.over_time
    followed = sorted(set(table["measure"][table["difference"] != 0]))
    for name, is_transfer in (("over_time", False), ("transfer_over_time", True)):
        if kept := [m for m in followed if study.measures[m].is_transfer == is_transfer]:
            caption = (
                f"The difference between conditions, had training ended at each epoch. The band "
                f"is a {level} t interval for the whole curve. A verdict at an epoch also needs "
                "the rank test, and is in over_time.csv."
            )
            caption += _first(curves.MAX_PAIRS, len(curves.followed_pairs(study, kept)), "pairs")
            yield _chart(study, name, "time", curves.over_time, caption, kept)
    headline = study.measures[study.headline]
    yield from _learning(study, "topsim", "compositionality", headline, "Topsim in training.")
    if generational := [condition for condition in study.drawn if condition.has_generations]:
        names = (study.headline, "distinct_messages", "train_score", "test_score")
        known = [study.measures[name] for name in names if name in study.measures]
        shown = [m for m in known if any(failures.sample(c, m) for c in generational)]
        caption = f"At the end of each generation: the mean over seeds, with its {level} band."
        yield _chart(study, "generations", "compositionality", curves.by_generation, caption, shown)
    caption = "How alike the senders' messages are, from 0 to 1."
    alike = study.measures.get("synchronisation")
    yield from _learning(study, "synchronisation", "compositionality", alike, caption)


def _of_transfers(study: Analysis) -> Iterator[Chart]:
    if not study.targets:
        return
    if points.drawable_pairs(study):
        caption = (
            "The expressivity order. An arrow runs from the more expressive language to the less. "
            "Only the arcs rank them: languages with no arc between them were not compared."
        )
        yield _chart(study, "expressivity_order", "expressivity", order.order, caption)
    caption = (
        "The mean held-out score of a fresh listener, above the ceiling that the language's "
        "message collisions set. Shades run from no message to the column's highest ceiling."
    )
    caption += _conditions_drawn(study)
    yield _chart(study, "transfer_matrix", "expressivity", transfers.transfer_matrix, caption)
    for target in study.targets:
        caption = f"A fresh listener's held-out score in {target.game}."
        yield from _learning(study, target.name, "expressivity", target, caption)
    headline = study.measures[study.headline]
    if any(failures.sample(c, headline) for c in study.drawn) and not is_constant(study, headline):
        caption = "Compositionality against transfer, with one point for each language."
        draw = points.against_topsim
        yield _chart(study, "topsim_against_transfer", "expressivity", draw, caption)


def _of_scores(study: Analysis) -> Iterator[Chart]:
    caption = "The held-out score in each condition's own game."
    yield from _learning(study, "own_game", "training", study.measures["test_score"], caption)
    noisy = "test" if any(c.has_test_split for c in study.drawn) else "train"
    for stage in study.measures.values():
        if stage.column == f"{noisy}_channel_score" and not stage.at:
            caption = "The score through the noise that the listener trains with."
            yield from _learning(study, stage.name, "training", stage, caption)
    for stage in study.measures.values():
        # Where learning is the question, or nothing is held out, the training score is the curve.
        is_asked = stage.column == "test_score" and not stage.at
        if is_asked and any(_is_about_learning(c, stage) for c in study.drawn):
            name = f"{stage.name if stage.key else 'own_game'}_training_items"
            caption = f"{'A fresh' if stage.key else 'The'} listener's score on the training items."
            yield from _learning(study, name, "training", curves.on_training_items(stage), caption)
    if populations.cross_play_tables(study):
        caption = (
            "Cross-play: the mean score of each final sender with each final listener, with no "
            "more training. It is on the held-out items, if there are any."
        )
        caption = " ".join([caption, *populations.member_sentences(study)])
        yield _chart(study, "cross_play", "seeds", populations.cross_play, caption)
    distinct = study.measures.get("distinct_messages")
    yield from _learning(study, "distinct_messages", "training", distinct, "Distinct messages.")


def _is_about_learning(condition: Condition, stage: StudyMeasure) -> bool:
    has_stops = any(stage.key in result.stopped for result in condition.finished)
    return has_stops or not condition.has_test_split


def _of_languages(study: Analysis) -> Iterator[Chart]:
    own = [c for c in study.conditions if c.kind != "reference"] or study.conditions
    run = "run of median topsim" if study.has_topsim else "middle run, in the order of the seeds"
    typical = f"Each panel is a condition's {run}."
    typical += _first(len(study.specimens), len(own), "conditions")
    once = ""
    if len(languages.distinct(study)) < len(study.specimens):
        once = " A given language that several conditions were taught is drawn once."
    if entries := languages.with_words(study):
        caption = (
            "Words by values: the normalised pointwise mutual information (NPMI) of each word's "
            "form with each value. It is 1 if neither occurs without the other. A panel has at "
            f"most {languages.MAX_WORDS} words and {languages.MAX_VALUES} values.{once}"
        )
        caption += _first(languages.MAX_DICTIONARIES, len(entries), "dictionaries")
        yield _chart(study, "dictionary", "dictionary", languages.dictionary, caption)
    if lengths.with_lengths(study):
        caption = (
            "The length of a meaning's message, without the end symbol, by the rank of its "
            "frequency: every run, and their mean. Nearby ranks are pooled. The two codes have the "
            "runs' symbols, and a message for each meaning: a language that shares messages can "
            f"be shorter.{_conditions_drawn(study)}"
        )
        section = None if answer.has_lengths(study) else "languages"
        yield _chart(study, "length_by_rank", section, lengths.length_by_rank, caption)
    if dialects.agreement_tables(study):
        caption = (
            f"Who agrees with whom, in each condition's {run}: 1 − edit distance / "
            "the longer length, averaged over the items. Senders who agree are side by side, so a "
            f"dialect is a blue square. At most {dialects.MAX_POPULATIONS} populations and their "
            f"first {dialects.MAX_SENDERS} senders are drawn."
        )
        yield _chart(study, "dialects", "languages", populations.dialects, caption)
    if languages.of_symbols(study):
        caption = (
            "Which position carries which attribute: their mutual information, as a share of the "
            f"attribute's entropy. At most {languages.MAX_ATTRIBUTES} attributes and "
            f"{languages.MAX_POSITIONS} positions are drawn. {typical}{once}"
        )
        yield _chart(study, "positions", "languages", languages.positions, caption)
    if pictures.galleries(study):
        caption = (
            "Pictures that share a message. Each row is one of the commonest messages, with the "
            f"number of its pictures, and some of them, evenly picked. {typical}"
        )
        chart = _chart(study, "shared_messages", "languages", pictures.shared_messages, caption)
        yield replace(chart, has_pictures=True)
    if pictures.pictures(study):
        caption = f"Held-out images above the listener's reconstructions. {typical}"
        chart = _chart(study, "reconstructions", "languages", pictures.reconstructions, caption)
        yield replace(chart, has_pictures=True)
