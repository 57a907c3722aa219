"""What could mislead a reader of a whole study: missing runs, edited data, mixed versions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import pandas as pd

from gamebias.analysis import failures
from gamebias.analysis.collect import MACHINERY, Problem
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.config import Target
from gamebias.metrics.vector_messages import NOT_SYMBOLS
from gamebias.report.channel_words import lacking_channel_scores
from gamebias.report.flags import Flag, flags_of, sentences
from gamebias.report.planning import plan_cautions
from gamebias.store import Training
from gamebias.words import count, listed


def problems(study: Analysis) -> list[Problem]:
    found, damaged = [], []
    for condition in study.requested:
        for result in condition.results:
            name = f"{result.run} ({condition.name})"
            damaged += [Problem(name, "damaged", sentence) for sentence in result.damage]
            if failures.has_diverged(result):
                found.append(Problem(name, "failed", f"{result.record.error} It ranks last."))
            elif missing := _missing(result):
                status = "unfinished" if result.status in ("done", "damaged") else result.status
                found.append(
                    Problem(name, status, f"{result.record.error or ''} {missing}".strip())
                )
            elif result.record.status == "failed":
                found.append(Problem(name, "failed", result.record.error or ""))
            if result.is_trained and result.record.training and condition.kind != "reference":
                if result.has_collapsed:
                    detail = "Every meaning has the same message, so its topsim counts as 0."
                    found.append(Problem(name, "collapsed", detail))
                elif undefined := _undefined(result.record.training):
                    detail = " ".join(f"{k}: {why.rstrip('.')}." for k, why in undefined.items())
                    found.append(Problem(name, "undefined", detail))
    return found + damaged + study.skipped


def _undefined(training: Training) -> dict[str, str]:
    """That vectors have no measure of symbols is nobody's fault, and is said elsewhere."""
    return {name: why for name, why in training.undefined.items() if why != NOT_SYMBOLS}


def problem_table(study: Analysis) -> pd.DataFrame:
    return pd.DataFrame(problems(study), columns=list(Problem._fields))


def unfinished(study: Analysis) -> str | None:
    """What to say first, if results that were asked for are missing."""
    results = [result for condition in study.requested for result in condition.results]
    unread = len({problem.run for problem in study.skipped if problem.problem == "damaged"})
    lacking = (r for r in results if _missing(r) or r.damage)
    tally = Counter(result.status.replace("done", "incomplete") for result in lacking)
    tally += Counter(damaged=unread)
    if not tally:
        return None
    return (
        f"This study is unfinished: results are missing from {tally.total():,} of "
        f"{count(len(results) + unread, 'run')} "
        f"({listed([f'{n} {status}' for status, n in tally.items()])}). "
        "Each n counts only what has finished."
    ) + " The same launch restores what is damaged." * ("damaged" in tally)


def cautions(study: Analysis, said: Collection[Flag] = ()) -> list[str]:
    """All of them, but for the flags that have been `said` beside verdicts."""
    flags = (flag for c in study.conditions for flag in flags_of(study)[c] if flag not in said)
    found = [unfinished(study), *plan_cautions(study), *below_the_floor(study)]
    found += [*all_diverged(study), *_editions(study), *sentences(flags)]
    found += lacking_channel_scores(study)
    return [caution for caution in (*found, *_runs(study), *_pooling(study)) if caution]


def below_the_floor(study: Analysis) -> Iterator[str]:
    tests = study.comparisons.query("family == 'primary' and test != 'none'")
    if not (few := tests.dropna(subset="fewest_seeds")).empty:
        unit = few["unit"].iloc[0]
        which = "any verdict" if len(few) == len(tests) else f"a verdict in {len(few):,} of them"
        yield (
            f"This study has {count(len(tests), 'primary test')}, and too few {unit}s for {which}. "
            f"That takes at least {few['fewest_seeds'].max():,} {unit}s a condition."
        )


def all_diverged(study: Analysis) -> Iterator[str]:
    lost = [c.name for c in study.requested if not c.finished and failures.ended(c)]
    if lost:
        yield f"Every run of {listed(lost)} diverged, so there are no numbers to compare."


def _missing(result: Result) -> str:
    """What has not been done yet, as opposed to what was done and then damaged."""
    if failures.has_diverged(result):
        return ""
    if result.record.training is None:
        return "It has not finished training, and is left out."
    if result.longer:
        return f"It is reported at {result.epochs:,} epochs, of the {result.longer:,} now asked."
    targets = [Target(t.target, t.at) for t in result.record.transfers.values() if t.score is None]
    return f"It lacks the transfer to {listed(targets)}." if targets else ""


def _editions(study: Analysis) -> Iterator[str]:
    readers = defaultdict(list)
    for condition in study.requested:
        if condition.edition:
            readers[condition.edition.file, condition.edition.is_renamed].append(condition.name)
    for (file, is_renamed), names in readers.items():
        how = ", though only in its names or layout" if is_renamed else ""
        yield (
            f"The data file {file} changed between launches{how}. The runs on each version are "
            f"kept apart: {listed(names)}."
        )


def _runs(study: Analysis) -> Iterator[str]:
    if single := [c.name for c in study.conditions if len(failures.ended(c)) == 1]:
        yield f"With a single seed, no test is possible for {listed(single)}."
    if unsplit := [c.name for c in study.conditions if not c.has_test_split]:
        yield (
            f"With split=none nothing is held out, so the held-out scores of {listed(unsplit)} are "
            "empty and their expressivity cannot be judged. Their training scores and ease of "
            "teaching are of the items that were learned."
        )
    own = [result for condition in study.conditions for result in condition.finished]
    if stopped := sum(bool(result.stopped) for result in own):
        yield (
            f"A rule ended the training or a transfer in {stopped:,} of {count(len(own), 'run')}. "
            "Such a stage counts with its last evaluation, and its curve is drawn level after it."
        )
    if copies := sum(problem.problem == "duplicate" for problem in study.skipped):
        yield f"{count(copies, 'duplicate run')} counted once."
    if copies := sum(problem.problem == "conflict" for problem in study.skipped):
        yield (
            f"{count(copies, 'run')} came twice with different numbers. Of each, the copy that has "
            "finished more is used, or else the first."
        )
    notes = (note for c in study.conditions for r in c.results for note in r.record.notes)
    yield from dict.fromkeys(notes)


def _pooling(study: Analysis) -> Iterator[str]:
    mixed = [
        f"{key}{'' if key in MACHINERY else ' version'} ({listed(values)})"
        for key, values in study.versions.items()
        if len(values) > 1
    ]
    if mixed:
        yield f"These runs differ in {listed(mixed, len(mixed))}, yet are used together."
    own = [r for c in study.conditions if c.kind != "reference" for r in c.results]
    if len({result.config.get("headline") for result in own}) > 1:
        yield "These runs ask for different headlines. The verdicts use topsim (Pearson)."
    uneven = [
        c.name
        for c in study.conditions
        if len({result.config.get("train", {}).get("eval_every") for result in c.finished}) > 1
    ]
    if uneven:
        yield f"The runs of {listed(uneven)} were evaluated at different epochs (train.eval_every)."
    for measure in study.measures.values():
        if measure.is_transfer and measure.name != f"transfer_{measure.target}":
            yield (
                f"The transfer to {measure.target} was run with other settings too, which are "
                f"kept apart as {measure.name}. A pair's verdict uses the latest that both have."
            )
