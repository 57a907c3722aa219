"""Install gamebias into .venv, at the tested versions: python install.py"""

# This file is also run by Pythons that are too old, to say so. It needs only the standard library.
from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
SUPPORTED = ("3.11", "3.12", "3.13")
VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"


def succeeds(*command: str, silent: bool = False) -> bool:
    return subprocess.run(command, cwd=ROOT, capture_output=silent, check=False).returncode == 0


def answer(*command: str) -> str:
    """What a command prints, or nothing if it cannot run or fails."""
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def environment() -> str:
    """The Python of .venv, which is made again if it is broken or of the wrong version."""
    folder = ROOT / ".venv"
    python = str(folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
    if answer(python, "-c", f"import pip; {VERSION}") in SUPPORTED:
        return python
    # From within an activated .venv, the Python that is running is about to be deleted.
    maker = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    own = answer(maker, "-c", VERSION)
    if own not in SUPPORTED:
        raise SystemExit(
            f"error: gamebias needs Python {SUPPORTED[0]} to {SUPPORTED[-1]}, and this is {own}. "
            f"Use `python{SUPPORTED[-1]} install.py`, or `make run PYTHON=python{SUPPORTED[-1]}`."
        )
    if folder.exists():
        print(f"The Python of .venv cannot run gamebias, so .venv is made again with {own}.")
    if not succeeds(maker, "-m", "venv", "--clear", str(folder)):
        raise SystemExit("error: Could not make .venv. On Debian or Ubuntu, install python3-venv.")
    return python


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists() or bool(
        shutil.which("nvidia-smi") and answer("nvidia-smi", "--list-gpus")
    )


def choose_torch(python: str, build: str) -> None:
    """On Linux, PyPI's torch brings gigabytes of CUDA, and the build without it is called +cpu."""
    pip = (python, "-m", "pip", "--quiet")
    pinned = re.findall(r"^torch==(\S+)", (ROOT / "constraints.txt").read_text(), re.M)[0]
    present = answer(python, "-c", "import importlib.metadata as m; print(m.version('torch'))")
    if build == "auto":
        if present.partition("+")[0] == pinned or has_gpu():
            return
        print("There is no NVIDIA GPU here, so torch comes without CUDA. For jobs on GPUs, use")
        print("`python install.py --torch cuda`.", flush=True)
    if build == "cuda":
        if present.endswith("+cpu"):
            succeeds(*pip, "uninstall", "--yes", "torch")
        return
    # pip may be set up to find that build already, as on a cluster with wheels of its own.
    install = (*pip, "install", "--no-deps", f"torch=={pinned}+cpu")
    if not succeeds(*install, silent=True) and not succeeds(*install, "--index-url", CPU_INDEX):
        raise SystemExit(
            f"error: Could not get torch {pinned}+cpu from {CPU_INDEX}. Try again, or take PyPI's "
            "larger build with `python install.py --torch cuda`, or `make run TORCH=cuda`."
        )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="also what the tests and linters need")
    parser.add_argument(
        "--torch",
        choices=["auto", "cpu", "cuda"],
        default="auto",
        help="which build of torch, on Linux; auto takes CUDA only where there is an NVIDIA GPU",
    )
    args = parser.parse_args(argv)
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        raise SystemExit("error: torch has no wheel for Intel Macs, or an Intel build of Python.")
    if args.torch == "cuda" and sys.platform != "linux":
        raise SystemExit("error: --torch cuda is for Linux. Elsewhere, do as pytorch.org shows.")
    python = environment()
    if sys.platform == "linux":
        choose_torch(python, args.torch)
    pip = (python, "-m", "pip", "install", "--quiet", "-c", "constraints.txt")
    if not succeeds(*pip, "-e", ".[dev]" if args.dev else "."):
        raise SystemExit("error: pip could not install gamebias. Its reason is above.")
    print("gamebias is installed in .venv.")


if __name__ == "__main__":
    main()
