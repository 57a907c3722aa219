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
    if config.compile:
        _check_compiler(os.environ.get("CXX") or COMPILERS.get(sys.platform, "g++"))
    if config.precision == "bf16":
        _check_bf16(resolve_device(config.device))


def _check_compiler(name: str) -> None:
    if not shutil.which(name):
        raise GamebiasError(
            f"compile=true needs a C++ compiler, and there is no {name}. Install one, name it in "
            "the variable CXX, or leave compile out."
        )
    if not (Path(sysconfig.get_path("include")) / "Python.h").exists():
        raise GamebiasError(
            "compile=true needs Python's header files, and there is no Python.h. Install them "
            "(on Debian, python3-dev), or leave compile out."
        )


@cache
def _check_bf16(device: torch.device) -> None:
    if not has_bf16(device):
        warnings.warn(
            f"This {device.type.upper()} has no bf16 instructions, so precision=bf16 will be "
            "slower than fp32.",
            GamebiasWarning,
            stacklevel=2,
        )
