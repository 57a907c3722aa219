"""Which version of a user's own code made each part of a stored run.

A `use` is a group such as "game", or "transfer/KEY/game", "transfer/KEY/listener" or
"measure/NAME". Format 3 records the code of each. Earlier formats have digests among `versions`.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gamebias.config import ALL_GROUPS
from gamebias.fingerprint import digest
from gamebias.measures import BUILTIN
from gamebias.store import checkpoint
from gamebias.store.damage import DamagedError
from gamebias.store.folder import Folder
from gamebias.store.record import Code, Record

PACKAGES = ("gamebias", "torch", "numpy", "scipy", "pandas", "rapidfuzz", "hydra-core")


@dataclass(frozen=True)
class EarlierCode:
    """The digests of formats 1 and 2: of a part's code as it was loaded, and of its whole files."""

    name: str
    stages: list[dict[str, str]]  # the `versions` of each launch that worked on the run
    files: list[str]  # the modules that are known to be this part's

    @property
    def version(self) -> str:
        return digest(repr(sorted((k, sorted(v)) for k, v in self.digests(self.files).items())))

    @property
    def same_as(self) -> list[str]:
        return []

    def digests(self, files: Collection[str]) -> dict[str, set[str]]:
        """All that each of these files has had, and the loaded code under each Python."""
        found: dict[str, set[str]] = {}
        for stage in self.stages:
            for key in stage.keys() & {self.name, *files}:
                title = (
                    loaded_title(self.name, stage.get("python", "")) if key == self.name else key
                )
                found.setdefault(title, set()).add(stage[key])
        return found

    def agrees_with(self, other: "EarlierCode") -> bool:
        """Whether the two have digests in common, and differ in none."""
        ours, theirs = (code.digests({*self.files, *other.files}) for code in (self, other))
        shared = ours.keys() & theirs.keys()
        return bool(shared) and all(len(ours[key] | theirs[key]) == 1 for key in shared)


StoredCode = Code | EarlierCode


def loaded_title(name: str, python: str) -> str:
    return f"{name} under Python {minor(python)}"


def minor(python: str) -> str:
    return ".".join(python.split(".")[:2])


def measure_title(name: str) -> str:
    return f"the measure {name}"


def stored_code(run: Folder, record: Record | None) -> dict[str, StoredCode]:
    """By use, for the uses that have left a result or a checkpoint."""
    if record is None or not record.started:
        return {}
    found: dict[str, StoredCode] = {**earlier_code(run, record), **record.code}
    return {use: code for use, code in found.items() if _has_work(run, record, use)}


def labels(code: StoredCode) -> set[str]:
    return {code.version, *code.same_as}


def are_same(a: StoredCode, b: StoredCode) -> bool:
    if a.name != b.name:
        return False
    are_earlier = isinstance(a, EarlierCode) and isinstance(b, EarlierCode)
    return not labels(a).isdisjoint(labels(b)) or (are_earlier and a.agrees_with(b))  # type: ignore[union-attr, arg-type]


def _has_work(run: Folder, record: Record, use: str) -> bool:
    kind, _, rest = use.partition("/")
    if kind == "transfer":
        key = rest.partition("/")[0]
        if key in record.transfers and record.transfers[key].score:
            return True
        with suppress(DamagedError):
            return (run.path / f"transfer/{key}.csv").exists() or run.checkpoint(key) is not None
        return False
    if kind == "measure" and record.training and rest not in record.training.measures:
        return (run.path / checkpoint.FURTHER).exists()
    return bool(record.training) or run.has_results or (run.path / checkpoint.OWN).exists()


def earlier_code(run: Folder, record: Record) -> dict[str, EarlierCode]:
    """By use, as far as launches of formats 1 and 2 have left digests."""
    stages = [*(dict(stage.get("versions", {})) for stage in record.earlier), record.versions]
    if not any(stage.keys() - {"python", *PACKAGES} for stage in stages):
        return {}
    if _last_launch_began_afresh(run):
        stages = stages[-1:]
    names, modules = _names(run, record, stages)
    found = {}
    for use, name in names.items():
        files = [f for stage in stages for f in _listed_after(name, stage, set(names.values()))]
        code = EarlierCode(name, stages, sorted({*files, *modules.get(use, ())}))
        if code.digests(code.files):
            found[use] = code
    return found


def _names(
    run: Folder, record: Record, stages: list[dict[str, str]]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """By use: the title of each part and measure, and the modules that a part's targets name."""
    parts: dict[str, Mapping[str, Any]] = {}
    with suppress(DamagedError):
        parts |= {g: part for g, part in run.config().items() if g in ALL_GROUPS and part}
    for key, transfer in record.transfers.items():
        parts[f"transfer/{key}/game"] = transfer.settings["game"]
        listener = str(transfer.settings["listener"]).replace(":", ".")
        parts[f"transfer/{key}/listener"] = {"_target_": listener}
    names = {use: str(part.get("_target_")) for use, part in parts.items() if use != "logger"}
    modules = {
        use: [
            str(each["_target_"]).rpartition(".")[0]
            for each in (part, *part.values())
            if isinstance(each, Mapping) and "_target_" in each
        ]
        for use, part in parts.items()
    }
    prefix = measure_title("")
    for title in (key for stage in stages for key in stage if key.startswith(prefix)):
        if (name := title.removeprefix(prefix)) not in BUILTIN:
            names[f"measure/{name}"] = title
    return names, modules


def _listed_after(name: str, stage: Mapping[str, str], titles: Collection[str]) -> list[str]:
    """Format 2 lists a part's files after its title, but for those that are listed already."""
    keys, files = list(stage), []
    for key in keys[keys.index(name) + 1 :] if name in stage else ():
        if key in titles:
            break
        files.append(key)
    return files


def _last_launch_began_afresh(run: Folder) -> bool:
    """Whether the launches before it failed and left nothing, as when a bug was then mended."""
    with suppress(OSError):
        log = (run.path / "run.log").read_text("utf-8", errors="replace")
        before, failed, last = log.rpartition(" failed: ")
        events = re.findall(
            r"^\S+ (training from epoch \d+|interrupted|done)\b", last, re.MULTILINE
        )
        is_one_launch = events[:1] == ["training from epoch 0"] and len(events) <= 2
        is_one_launch &= not any(event.startswith("training") for event in events[1:])
        return bool(failed) and is_one_launch and " done\n" not in before
    return False
