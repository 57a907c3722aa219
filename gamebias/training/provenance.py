"""Which code made a run."""

import hashlib
import inspect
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
from gamebias.runs import Run

PACKAGES = ("gamebias", "torch", "numpy", "scipy", "pandas", "rapidfuzz", "hydra-core")


def versions(config: RunConfig) -> dict[str, str]:
    return _packages() | outside_code(config)


def outside_code(config: RunConfig) -> dict[str, str]:
    """A hash of the file behind each part that is not gamebias's own, by module name."""
    hashes = {}
    for part in (*config.parts.values(), *config.targets.values()):
        inner = (v for v in part.options.values() if isinstance(v, dict) and "_target_" in v)
        for factory in (part.factory, *(Part.locate(v["_target_"], part.name) for v in inner)):
            if not factory.__module__.startswith("gamebias."):
                with suppress(OSError, TypeError):  # a class defined in a notebook has no file
                    source = Path(inspect.getfile(factory)).read_bytes()
                    hashes[factory.__module__] = hashlib.sha256(source).hexdigest()[:8]
    return hashes


def warn_of_edits(runs: Iterable[tuple[RunConfig, Run]]) -> None:
    edited = {
        module
        for config, run in runs
        for module, digest in outside_code(config).items()
        if run.exists and run.record().versions.get(module, digest) != digest
    }
    for module in sorted(edited):
        warnings.warn(
            f"The code of {module} has changed since runs of this study used it, and their results "
            "are kept. If it now behaves differently, add study=NAME to start a new study.",
            GamebiasWarning,
            stacklevel=3,
        )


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
