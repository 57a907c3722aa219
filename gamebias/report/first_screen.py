"""The top of the page: what was asked, of which conditions, and what could overturn the answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from gamebias.analysis.conditions import Condition, shown
from gamebias.analysis.failures import size
from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.subject import subject
from gamebias.report.answers import main_answers
from gamebias.report.cautions import gravest
from gamebias.report.flags import Flag, Kind, flags_of
from gamebias.report.glossary import OF_GAMES
from gamebias.report.methods import parts
from gamebias.report.wording import capitalised
from gamebias.words import count, listed

MAX_NAMED = 3
_ADDRESS = r"https?://(?:[^\s()<>]|\([^\s()<>]*\))+"
_LINK = re.compile(rf"\[([^\[\]]+)\]\(({_ADDRESS})\)|({_ADDRESS}(?<![.,;:]))")


def title(study: Analysis) -> str:
    """The name under which the runs were launched."""
    names = (str(r.config.get("study", "")) for c in study.conditions for r in c.finished)
    return listed(list(dict.fromkeys(names)))


def extent(study: Analysis) -> str:
    sizes = Counter(count(size(c), c.unit) for c in study.conditions)
    each = " each" if len(study.conditions) > 1 else ""
    return f"{count(len(study.conditions), 'condition')}, {' or '.join(sizes)}{each}"


def question(study: Analysis) -> str:
    if study.description.question:
        return study.description.question
    own = [c for c in study.conditions if c.kind != "reference"] or study.conditions
    if len(own) == 1:
        return f"What is the language of {own[0].name} like?"
    keys = [key for pair in study.pairs if not pair.has_reference for key in pair.differs_in]
    settings = list(dict.fromkeys(f"the {setting_label(key)}" for key in keys))
    if not settings or "language" in keys:
        return "How do these languages differ?"
    return f"What {'does' if len(settings) == 1 else 'do'} {listed(settings, MAX_NAMED)} change?"


def source(study: Analysis) -> Iterator[tuple[str, str | None]]:
    """The source in pieces, each with the address that it links to, if any."""
    text, start = study.description.source, 0
    for link in _LINK.finditer(text):
        yield text[start : link.start()], None
        yield link[1] or link[3], link[2] or link[3]
        start = link.end()
    if text:
        yield text[start:], None


def conditions(study: Analysis) -> dict[str, str]:
    """What each condition is: in the experiment's words, or else by its settings."""
    return {c.name: _about(study, c) or _by_settings(study, c) for c in study.conditions}


def overturning(study: Analysis) -> list[str]:
    """Each kind of caution that bears on the answer, once, with what it is about."""
    answers = [a for a in main_answers(study) if any(f.is_comparable for f in a.findings)]
    measures = {None, *(measure.name for measure in subject(study).measures)}
    claimed = study.plan.pairs
    if subject(study).kind == "conditions":  # the answer is then about the claims' pairs
        answers = [a for a in answers if frozenset([a.a, a.b]) in claimed] or answers
    raised = [flag for answer in answers for flag in answer.flags]
    if not answers:
        raised = [flag for flags in flags_of(study).values() for flag in flags]
    kinds: dict[Kind, list[Flag]] = defaultdict(list)
    for flag in raised:
        if flag.measure in measures and flag.kind != Kind.SELECTED:  # `gravest` has it in full
            kinds[flag.kind].append(flag)
    found = [
        f"{capitalised(kind.value)} ({_where(study, kinds[kind], len(answers))})."
        for kind in Kind
        if kind in kinds
    ]
    return [*gravest(study), *found]


def _about(study: Analysis, condition: Condition) -> str | None:
    """A further sweep adds to a given name, and the sentence on that name still holds."""
    about, given = study.description.about, condition.results[0].config.get("condition")
    return about.get(condition.name) or about.get(str(given))


def _by_settings(study: Analysis, condition: Condition) -> str:
    if condition.kind == "reference":
        rule = parts.of_group(condition.results[0], "language")
        return " ".join(["It is made by a fixed rule, and gives the scale.", *rule])
    if condition.kind == "imported":
        return "Read from a file, and not trained here."
    own = [
        f"{setting_label(key)}: {shown(key, condition.settings[key])}"
        for key in study.varying
        if key in condition.settings and (key != "game" or condition.settings[key] not in OF_GAMES)
    ]
    is_told = "game" in study.varying or not own
    game = OF_GAMES.get(condition.settings["game"], "") if is_told else ""
    settings = f"{capitalised('; '.join(own))}." if own else ""
    return f"{game} {settings}".strip() or f"The game is {condition.settings['game']}."


def _where(study: Analysis, flags: list[Flag], pairs: int) -> str:
    """The conditions or pairs that raise one kind of caution, measure by measure."""
    names: dict[str | None, dict[str, None]] = defaultdict(dict)
    for flag in flags:
        names[flag.measure][flag.about] = None
    everyone = {c.name for c in study.conditions if c.kind != "reference"}
    measures = defaultdict(list)
    for measure, own in names.items():
        who = listed(list(own), MAX_NAMED - 1)
        if len(own) > 1 and own.keys() == everyone:
            who = "all conditions"
        elif own.keys().isdisjoint(everyone) and len(own) > 2:
            who = f"{len(own):,} of {count(pairs, 'pair')}"
        measures[who].append(study.measures[measure].label if measure else None)
    return "; ".join(
        who if None in labels else f"{listed(labels, MAX_NAMED)}: {who}"
        for who, labels in measures.items()
    )
