"""The `hydra` node of a config: which of its settings are obeyed. Any other is refused."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from gamebias.errors import GamebiasError
from gamebias.sweep.composing.search import NO_SEARCH
from gamebias.words import escaped

OBEYED = (
    "mode",
    "searchpath",
    "launcher",
    "sweeper.params",
    "sweeper.max_batch_size",
    "callbacks",
    "job.name",
    "job.env_set",
    "job.env_copy",
    "job_logging",
    "hydra_logging",
    "verbose",
    "output_subdir",
)
FILLED_IN = ("runtime", "overrides", "job.override_dirname", "job.config_name")  # by Hydra
_FOLDERS = "Runs go to <output_dir>/<study>/."
REASONS = {
    "run": _FOLDERS,
    "sweep": _FOLDERS,
    "job.config": _FOLDERS,
    "job.chdir": "Runs stay in the folder of the launch, where their relative paths start.",
    "sweeper": NO_SEARCH,
}
# The joblib launcher replaces these with its own.
JOBLIB = {"backend": (None, "loky"), "prefer": ("processes",), "require": (None,)}


def check_typed(keys: Iterable[str]) -> None:
    """Refuse the typed keys that Hydra would overwrite before `check_node` could see them."""
    for key in keys:
        if _under(key.removeprefix("hydra."), FILLED_IN):
            raise GamebiasError(f"{key} has no effect. Hydra fills it in.")


def check_node(node: Mapping[str, Any], built_in: Mapping[str, Any]) -> None:
    launcher = node.get("launcher")
    if not isinstance(launcher, dict) or "_target_" not in launcher:
        raise GamebiasError("hydra.launcher is a group. Choose one as in hydra/launcher=slurm.")
    for key in differences(node, built_in):
        if not _under(key, OBEYED) and (key != "job.chdir" or node["job"].get("chdir")):
            reasons = [reason for start, reason in REASONS.items() if _under(key, [start])]
            reason = reasons[0] if reasons else "Leave it out."
            raise GamebiasError(f"hydra.{key} has no effect. {reason}")
    if not isinstance(node.get("verbose", False), bool | str | list):
        raise GamebiasError("hydra.verbose takes true, or the names of loggers.")
    if "joblib" in launcher["_target_"]:
        for key, allowed in JOBLIB.items():
            if launcher.get(key, allowed[0]) not in allowed:
                raise GamebiasError(f"hydra.launcher.{key} has no effect. Each run is a process.")


def with_job(config: DictConfig, job: Mapping[str, Any]) -> DictConfig:
    """A copy of `config`'s Hydra node, beside the resolved settings of one run."""
    copy = deepcopy(config)
    OmegaConf.set_readonly(copy.hydra, None)
    with read_write(copy), open_dict(copy):
        for key in [key for key in copy if key != "hydra"]:
            del copy[key]
        for key, value in job.items():
            copy[key] = escaped(value)
    return copy


def differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    """The dotted keys that differ, except those that Hydra fills in."""
    first, second = flat(a), flat(b)
    differing = [key for key in first | second if first.get(key) != second.get(key)]
    return [key for key in differing if not _under(key, FILLED_IN)]


def flat(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in data.items():
        name = f"{prefix}{key}"
        leaves |= flat(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return leaves


def _under(key: str, starts: Iterable[str]) -> bool:
    return any(key == start or key.startswith(f"{start}.") for start in starts)
