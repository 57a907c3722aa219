"""The paragraph on what was measured."""

import re
from collections.abc import Iterator

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result, is_outside
from gamebias.report.methods.holders import attributed, either
from gamebias.report.methods.training import of_each_run
from gamebias.report.methods.values import value_sentences
from gamebias.report.wording import capitalised
from gamebias.words import listed

_SAMPLE = re.compile(r"([\w ]+) is that of a fixed sample: ([\d,]+ of [\d,]+) items\.")


def sentences(study: Analysis) -> Iterator[str]:
    conditions = study.conditions
    if study.has_topsim:
        yield from _topsim(study)
    yield from of_each_run(conditions, lambda result: list(_how_measured(result)))
    if any(measure.is_through_noise for measure in study.measures.values()):
        yield (
            "A score through noise is of messages that went through the same noise as in that "
            "listener's training, if it had any. All other scores and measures are of the "
            "messages as they were sent."
        )
    if "weighted_length" in study.measures:
        if not all(condition.has_vector_messages for condition in conditions):
            yield "Length and entropy by frequency were over all items, without the end symbol."
        others = {
            "topsim": study.has_topsim,
            "the held-out scores": any(condition.has_test_split for condition in conditions),
            "the transfers": bool(study.targets),
        }
        if alike := [name for name, is_there in others.items() if is_there]:
            yield capitalised(f"{listed(alike)} took all items alike.")
    yield from value_sentences(study)


def _topsim(study: Analysis) -> Iterator[str]:
    correlation = "Pearson" if study.headline == "topsim" else "Spearman"
    yield (
        f"We measured compositionality by topographic similarity (topsim): the {correlation} "
        "correlation, over pairs of items, between their distance and that of their messages."
    )
    yield from attributed({c.name: [list(_distances(c))] for c in study.conditions})


def meaning_distance(study: Analysis) -> str:
    return either(map(_distance, study.conditions))


def _distance(condition: Condition) -> str:
    settings, first = condition.settings, condition.results[0]
    if is_outside(first.config["dataset"]):  # it may have set a distance, which no run records
        return "the dataset's own, or else the number of attributes in which they differ"
    of_encoder = "cosine" if settings.get("dataset.encoder") else None
    kind = settings.get("dataset.distance") or of_encoder
    if kind in ("cosine", "euclidean"):
        return f"the {kind.replace('eu', 'Eu')} distance between their vectors"
    if first.record.data.quantities:
        return (
            "the sum over attributes of a difference from 0 to 1, with measurements as quantities"
        )
    return "the number of attributes in which they differ"


def _distances(condition: Condition) -> Iterator[str]:
    yield f"The distance of two items was {_distance(condition)}."
    if condition.has_vector_messages:
        yield "The distance of two messages was Euclidean, with their vectors laid end to end."
        yield "The messages were vectors, so measures of symbols do not apply."
    else:
        yield "The distance of two messages was their edit distance."


def _how_measured(result: Result) -> Iterator[str]:
    training = result.record.training
    if training and "language" not in result.config and not training.vector_messages:
        yield "A sender's language, and every score, took its likeliest symbol at each step."
    if training and training.senders:
        yield (
            "A run's measures and any transfer were means over its senders' languages, and its "
            "scores were means over pairs that could play together."
        )
    if training and training.teaches_held_out and result.record.data.test:
        yield "The held-out items were not wholly unseen, since lessons could include them."
    for sample in filter(None, map(_SAMPLE.fullmatch, result.record.notes)):
        yield f"{sample[1]} was that of a fixed sample, of {sample[2]} items."
    if result.is_recounted:
        yield "Only the final language was measured, with the copies of an item counted once."
