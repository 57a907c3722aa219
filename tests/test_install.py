"""What install.py would run, on machines that are simulated."""

import re
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.specifiers import SpecifierSet

import install

ROOT = Path(install.ROOT)
TORCH = re.findall(r"^torch==(\S+)", (ROOT / "constraints.txt").read_text(), re.M)[0]


@pytest.fixture
def machine(monkeypatch):
    """Linux with no GPU, no .venv, and a pip that knows only PyPI."""
    state = SimpleNamespace(own="3.12", venv="", torch="", gpu=False, platform="linux", ran=[])
    state.chip, state.executable, state.cpu_sources = "x86_64", "/maker", [install.CPU_INDEX]

    def answer(python, _, code):
        return state.torch if "torch" in code else state.venv if "pip" in code else state.own

    def succeeds(*command, silent=False):
        state.ran.append(line := " ".join(command))
        return "+cpu" not in line or any(source in line for source in state.cpu_sources)

    monkeypatch.setattr(install, "answer", answer)
    monkeypatch.setattr(install, "succeeds", succeeds)
    monkeypatch.setattr(install, "has_gpu", lambda: state.gpu)
    monkeypatch.setattr(install, "sys", state)
    monkeypatch.setattr(install, "platform", SimpleNamespace(machine=lambda: state.chip))
    return state


def test_without_a_gpu_the_cpu_build_comes_before_anything_asks_for_torch(machine):
    install.main([])
    assert machine.ran[-2].endswith(f"torch=={TORCH}+cpu --index-url {install.CPU_INDEX}")
    assert machine.ran[-1].endswith("-c constraints.txt -e .")


def test_a_pip_that_has_the_cpu_build_is_sent_nowhere_else(machine):
    machine.cpu_sources = [""]
    install.main(["--dev"])
    assert not any(install.CPU_INDEX in line for line in machine.ran)


def test_cuda_is_no_silent_fallback(machine):
    machine.cpu_sources = []
    with pytest.raises(SystemExit, match="Could not get torch"):
        install.main([])
    assert not any(" -e " in line for line in machine.ran)


@pytest.mark.parametrize(
    "other",
    [{"gpu": True}, {"torch": TORCH}, {"platform": "win32"}, {"platform": "darwin", "chip": "arm"}],
)
def test_elsewhere_torch_is_left_to_pip(machine, other):
    vars(machine).update(other)
    install.main([])
    assert not any("torch" in line for line in machine.ran)


def test_a_login_node_can_change_to_cuda(machine):
    machine.venv, machine.torch = "3.12", f"{TORCH}+cpu"
    install.main(["--torch", "cuda"])
    assert len(machine.ran) == 2 and machine.ran[0].endswith("uninstall --yes torch")


@pytest.mark.parametrize(("venv", "made"), [("3.9", True), ("3.14", True), ("3.11", False)])
def test_only_a_venv_of_the_wrong_python_is_made_again(machine, venv, made):
    machine.venv = venv
    install.main([])
    assert any("venv --clear" in line for line in machine.ran) == made


@pytest.mark.parametrize(
    ("other", "cause"),
    [({"own": "3.14"}, "needs Python 3.11 to 3.13"), ({"platform": "darwin"}, "Intel Macs")],
)
def test_where_it_cannot_work_nothing_is_made(machine, other, cause):
    vars(machine).update(other)
    with pytest.raises(SystemExit, match=cause):
        install.main([])
    assert not machine.ran


def test_it_supports_the_pythons_that_the_package_does():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert tuple(SpecifierSet(wanted).filter(f"3.{n}" for n in range(30))) == install.SUPPORTED
