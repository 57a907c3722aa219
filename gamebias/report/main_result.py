"""The study's answer in a few sentences with sizes, about what the figure `answer` shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from gamebias.analysis.claims import with_first
from gamebias.analysis.conditions import Condition, differences
from gamebias.analysis.correlations import ALL
from gamebias.analysis.effects import Factor
from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import Subject, subject
from gamebias.report.answers import main_answers
from gamebias.report.sweep_words import along_a_line
from gamebias.report.unlearned import unlearned
from gamebias.report.verdict_words import (
    DIRECTIONS,
    EXPRESSIVITY,
    Phrases,
    centre_of,
    claimed,
    phrases,
    sizes,
    values,
)
from gamebias.report.wording import capitalised, difference, interval, number, percent
from gamebias.words import count, listed

MAX_CLAUSES = 3  # on one measure
MAX_CHARACTERS = 650  # the first measure is told at any length, and others while they fit
OUTCOMES = {"more": "higher", "less": "lower", "undecided": "inconclusive"}


class Topic(NamedTuple):
    """A measure, or expressivity, with the rows of comparisons.csv that the answer may quote."""

    label: str
    words: Phrases
    rows: list[dict]
    measure: StudyMeasure | None = None


class Told(NamedTuple):
    text: str
    quoted: Sequence[dict] = ()  # the rows with a direction that it names, the way that it has them


def main_result(study: Analysis) -> list[str]:
    """A paragraph on the first measure, and one on each further measure that there is room for."""
    about = subject(study)
    if not study.pairs:
        means = [_span(study, measure) for measure in about.measures]
        return [*filter(None, means), "There is no other condition to compare with."]
    first, *others = _topics(study, about)
    told = _told(study, about, first)
    paragraphs: list[str] = []
    alike, left = defaultdict(list), []
    for topic in others:
        if verdict := _in_each(told.quoted, topic):
            alike[verdict].append(topic)
            continue
        text = _told(study, about, topic).text
        if len("".join([told.text, *paragraphs, text])) <= MAX_CHARACTERS:
            paragraphs.append(text)
        else:
            left.append(topic.label)
    also = [_also(told.quoted, topics, verdict) for verdict, topics in alike.items()]
    rest = [f"The results on {listed(left)} are further down."] if left else []
    lead = f"{told.text} {unlearned(study, study.conditions)}".strip()
    found = (lead, *also, *paragraphs, *rest, _with_topsim(study, about.measures[0]))
    return [text for text in found if text]


def _with_topsim(study: Analysis, score: StudyMeasure) -> str:
    """A study whose plan is about a score is also asked whether compositionality predicts it."""
    table = study.correlations
    rows = table[(table["x"] == study.headline) & (table["y"] == score.name)].to_dict("records")
    if not rows or score.name not in study.plan.primary:
        return ""
    row, level = rows[0], percent(study.choices.level)
    within = "a condition" if row["condition"] == ALL else row["condition"]
    return (
        f"Among the seeds of {within}, the correlation of {study.measures[row['x']].label} with "
        f"{score.label} is {number(row['r'], signed=True, places=2)} "
        f"({level} interval {interval(row['ci_low'], row['ci_high'], 2)}; exploratory)."
    )


def _topics(study: Analysis, about: Subject) -> list[Topic]:
    answers = main_answers(study)
    pairs = {(answer.a, answer.b) for answer in answers}
    tests = study.comparisons[study.comparisons["family"].isin(["primary", "references"])]
    rows = [row for row in tests.to_dict("records") if (row["a"], row["b"]) in pairs]
    first, *others = about.measures
    transferred = {measure.name for measure in others if measure.is_transfer}
    is_claimed = any(claim.measure in transferred for claim in study.plan.claims)
    has_order = answers[0].has_order and bool(transferred) and not is_claimed
    measures = [first, *(m for m in others if not (has_order and m.is_transfer))]
    topics = [_topic(study, m, [row for row in rows if row["measure"] == m.name]) for m in measures]
    if has_order:
        transfers = defaultdict(list)
        for row in rows:
            if study.measures[row["measure"]].is_transfer:
                transfers[row["a"], row["b"]].append(row)
        orders = [_order(transfers[a.a, a.b], a.outcome) for a in answers if transfers[a.a, a.b]]
        topics.append(Topic("expressivity", EXPRESSIVITY, orders))
    return topics


def _topic(study: Analysis, measure: StudyMeasure, rows: list[dict]) -> Topic:
    """A measure that the plan has claims on is told in their direction."""
    words = phrases(measure)
    claims = [c for c in study.plan.claims if c.measure == measure.name and c.verdict in DIRECTIONS]
    if claims and words.usual == "higher" and measure.label in words.higher:
        words = words._replace(usual=claims[0].verdict)
    return Topic(measure.label, words, rows, measure)


def _order(transfers: Sequence[dict], outcome: str) -> dict:
    """A pair's expressivity as a row, with the numbers of the transfer that differs most."""
    verdict = OUTCOMES.get(outcome, outcome)
    fitting = [row for row in transfers if row["verdict"] == verdict] or transfers
    return max(fitting, key=lambda row: abs(row["difference"])) | {"verdict": verdict}


def _told(study: Analysis, about: Subject, topic: Topic) -> Told:
    measure, tested = topic.measure, [row for row in topic.rows if row["test"] != "none"]
    if not tested:
        return Told(_untested(study, topic))
    # An effect pools the whole grid, so one condition that did not learn can make it.
    pooled = None if unlearned(study, study.conditions) else measure
    interaction = _interaction(study, pooled) if pooled else None
    lead = ""
    if interaction:
        one, other = (factor.label for factor in interaction)
        lead = f"The effect of the {one} on {topic.label} depends on the {other}. "
    if about.kind == "sweep" and about.along and measure:
        lines = (along_a_line(study, measure, about.along, line, tested) for line in about.lines)
        return Told(lead + " ".join(filter(None, lines)))
    rows = _claimed(study, topic, tested) or tested
    if reversal := _reversal(study, topic, rows):
        return reversal
    if interaction and rows is tested:
        rows = _simple_effects(tested, interaction[0]) or tested
    told = _by_pairs(study, topic, rows)
    if pooled and not lead and not any(row["verdict"] in DIRECTIONS for row in tested):
        lead = "".join(f"{sentence} " for sentence in _main_effects(study, pooled))
    return told._replace(text=lead + told.text)


def _claimed(study: Analysis, topic: Topic, rows: Sequence[dict]) -> list[dict]:
    """The rows of the pairs that the plan's claims name for this measure, or else for any."""
    on_it = [c for c in study.plan.claims if topic.measure and c.measure == topic.measure.name]
    by_pair = {frozenset([row["a"], row["b"]]): row for row in rows}
    pairs = dict.fromkeys(frozenset([claim.a, claim.b]) for claim in on_it or study.plan.claims)
    return [by_pair[pair] for pair in pairs if pair in by_pair]


def _interaction(study: Analysis, measure: StudyMeasure) -> tuple[Factor, Factor] | None:
    """The two settings whose interaction has the clearest verdict, if any has one."""
    named = {f"{a.name} × {b.name}": (a, b) for a, b in combinations(study.grid.factors, 2)}
    effects = study.effects.sort_values("p_both_holm", kind="stable")
    effects = effects[(effects["measure"] == measure.name) & (effects["family"] == "primary")]
    decided = effects["effect"][effects["verdict"] != "inconclusive"]
    return next((named[effect] for effect in decided if effect in named), None)


def _main_effects(study: Analysis, measure: StudyMeasure) -> Iterator[str]:
    """These pool several pairs, so one can have a verdict where no pair has."""
    effects = study.effects.query("family == 'primary' and verdict in ('positive', 'negative')")
    rows = {
        row["effect"]: row for row in effects.to_dict("records") if row["measure"] == measure.name
    }
    for factor in study.grid.factors:
        setting = factor.label
        if row := rows.get(f"trend in {factor.name}"):
            change = f"{difference(row)} {row['contrast']} of the {setting}"
        elif row := rows.get(factor.name):
            change = f"{difference(row)} with the {setting} ({row['contrast']})"
        else:
            continue
        yield f"Over the grid of conditions, {centre_of(measure)} changes by {change}."


def _simple_effects(rows: Sequence[dict], factor: Factor) -> list[dict]:
    """The pairs in which that setting makes the largest difference, and the smallest."""
    own = [row for row in rows if set(row["differs_in"].split()) <= set(factor.keys)]
    own.sort(key=lambda row: -abs(row["difference"]))
    return [own[0], own[-1]] if len(own) > 2 else own


def _reversal(study: Analysis, topic: Topic, rows: Sequence[dict]) -> Told | None:
    """Two pairs that make the same change, and have opposite verdicts."""
    named = {condition.name: condition for condition in study.conditions}
    changes: dict[tuple, dict] = {}
    found = []
    for row in _ahead_first(topic, rows):
        ahead, behind, keys = named[row["a"]], named[row["b"]], row["differs_in"].split()
        start, end = (_values(condition, keys) for condition in (behind, ahead))
        if start != end and (earlier := changes.get((end, start))):
            context = differences(named[earlier["a"]], behind)
            place = study.varying.index(keys[0]) if keys[0] in study.varying else 0
            found += [((len(context), place), earlier, row, context)] if context else []
        changes.setdefault((start, end), row)
    if not found:
        return None
    _, one, other, context = min(found, key=lambda each: each[0])
    first, second = (_clause(study, topic, [row]) for row in (one, other))
    text = f"The answer depends on the {setting_label(*context)}: {first}, but {second}."
    return Told(text, [one, other])


def _values(condition: Condition, keys: Sequence[str]) -> str:
    return repr([(key, condition.settings.get(key)) for key in keys])


def _ahead_first(topic: Topic, rows: Sequence[dict]) -> list[dict]:
    """The rows that have a direction, each turned to have the topic's usual verdict."""
    return [
        with_first(row, row["a"] if row["verdict"] == topic.words.usual else row["b"])
        for row in rows
        if row["verdict"] in DIRECTIONS
    ]


def _by_pairs(study: Analysis, topic: Topic, rows: Sequence[dict]) -> Told:
    """Differences first, then equivalences, and then what is open."""
    groups = _grouped(_ahead_first(topic, rows))
    if not study.plan.claims:
        groups.sort(key=lambda group: -max(abs(row["difference"]) for row in group))
    groups += [[row] for row in rows if row["verdict"] in ("equivalent", "incomparable")]
    shown = groups[:MAX_CLAUSES]
    found = [f"{_clause(study, topic, group)}." for group in shown]
    if more := sum(map(len, groups[MAX_CLAUSES:])):
        found.append(f"There is a verdict on {count(more, 'more pair')}.")
    found += _open(study, topic, [row for row in rows if row["verdict"] == "inconclusive"], rows)
    quoted = [row for group in shown for row in group if row["verdict"] in DIRECTIONS]
    return Told(" ".join(found), quoted)


def _grouped(rows: Sequence[dict]) -> list[list[dict]]:
    """Conditions that are ahead of the same others share a clause."""
    by_leader = defaultdict(list)
    by_followers: dict[tuple[frozenset[str], str], list[dict]] = defaultdict(list)
    for row in rows:
        by_leader[row["a"], row["measure"]].append(row)
    for (_, measure), own in by_leader.items():
        by_followers[frozenset(row["b"] for row in own), measure] += own
    return list(by_followers.values())


def _clause(study: Analysis, topic: Topic, rows: Sequence[dict]) -> str:
    """One verdict on one or more pairs, with the conditions' means."""
    first, second = ({row[side]: row[f"mean_{side}"] for row in rows} for side in "ab")
    a, b, verdict = listed(list(first)), listed(list(second)), rows[0]["verdict"]
    if verdict == "incomparable":
        return f"{a} and {b} each transfer better to some game, so neither is the more expressive"
    measure = study.measures[rows[0]["measure"]]
    numbers = sizes(measure, list(first.values()), list(second.values()))
    if measure.label not in topic.words.higher:
        numbers = f"{centre_of(measure)} {numbers}"
    if verdict == "equivalent":
        within = f", to within {rows[0]['margin']:g}" if topic.measure else ""
        return f"{claimed(topic.words, a, b, verdict)}{within} ({numbers})"
    return f"{a} {topic.words.of(verdict, is_plural=len(first) > 1)} than {b} ({numbers})"


def _open(
    study: Analysis, topic: Topic, undecided: Sequence[dict], rows: Sequence[dict]
) -> Iterator[str]:
    if not undecided:
        return
    unit = rows[0]["unit"]
    if len(undecided) > 2:
        are_claimed = {frozenset([row["a"], row["b"]]) for row in rows} <= study.plan.pairs
        pairs = count(len(rows), "claimed pair" if are_claimed else "pair")
        if len(undecided) == len(rows) and topic.measure:
            yield _span(study, topic.measure)
        some = "any" if len(undecided) == len(rows) else f"{len(undecided):,}"
        yield f"The {unit}s do not decide whether {some} of the {pairs} differ in {topic.label}."
        return
    first, *second = (f"{row['a']} and {row['b']}" for row in undecided)
    means = [
        f" ({sizes(topic.measure, [row['mean_a']], [row['mean_b']])})" if topic.measure else ""
        for row in undecided
    ]
    other = f", nor whether {second[0]} do{means[1]}" if second else ""
    yield f"The {unit}s do not decide whether {first} differ in {topic.label}{means[0]}{other}."


def _untested(study: Analysis, topic: Topic) -> str:
    span = _span(study, topic.measure) if topic.measure else ""
    notes = list(dict.fromkeys(row["note"] for row in topic.rows if row["note"]))
    why = f": {notes[0]}" if len(notes) == 1 else ""
    return f"{span} There is no verdict on {topic.label}{why}.".strip()


def _span(study: Analysis, measure: StudyMeasure) -> str:
    """The lowest and the highest mean, if any condition has one."""
    own = [c.name for c in study.conditions if c.kind != "reference"]
    centre = "median" if measure.is_censored else "mean"
    table = study.summary[study.summary["measure"] == measure.name].sort_values(centre)
    rows = (table[table["condition"].isin(own)] if own else table).to_dict("records")
    if not rows:
        return ""
    low, high = (
        f"{value} for {row['condition']} ({count(row['n'], row['unit'])})"
        for row, value in zip(
            (rows[0], rows[-1]), values(measure, [rows[0][centre], rows[-1][centre]]), strict=True
        )
    )
    span = f"runs from {low} to {high}" if len(rows) > 1 else f"is {low}"
    return f"{capitalised(centre_of(measure))} {span}."


def _in_each(quoted: Sequence[dict], topic: Topic) -> str | None:
    """The direction that the topic has in every one of several pairs, if it has one."""
    by_pair = {frozenset([row["a"], row["b"]]): row for row in topic.rows}
    verdicts = {
        with_first(own, row["a"])["verdict"] if (own := by_pair.get(pair)) else None
        for row in quoted
        for pair in [frozenset([row["a"], row["b"]])]
    }
    verdict = verdicts.pop() if len(verdicts) == 1 and len(quoted) > 1 else None
    return verdict if verdict in DIRECTIONS else None


def _also(quoted: Sequence[dict], topics: Sequence[Topic], verdict: str) -> str:
    leaders = list(dict.fromkeys(row["a"] for row in quoted))
    first, *others = (topic.words.of(verdict, is_plural=len(leaders) > 1) for topic in topics)
    verb, _, rest = first.partition(" ")
    if verb in ("is", "are") and all(other.startswith(f"{verb} ") for other in others):
        said = f"{verb} also {listed([rest, *(other.partition(' ')[2] for other in others)])}"
    else:
        said = f"also {listed([first, *others])}"
    return f"In those comparisons, {listed(leaders)} {said}."
