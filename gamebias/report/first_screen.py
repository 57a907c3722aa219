"""The top of the page: what was studied, what was found, and what could overturn it."""

from collections import Counter, defaultdict
from typing import NamedTuple

from gamebias.analysis.failures import size
from gamebias.analysis.results import Analysis
from gamebias.report import flags
from gamebias.report.answers import Answer, Finding, main_answers, overview
from gamebias.report.cautions import all_diverged, below_the_floor
from gamebias.report.claims import dependence, depends_on
from gamebias.report.planning import plan_cautions
from gamebias.words import count, listed

MAX_SENTENCES = 4  # on one topic
IN_PLAIN_WORDS = {
    flags.LEAK: "Test items were taught, so held-out scores are too high",
    flags.NEVER_ACTED: "Training ended before the protocol first acted",
    flags.CUT: "Training ended inside a generation",
    flags.EMPTY: "Some new senders had nothing to imitate",
    flags.FAILED: "Some runs failed, and they count in the verdicts",
    flags.IDLE: "Some listeners are not clearly better than if they ignored the message",
    flags.CHANGING: "Some numbers were still changing when training ended",
    flags.FALLEN: "Some numbers had fallen from their peak, so a shorter run may differ",
    flags.SHORT: "Training was far shorter than in Guo et al. (2020)",
}


class Topic(NamedTuple):
    name: str
    meaning: str
    sentences: list[str]


def lead(study: Analysis) -> str:
    sizes = Counter(count(size(c), c.unit) for c in study.conditions)
    conditions = count(len(study.conditions), "condition")
    seeds = f"{' or '.join(sizes)}{' each' * (len(study.conditions) > 1)}"
    return (
        "A sender sees an item and sends a message, and a listener uses it to play a game. Their "
        f"language is the table from items to messages. This study has {conditions}, with {seeds}."
    )


def topics(study: Analysis) -> list[Topic]:
    answers = main_answers(study)
    if not answers:
        return [Topic("Result", "", overview(study))]
    by_measure = defaultdict(list)
    for answer in answers:
        for name, finding in answer.by_measure.items():
            by_measure[name].append(finding)
    found = []
    for name, findings in by_measure.items():
        if name == study.headline:
            meaning = f"how far similar items get similar messages ({study.measures[name].label})"
            found.append(Topic("Compositionality", meaning, _decided(findings)))
        else:
            label = study.measures[name].label
            found.append(Topic(label[0].upper() + label[1:], "", _decided(findings)))
    if orders := [answer.expressivity for answer in answers if answer.has_order]:
        meaning = "how well a fresh listener can use the language, in each of the test games"
        found.append(Topic("Expressivity", meaning, _decided(orders)))
    claims = study.claim_results
    if stated := [
        f"{r.claim[:-1]}: {r.result}." for r in claims.itertuples() if r.source == "plan"
    ]:
        found.insert(0, Topic("Claims", "as the study's plan states them", stated))
    return found


def overturning(study: Analysis) -> list[str]:
    """Each kind of caution once, with the conditions that it is about."""
    answers, subjects = main_answers(study), defaultdict(list)
    for condition, raised in flags.flags_of(study).items():
        for kind in {flag.kind for flag in raised}:
            subjects[kind].append(condition.name)
    found = [*plan_cautions(study), *below_the_floor(study), *all_diverged(study)]
    if reversed_in := [f"{a.a} against {a.b}" for a in answers if a.reversals]:
        found.append(f"The answer depends on the length of training: {listed(reversed_in, 2)}.")
    if dependence(study):
        found.append(f"The results on the claims of Guo et al. change with {depends_on(study)}.")
    if confounded := [f"{a.a} against {a.b}" for a in answers if _is_misleading(a)]:
        found.append(f"More than one setting differs in {listed(confounded, 2)}.")
    for kind, words in IN_PLAIN_WORDS.items():
        if names := subjects.get(kind):
            is_all = len(names) == len(study.conditions) > 1
            found.append(f"{words} ({'all conditions' if is_all else listed(names, 2)}).")
    return found


def _is_misleading(answer: Answer) -> bool:
    return answer.is_confounded and any(finding.is_comparable for finding in answer.findings)


def _decided(findings: list[Finding]) -> list[str]:
    decided = [finding.verdict for finding in findings if finding.is_decided]
    if len(findings) == 1:
        return [findings[0].verdict]
    shown = decided[:MAX_SENTENCES]
    if more := len(decided) - len(shown):
        shown.append(f"{count(more, 'more pair')} with a verdict are below.")
    unlike = sum(not finding.is_comparable for finding in findings)
    if undecided := len(findings) - len(decided) - unlike:
        shown.append(f"The seeds do not decide {undecided:,} of the {len(findings):,} pairs.")
    if unlike:
        shown.append(f"{count(unlike, 'pair')} cannot be compared on it.")
    return shown
