"""The device, and the process-wide settings that a run needs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from gamebias.errors import GamebiasError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def resolve_device(name: str, slot: int = 0) -> torch.device:
    """`auto` is CUDA where there is one, else the CPU. Workers take the GPUs in turn, by `slot`."""
    gpus = torch.cuda.device_count()
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    device = torch.device(f"cuda:{slot % gpus}" if name == "cuda" and gpus else name)
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise GamebiasError(f"device={name}, but torch sees {gpus} CUDA GPUs. Use device=cpu.")
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise GamebiasError("device=mps, but torch sees no Apple GPU. Use device=cpu.")
    return device


def seed_torch(seed: int, device: torch.device) -> None:
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # torch.manual_seed visits every backend
    else:
        torch.manual_seed(seed)


def torch_state(device: torch.device) -> torch.Tensor:
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.get_device_module(device).get_rng_state(device)


def restore_torch(state: torch.Tensor, device: torch.device) -> None:
    """A run that resumes on another kind of device keeps the stream that it has."""
    if state.shape != torch_state(device).shape:
        return
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)


@contextmanager
def tuned(threads: int) -> Iterator[None]:
    """Fix the thread count, on which the weights depend, and avoid two slow paths.

    Denormal floats are slow and Adam's moments decay into them. And glibc would hand each step's
    tensors back to the kernel, to fault them in again at the next.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
