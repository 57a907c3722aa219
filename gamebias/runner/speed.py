"""Whether this machine suits `compile` and `precision`."""

import os
import shutil
import sys
import sysconfig
import warnings
from functools import cache
from pathlib import Path

import torch

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.runner.machine import resolve_device
from gamebias.training.precision import has_bf16

COMPILERS = {"win32": "cl", "darwin": "clang++"}  # where torch looks, and otherwise for g++


def check_machine(config: RunConfig) -> None:
    if config.compile is True and (missing := missing_for_compiling()):
        raise GamebiasError(f"compile=true needs {missing}, or leave compile out.")
    if config.precision == "bf16":
        _check_bf16(resolve_device(config.device))


def missing_for_compiling() -> str | None:
    """What this machine lacks, and how to get it."""
    name = os.environ.get("CXX") or COMPILERS.get(sys.platform, "g++")
    if not shutil.which(name):
        return f"a C++ compiler, and there is no {name}. Install one, name it in the variable CXX"
    if not (Path(sysconfig.get_path("include")) / "Python.h").exists():
        return "Python's headers, and there is no Python.h. Install them (on Debian, python3-dev)"
    return None


@cache
def _check_bf16(device: torch.device) -> None:
    if not has_bf16(device):
        warnings.warn(
            f"This {device.type.upper()} has no bf16 instructions, so precision=bf16 will be "
            "slower than fp32.",
            GamebiasWarning,
            stacklevel=2,
        )
