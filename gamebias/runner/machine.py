"""The device, and the process-wide settings that a run needs."""

import ctypes
import os
import platform
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from gamebias.errors import GamebiasError, GamebiasWarning

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def resolve_device(name: str, slot: int = 0) -> torch.device:
    """`auto` is CUDA where that works, else the CPU. Workers take the GPUs in turn, by `slot`."""
    if name == "mps" and not torch.backends.mps.is_available():
        raise GamebiasError("device=mps, but torch sees no Apple GPU. Use device=cpu.")
    if name != "auto" and not name.startswith("cuda"):
        return torch.device(name)
    if gpus := usable_gpus(name):
        return torch.device("cuda", gpus[slot % len(gpus)])
    if name != "auto":
        seen = f"torch sees {torch.cuda.device_count()} CUDA GPUs"
        raise GamebiasError(f"device={name}, but {_obstacle(name) or seen}. Use device=cpu.")
    if note := unused_gpu_note(name):
        _warn_once(note)
    return torch.device("cpu")


def usable_gpus(name: str) -> list[int]:
    """The numbers of the CUDA GPUs that this value of `device` can train on."""
    # The count comes from the driver, even where that is too old for torch to use them.
    return [gpu for gpu in _offered(name) if torch.cuda.is_available() and _has_kernels(gpu)]


def unused_gpu_note(name: str) -> str | None:
    """Why `auto` trains on the CPU although the machine or the Slurm job has a GPU."""
    if name != "auto" or usable_gpus(name) or not (obstacle := _obstacle(name)):
        return None
    return f"Training is on the CPU, since {obstacle}."


def _offered(name: str) -> list[int]:
    if name != "auto" and not name.startswith("cuda"):
        return []
    index = None if name == "auto" else torch.device(name).index
    return [gpu for gpu in range(torch.cuda.device_count()) if index in (None, gpu)]


def _obstacle(name: str) -> str | None:
    """What keeps torch from the GPUs on offer, or None if there are none."""
    build = f"torch {torch.__version__}"
    remedy = "pytorch.org shows how to install a build that suits"
    if not (offered := _offered(name)):
        if os.environ.get("SLURM_GPUS_ON_NODE") and not torch.cuda.device_count():
            return f"{build} does not see the GPU of this Slurm job ({remedy})"
        return None
    if not torch.cuda.is_available():
        return f"{build} cannot start CUDA, perhaps as the NVIDIA driver is too old ({remedy})"
    major, minor = torch.cuda.get_device_capability(offered[0])
    card = torch.cuda.get_device_name(offered[0])
    return f"{build} has no kernels for {card}, sm_{major}{minor} ({remedy})"


def _has_kernels(gpu: int) -> bool:
    """Whether this build of torch can run on the GPU. Asking leaves no CUDA context on it."""
    major, minor = capability = torch.cuda.get_device_capability(gpu)
    if f"sm_{major}{minor}" in torch.cuda.get_arch_list():
        return True
    gpus = range(torch.cuda.device_count())
    return _runs_a_kernel(
        next(g for g in gpus if torch.cuda.get_device_capability(g) == capability)
    )


@cache
def _runs_a_kernel(gpu: int) -> bool:
    """Try it in another process, since a CUDA context holds GPU memory until its process ends.

    Any other error, such as a full GPU, is left for the run to meet and report.
    """
    code = f"import torch; torch.ones(1, device='cuda:{gpu}').item()"
    probe = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, check=False)
    return b"no kernel image" not in probe.stderr


@cache
def _warn_once(text: str) -> None:
    warnings.warn(text, GamebiasWarning, stacklevel=3)


@contextmanager
def tuned(threads: int) -> Iterator[None]:
    """Fix the thread count, on which the weights depend, and avoid two slow paths.

    Denormal floats are slow and Adam's moments decay into them. And glibc would hand each step's
    tensors back to the kernel, to fault them in again at the next.

    cuDNN would also round the factors of fp32 convolutions and recurrent layers to TF32.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    before = torch.get_num_threads()
    torch.backends.cudnn.allow_tf32 = False
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
