"""Which version of a user's own code made a run of format 1 or 2.

Those formats kept the digests of that code in run.json's `versions`, among those of the packages.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamebias.config import ALL_GROUPS
from gamebias.fingerprint import digest
from gamebias.measures import BUILTIN

PACKAGES = ("gamebias", "torch", "numpy", "scipy", "pandas", "rapidfuzz", "hydra-core")
MEASURE_PREFIX = "the measure "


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
        """Every digest that each of these files has had, and the loaded code's for each Python."""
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


def loaded_title(name: str, python: str) -> str:
    minor = ".".join(python.split(".")[:2])
    return f"{name} under Python {minor}"


def has_digests(stages: list[dict[str, str]]) -> bool:
    """`stages` has the `versions` of each launch that worked on the run."""
    return any(stage.keys() - {"python", *PACKAGES} for stage in stages)


def read_digests(
    stages: list[dict[str, str]],
    settings: Mapping[str, Any],
    transfers: Mapping[str, Mapping[str, Any]],
    log: Path,
) -> dict[str, EarlierCode]:
    """The code of each use. `transfers` has each transfer's settings, by its key."""
    if _last_launch_began_afresh(log):
        stages = stages[-1:]
    names, modules = _names(stages, settings, transfers)
    found = {}
    for use, name in names.items():
        files = [f for stage in stages for f in _listed_after(name, stage, set(names.values()))]
        code = EarlierCode(name, stages, sorted({*files, *modules.get(use, ())}))
        if code.digests(code.files):
            found[use] = code
    return found


def _names(
    stages: list[dict[str, str]],
    settings: Mapping[str, Any],
    transfers: Mapping[str, Mapping[str, Any]],
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """By use: the title of each part and measure, and the modules that a part's targets name."""
    parts = {group: part for group, part in settings.items() if group in ALL_GROUPS and part}
    for key, transfer in transfers.items():
        parts[f"transfer/{key}/game"] = transfer["game"]
        listener = str(transfer["listener"]).replace(":", ".")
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
    for title in (key for stage in stages for key in stage if key.startswith(MEASURE_PREFIX)):
        if (name := title.removeprefix(MEASURE_PREFIX)) not in BUILTIN:
            names[f"measure/{name}"] = title
    return names, modules


def _listed_after(name: str, stage: Mapping[str, str], titles: Collection[str]) -> list[str]:
    """Format 2 lists a part's files after its title, except those that it has listed already."""
    keys, files = list(stage), []
    for key in keys[keys.index(name) + 1 :] if name in stage else ():
        if key in titles:
            break
        files.append(key)
    return files


def _last_launch_began_afresh(path: Path) -> bool:
    """Whether the launches before it failed and left nothing, as when a bug was then mended."""
    with suppress(OSError):
        log = path.read_text("utf-8", errors="replace")
        before, failed, last = log.rpartition(" failed: ")
        events = re.findall(
            r"^\S+ (training from epoch \d+|interrupted|done)\b", last, re.MULTILINE
        )
        is_one_launch = events[:1] == ["training from epoch 0"] and len(events) <= 2
        is_one_launch &= not any(event.startswith("training") for event in events[1:])
        return bool(failed) and is_one_launch and " done\n" not in before
    return False
