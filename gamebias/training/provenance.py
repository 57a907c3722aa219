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

from gamebias.config import Part, RunConfig
from gamebias.errors import GamebiasWarning
from gamebias.measures import Measure
from gamebias.store import Run
from gamebias.training.fingerprint import fingerprints, measure_fingerprints

PACKAGES = ("gamebias", "torch", "numpy", "scipy", "pandas", "rapidfuzz", "hydra-core")


def versions(config: RunConfig) -> dict[str, str]:
    return _packages() | outside_code(config)


def outside_code(config: RunConfig) -> dict[str, str]:
    """Fingerprints of the parts and measures that are not gamebias's own, and of their files."""
    return {name: digest for code in _code(config) for name, digest in _fingerprints(code).items()}


def _code(config: RunConfig) -> list[Part | Measure]:
    fresh = [config.fresh_listener] if config.transfers() else []
    return [*config.parts.values(), *config.targets.values(), *fresh, *config.further_measures]


def _fingerprints(code: Part | Measure) -> dict[str, str]:
    """The first is of the code as it is loaded, and the others are of files."""
    return fingerprints(code) if isinstance(code, Part) else measure_fingerprints(code)


def warn_of_edits(runs: Iterable[tuple[RunConfig, Run]]) -> None:
    edited: dict[str, str] = {}
    of_code = cache(_fingerprints)
    for config, run in runs:
        for code in _code(config):
            if (now := of_code(code)) and (changed := _changed(now, run, next(iter(now)))):
                files = sorted(changed - {next(iter(now))})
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
