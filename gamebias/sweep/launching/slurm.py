"""What a launch needs to know of Slurm: its memory settings, and which jobs are this launch's."""

import glob
import re
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from gamebias.defaults import CONF
from gamebias.errors import GamebiasError

SUBMITTED = "_submitted.pkl"  # submitit keeps each job's call in a file of this name, after its id


def is_slurm(launcher: DictConfig) -> bool:
    return "Slurm" in launcher._target_


def prepare(launcher: DictConfig, typed: Collection[str]) -> None:
    """Slurm takes only one of --mem, --mem-per-cpu and --mem-per-gpu, so ours may be dropped."""
    extra = {key.replace("-", "_") for key in launcher.get("additional_parameters") or {}}
    asked = [k for k in ("mem", "mem_per_cpu", "mem_per_gpu") if launcher.get(k) or k in extra]
    default = OmegaConf.select(OmegaConf.load(CONF / "hydra/launcher/slurm.yaml"), "mem_gb")
    if asked and launcher.get("mem_gb") == default and "hydra.launcher.mem_gb" not in typed:
        launcher.mem_gb = None
    if launcher.get("mem_gb") is not None:
        asked.insert(0, "mem_gb")
    if len(asked) > 1:
        raise GamebiasError(f"Slurm takes only one of hydra.launcher's {' and '.join(asked)}.")


def check_available() -> None:
    if not shutil.which("sbatch"):
        raise GamebiasError("hydra/launcher=slurm needs sbatch. Launch from a login node.")


class Queue:
    """The jobs of one launch. Other launches may share the `submitit_folder` that lists them."""

    def __init__(self, folder: str, scratch: Path) -> None:
        self.folder, self.mark = Path(folder).expanduser().absolute(), scratch.name.encode()
        self.pattern = re.sub("%[jtAa]", "*", glob.escape(str(self.folder))) + f"/*{SUBMITTED}"
        self.earlier = set(glob.glob(self.pattern))

    def jobs(self) -> list[str]:
        """A job is ours if its pickled call names our scratch folder."""
        found = []
        for path in map(Path, set(glob.glob(self.pattern)) - self.earlier):
            with suppress(OSError):
                if self.mark in path.read_bytes():
                    found.append(path.name.removesuffix(SUBMITTED))
        return sorted(found)

    def cancel(self) -> None:
        if arrays := sorted({job.partition("_")[0] for job in self.jobs()}):
            subprocess.run(["scancel", *arrays], check=False, capture_output=True)

    def wait(self) -> None:
        """Wait for our jobs, since the launcher returns as soon as Slurm kills one of them."""
        import submitit

        for job in self.jobs():
            if "_" in job:
                submitit.SlurmJob(self.folder, job).wait()
