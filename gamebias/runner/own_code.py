"""A user's own code: record its version with each run, and refuse to let an edit join old runs."""

import ast
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from gamebias.config import RunConfig
from gamebias.defaults import default_options, differing, reference_values, target_of
from gamebias.errors import GamebiasError
from gamebias.fingerprint import Fingerprint, digest, file_of, values_in
from gamebias.measures import Measure
from gamebias.part import Part, option_title
from gamebias.runner.own_sentences import own_sentences
from gamebias.store import Run
from gamebias.store.identity import NEW_STUDY
from gamebias.store.older_formats.code_digests import format_2_digests
from gamebias.store.older_formats.code_versions import EarlierCode, loaded_title
from gamebias.store.record import Code
from gamebias.store.versions import StoredCode, labels, stored_code

PYTHON = ".".join(platform.python_version_tuple()[:2])
NAMED = 3  # of the things that have changed, in a refusal


class Loaded:
    """One part's or measure's own code, as it is now."""

    def __init__(self, owner: Part | Measure) -> None:
        if isinstance(owner, Part):
            self.name, own, unusual = owner.target, owner.own_factories, owner.unusual_options
            titled = {option_title(key): value for key, value in unusual.items()}
            in_id = {option_title(key) for key in owner.digested}
        else:
            self.name, own, unusual = f"the measure {owner.name}", [owner.function], {}
            titled, in_id = {}, set()
        self.title = self.name
        if isinstance(owner, Part) and owner.is_builtin:  # the own code is named in its options
            self.title = " or ".join(dict.fromkeys(map(target_of, own)))
        roots = {f"{self.name} ({i})" if i else self.name: each for i, each in enumerate(own)}
        self.fingerprint = Fingerprint(roots | titled)
        self._unset = self._unset_defaults(owner.options if isinstance(owner, Part) else ())
        self.entries = self.fingerprint.entries | {
            f"a default of {target}": 2 * digest(repr(sorted(changed.items())))
            for target, changed in self._unset.items()
        }
        apart_from_id = Fingerprint(roots | {k: v for k, v in titled.items() if k not in in_id})
        changed_defaults = {target: changed for target, changed in self._unset.items() if changed}
        self.version = digest(repr([apart_from_id.entries, changed_defaults]))
        self._format_2 = format_2_digests(own, unusual)

    def _unset_defaults(self, options: Iterable[str]) -> dict[str, dict[str, Any]]:
        """For each built-in part that this code uses, the changed defaults that it does not set.

        Datasets and splits are left out, since the items that they give are checked directly.
        """
        found = {}
        for target in sorted(self.fingerprint.built_in):
            if not target.startswith("gamebias.datasets."):
                changed = differing(default_options(target), reference_values(target))
                found[target] = {
                    k: v for k, v in changed.items() if k not in options and v != "???"
                }
        return found

    @cached_property
    def source(self) -> str | None:
        """A digest of its whole files, without comments and docstrings."""
        try:
            paths = [Path(file_of(module) or "") for module in sorted(self.fingerprint.modules)]
            return digest("\n".join(_without_prose(path.read_bytes()) for path in paths))
        except (OSError, SyntaxError, ValueError):  # a notebook has no file
            return None

    def changes_since(self, stored: StoredCode) -> list[str]:
        """The names of what has changed, or may have changed, since the stored version."""
        if isinstance(stored, EarlierCode):
            return self._changes_since_format_2(stored)
        shared = [name for name in self.entries if name in stored.loaded]
        if stored.python == PYTHON:
            return [name for name in shared if self.entries[name] != stored.loaded[name]]
        if self.source is None or self.source != stored.source:
            return [f"Python, which was {stored.python}, and perhaps the code"]
        return [n for n in shared if values_in(self.entries[n]) != values_in(stored.loaded[n])]

    def _changes_since_format_2(self, stored: EarlierCode) -> list[str]:
        now, title = self._format_2, loaded_title(self.name, PYTHON)
        then = stored.digests(now.files)
        changed = [f"a default of {target}" for target, unset in self._unset.items() if unset]
        if then.get(title, {now.loaded}) != {now.loaded}:
            return [*changed, self.name]
        if title in then and now.is_complete:  # any edit to its files has left it as it was
            return changed
        if title not in then and not then.keys() & now.files.keys():
            return ["Python, and perhaps the code"]
        edited = [module for module, was in now.files.items() if then.get(module, {was}) != {was}]
        return [*changed, *(f"the file of {module}" for module in edited)]


class OwnCode:
    """The own code of some configs, beside that of the runs that their study has."""

    def __init__(self, configs: Iterable[RunConfig]) -> None:
        owners = dict.fromkeys(owner for config in configs for owner in _uses(config).values())
        self.loaded = {owner: Loaded(owner) for owner in owners}
        self._studies: dict[Path, dict[Run, dict[str, StoredCode]]] = {}

    def check(self, config: RunConfig, run: Run) -> dict[str, Code]:
        """What to record, by use. Refuses code that is not that of the runs that it would join."""
        if not (uses := _uses(config)):
            return {}
        own, study = stored_code(run, run.sound_record()), self._study(run.path.parents[1])
        found = {}
        for use, owner in uses.items():
            now = self.loaded[owner]
            # A transfer or a measure is compared across conditions, so it has one version a study.
            peers = {
                other: codes[use]
                for other, codes in study.items()
                if use in codes and ("/" in use or other.path.parent == run.path.parent)
            }
            joined = {run: own[use]} if use in own else peers
            same = [code for code in joined.values() if not now.changes_since(code)]
            if joined and not same:
                other, code = next(iter(joined.items()))
                raise GamebiasError(_refusal(use, now, code, other))
            if not joined and run.sound_record() is None and run.has_results:
                raise GamebiasError(
                    f"{run.path} has lost its run.json, so its results may be of another version "
                    f"of {now.name}. Delete that folder, and launch again."
                )
            version = same[0].version if same else now.version
            known = {now.version}.union(
                *(
                    labels(code)
                    for code in (*same, *(c for codes in study.values() for c in codes.values()))
                    if code.name == now.name and not now.changes_since(code)
                )
            )
            same_as = sorted(known - {version})
            said = own_sentences(owner, use, config) if isinstance(owner, Part) else []
            found[use] = Code(now.name, version, same_as, PYTHON, now.entries, now.source, said)
        return found

    def _study(self, folder: Path) -> dict[Run, dict[str, StoredCode]]:
        if folder not in self._studies:
            runs = map(Run, sorted(folder.glob("*/seed-*")))
            self._studies[folder] = {run: stored_code(run, run.sound_record()) for run in runs}
        return self._studies[folder]


@contextmanager
def running(configs: Iterable[RunConfig]) -> Iterator[OwnCode]:
    """Run own code only within this, so that a cache that it fills is not taken for an edit."""
    code = OwnCode(configs)
    try:
        yield code
    finally:
        for loaded in code.loaded.values():
            loaded.fingerprint.forgive_running()


def _uses(config: RunConfig) -> dict[str, Part | Measure]:
    parts = dict(config.parts)
    for key, label in config.transfer_keys().items():
        parts[f"transfer/{key}/game"] = config.targets[label]
        parts[f"transfer/{key}/listener"] = config.fresh_listener
    measures = {f"measure/{m.name}": m for m in config.further_measures if not m.is_builtin}
    return {**{use: part for use, part in parts.items() if part.own_factories}, **measures}


def _refusal(use: str, now: Loaded, stored: StoredCode, run: Run) -> str:
    ways = {
        "measure": "rename the measure, which is then taken from the stored languages",
        "transfer": "rename the class, so that only this transfer is run again",
    }
    way = ways.get(use.partition("/")[0], f"delete {run.path.parent}")
    changed = now.changes_since(stored)
    where = "" if changed == [now.name] else f", in {_named(changed)}"
    return (
        f"The code of {now.title} has changed since {run.path} was run{where}. "
        f"Undo the edit, {NEW_STUDY}, or {way}."
    )


def _named(changed: list[str]) -> str:
    more = f" and {len(changed) - NAMED} more" if len(changed) > NAMED else ""
    return ", ".join(changed[:NAMED]) + more


def _without_prose(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_prose(statement)]
    return ast.unparse(tree)


def _is_prose(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)
