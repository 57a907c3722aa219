"""Which code made a run."""

import json
import platform
import subprocess
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

from gamebias.config import RunConfig
from gamebias.errors import GamebiasWarning
from gamebias.store import Run
from gamebias.training.fingerprint import fingerprints

PACKAGES = ("gamebias", "torch", "numpy", "scipy", "pandas", "rapidfuzz", "hydra-core")


def versions(config: RunConfig) -> dict[str, str]:
    return _packages() | outside_code(config)


def outside_code(config: RunConfig) -> dict[str, str]:
    """Fingerprints of the parts that are not gamebias's own, and of their files."""
    parts = (*config.parts.values(), *config.targets.values())
    return {name: digest for part in parts for name, digest in fingerprints(part).items()}


def warn_of_edits(runs: Iterable[tuple[RunConfig, Run]]) -> None:
    edited: dict[str, str] = {}
    of_part = cache(fingerprints)
    for config, run in runs:
        for part in (*config.parts.values(), *config.targets.values()):
            if (now := of_part(part)) and (changed := _changed(now, run, part.target)):
                files = sorted(changed - {part.target})
                edited |= {name: now[name] for name in files or changed}
    for name, digest in sorted(edited.items()):
        # With the digest in its text, Python shows the warning again after each further edit.
        warnings.warn(
            f"The code of {name} has changed since runs of this study used it (it is now "
            f"{digest}), and their results are kept. If it behaves differently, add study=NAME to "
            "start a new study.",
            GamebiasWarning,
            stacklevel=3,
        )


def _changed(now: dict[str, str], run: Run, compiled: str) -> set[str]:
    """The names whose fingerprint was another at any time that the run was worked on."""
    record, changed = run.sound_record(), set()
    for stage in (vars(record), *record.earlier) if record else ():
        then = dict(stage.get("versions", {}))
        if then.get("python", "").split(".")[:2] != list(platform.python_version_tuple()[:2]):
            then.pop(compiled, None)  # each version of Python has its own bytecode
        changed |= {name for name, digest in now.items() if then.get(name, digest) != digest}
    return changed


@cache
def _packages() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


@cache
def commit() -> str | None:
    """Of the clone that is running (with "-dirty" if it has edits), or of a git URL's install."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            edits = _git(root, "status", "--porcelain", "--", "gamebias")
            return _git(root, "rev-parse", "HEAD") + ("-dirty" if edits else "")
    origin = json.loads(distribution("gamebias").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
