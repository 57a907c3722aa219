"""Devices that this machine lacks, simulated from their documentation."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gamebias import load_study, train
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.layers.batch import on_device
from gamebias.runner import machine
from gamebias.runner.machine import resolve_device, unused_gpu_note
from gamebias.training.precision import has_bf16
from tests.studies import tiny_config

NO_KERNEL = b"RuntimeError: CUDA error: no kernel image is available for execution on the device"


def fit_gpus(monkeypatch, built, *capabilities, error=NO_KERNEL):
    """A probe of one of them ends with `error`. Returns the list of the probes' programs."""
    probes = []

    def run(command, **settings):
        probes.append(command[-1])
        return SimpleNamespace(stderr=error)

    monkeypatch.setattr(machine, "subprocess", SimpleNamespace(run=run))
    monkeypatch.setattr(machine, "_runs_a_kernel", cache(machine._runs_a_kernel.__wrapped__))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(capabilities))
    monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
    monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: "Old Card")
    machine._warn_once.cache_clear()
    return probes


def test_a_gpu_that_the_build_lists_is_taken_without_a_probe(monkeypatch):
    probes = fit_gpus(monkeypatch, "sm_75 sm_86", (8, 6))
    assert resolve_device("auto") == resolve_device("cuda") == torch.device("cuda:0")
    assert not probes


@pytest.mark.parametrize("error", [b"", b"RuntimeError: CUDA error: out of memory"])
def test_other_gpus_are_probed_once_for_each_kind(monkeypatch, error):
    probes = fit_gpus(monkeypatch, "sm_75 sm_86", (8, 6), (8, 9), (8, 9), error=error)
    assert [resolve_device("auto", slot).index for slot in range(3)] == [0, 1, 2]
    assert len(probes) == 1 and "cuda:1" in probes[0]


def test_a_gpu_without_kernels_is_passed_over_or_refused(monkeypatch):
    fit_gpus(monkeypatch, "sm_75 sm_120 compute_120", (6, 1))
    with pytest.warns(GamebiasWarning, match="on the CPU.*no kernels for Old Card") as caught:
        assert resolve_device("auto") == resolve_device("auto", 1) == torch.device("cpu")
    assert len(caught) == 1
    for name in ("cuda", "cuda:0"):
        with pytest.raises(GamebiasError, match=f"device={name}, but .* no kernels"):
            resolve_device(name)


def test_a_driver_that_is_too_old_leaves_the_cpu(monkeypatch):
    fit_gpus(monkeypatch, "", (8, 6))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(GamebiasWarning, match="on the CPU.*driver is too old"):
        assert resolve_device("auto") == torch.device("cpu")
    with pytest.raises(GamebiasError, match=r"device=cuda, but .* driver is too old"):
        resolve_device("cuda")


def test_the_cpu_needs_a_note_only_where_a_gpu_was_to_be_had(monkeypatch):
    fit_gpus(monkeypatch, "")
    monkeypatch.delenv("SLURM_GPUS_ON_NODE", raising=False)
    assert unused_gpu_note("auto") is None
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    assert "does not see the GPU of this Slurm job" in unused_gpu_note("auto")
    assert unused_gpu_note("cpu") is None


@pytest.mark.filterwarnings("ignore:Training is on the CPU")
def test_a_slurm_job_that_finds_no_gpu_says_so_in_its_log_and_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    run = train(tiny_config(tmp_path, "train.epochs=1", "transfer.epochs=0"))
    assert "does not see the GPU" in (run.path / "run.log").read_text()
    assert any("does not see the GPU" in text for text in load_study(tmp_path / "default").cautions)


def test_bf16_instructions_are_those_of_the_runs_own_gpu(monkeypatch):
    def properties(device):
        return SimpleNamespace(major=[7, 8][device.index])

    monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
    found = [has_bf16.__wrapped__(torch.device("cuda", gpu)) for gpu in (0, 1)]
    assert found == [False, True]


def test_workers_share_only_the_gpus_that_work(monkeypatch):
    fit_gpus(monkeypatch, "sm_80 sm_86", (8, 0), (6, 1), (8, 6))
    assert [resolve_device("auto", slot).index for slot in range(4)] == [0, 2, 0, 2]


def test_an_apple_gpu_gets_its_values_before_the_array_goes_and_as_float32(monkeypatch):
    def to_apple(tensor, device, non_blocking=False):
        if tensor.dtype == torch.float64:
            raise TypeError("MPS has no float64")
        return tensor if non_blocking else tensor.clone()  # not waited for, it reads the array late

    monkeypatch.setattr(torch.Tensor, "to", to_apple)
    for kind in (np.int64, np.float64):
        array = np.arange(3, dtype=kind)
        copy = on_device(array, torch.device("mps"))
        array[:] = -1
        assert copy.tolist() == [0, 1, 2]
