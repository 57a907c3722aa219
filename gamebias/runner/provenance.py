"""Which release, libraries and kind of machine made a run."""

import json
import platform
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

import torch

from gamebias.store.older_formats.code_versions import PACKAGES


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def cpu() -> str:
    """Its architecture and the vector instructions that torch uses, which decide the rounding."""
    return f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"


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
