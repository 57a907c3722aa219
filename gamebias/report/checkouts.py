"""On which commit and kind of CPU the printed commands give the bytes of a study's runs."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result, is_outside
from gamebias.config import stored_overrides
from gamebias.report.methods.holders import whole_list
from gamebias.report.stored_settings import checked
from gamebias.store import Record
from gamebias.words import count


def same_numbers(study: Analysis) -> str:
    """Where the commands give the numbers of this report, in sentences."""
    conditions = study.unselected.conditions
    names = {result: condition.name for condition in conditions for result in condition.finished}
    sentences = [
        "In an empty folder, these commands repeat the experiment. A run gives the same bytes only "
        f"on the commit that made it, with the same versions, and on {_cpus(list(names))}. "
        "Elsewhere the rounding differs, and it may end as another seed's run would."
    ]
    by_commit = defaultdict(list)
    for result in names:
        by_commit[_commit_to_repeat(result.record)].append(result)
    unrepeatable = by_commit.pop(None, [])
    for commit, results in sorted(by_commit.items(), key=lambda item: -len(item[1])):
        runs = "all runs" if len(results) == len(names) else _runs_named(results, names)
        later = sorted({word for result in results for word in _later_words(result)})
        leave_out = f", and launch without {shlex.join(later)}" if later else ""
        sentences.append(f"For {runs}, install a clone after git checkout {commit}{leave_out}.")
    if unrepeatable:
        sentences.append(
            f"No checkout repeats {count(len(unrepeatable), 'run')}, made on a GPU, without a "
            "recorded commit, with uncommitted edits, or in part with other code or another CPU."
        )
    if by_commit and any(result.config.get("compile") for result in names):
        sentences.append("A run that was compiled needs a C++ compiler again.")
    if by_commit and any(result.config.get("stack") not in (None, 1) for result in names):
        sentences.append("A run that trained in a stack may need the same seeds beside it.")
    return " ".join(sentences)


def _cpus(results: Sequence[Result]) -> str:
    kinds = sorted({result.record.cpu or "" for result in results})
    if kinds == [""]:
        return "the same kind of CPU, which these runs did not record"
    return f"the same kind of CPU ({whole_list([kind or 'not recorded' for kind in kinds])})"


def _commit_to_repeat(record: Record) -> str | None:
    commit = record.commit or ""
    made = {"commit": commit, "cpu": record.cpu, "device": "cpu"}
    stages = (vars(record), *record.earlier)
    is_alike = all(stage.get(key) == value for stage in stages for key, value in made.items())
    return commit[:12] if is_alike and re.fullmatch(r"[0-9a-f]{7,64}", commit) else None


def _later_words(result: Result) -> list[str]:
    """The overrides that only undo a later default. The run's own commit may refuse them."""
    if (stored := checked(result)) is None:
        return []
    then = {word.partition("=")[0] for word in result.record.overrides}
    words = ["compile=false"] if result.record.format_version == 1 else []
    for word in stored_overrides(stored.config):
        key = word.partition("=")[0]
        group, _, option = key.partition(".")
        if option and key not in then and not is_outside(stored.config.get(group)):
            words.append(word)
    return words


def _runs_named(results: Sequence[Result], names: dict[Result, str]) -> str:
    seeds = defaultdict(set)
    for result in results:
        seeds[names[result]].add(result.record.seed)
    holders = defaultdict(list)
    for name, own in seeds.items():
        holders[_seeds_named(sorted(own))].append(name)
    return "; ".join(f"{words} of {whole_list(some)}" for words, some in holders.items())


def _seeds_named(seeds: Sequence[int]) -> str:
    spans = []
    for _, pairs in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]):
        row = [str(seed) for _, seed in pairs]
        spans += [f"{row[0]} to {row[-1]}"] if len(row) > 2 else row
    return f"{'seed' if len(seeds) == 1 else 'seeds'} {whole_list(spans)}"
