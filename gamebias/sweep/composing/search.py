"""Where Hydra looks for YAML files, and what it composes from them."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import yaml
from hydra import compose
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from gamebias.defaults import CONF
from gamebias.errors import GamebiasError

PRIMARY = "config"
NO_SEARCH = (
    "A launch plans every run before any starts, so a sweeper such as Optuna cannot choose values "
    "from results. List the values, or search from Python as in docs/how-to/sweeps.md#searching."
)


class ConfigDir(SearchPathPlugin):
    """Hydra's compose API has no --config-dir, so a plugin adds that folder."""

    folder: ClassVar[Path | None] = None

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.folder:
            search_path.append("command-line", f"file://{self.folder}")


@contextmanager
def searching(config_dir: Path | None) -> Iterator[None]:
    """A Hydra that is started inside this block also looks in `config_dir`."""
    if config_dir and not config_dir.is_dir():
        raise GamebiasError(f"--config-dir {config_dir} is not a folder.")
    if config_dir:
        _import_from(config_dir)
    _import_from(Path.cwd())
    Plugins.instance().register(ConfigDir)
    ConfigDir.folder = config_dir.resolve() if config_dir else None
    try:
        yield
    finally:
        ConfigDir.folder = None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's, OmegaConf's and YAML's errors into one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = _first_paragraph(error)
        if error.__cause__ and (not cause or cause.startswith("Error merging override")):
            cause = f"{cause}: {error.__cause__}".removeprefix(": ").partition("\n")[0]
        if "Could not" in cause and "hydra/launcher/submitit" in cause:
            cause = "That launcher needs the slurm extra: in a clone, pip install '.[slurm]'."
        if "Could not find" in cause and "hydra/sweeper/" in cause:
            cause = f"Only hydra/sweeper=basic is used. {NO_SEARCH}"
        raise GamebiasError(cause) from error


def composed(config_name: str | None, words: Sequence[str]) -> DictConfig:
    """`hydra.compose`, with its `hydra` node."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "provider=hydra.searchpath")
        try:
            return compose(config_name, list(words), return_hydra_config=True)
        except UserWarning as warning:
            raise GamebiasError(f"In hydra.searchpath, {str(warning).partition(', ')[2]}") from None
        except OmegaConfBaseException:
            raise
        except KeyError as error:
            raise GamebiasError(f"hydra.job.env_copy names {error}, which is not set.") from None
        except (ValueError, AttributeError) as error:
            cause = _first_paragraph(error)
            raise GamebiasError(f"Hydra cannot compose {' '.join(words)}: {cause}") from error


def adopt_folders(config: DictConfig) -> None:
    """Let the user's folders hold Python files too, and refuse a YAML file that ours would hide."""
    sources = config.hydra.runtime.config_sources
    for folder in (Path(source.path) for source in sources if source.schema == "file"):
        if folder.samefile(CONF):
            continue
        _import_from(folder)
        for ours in CONF.glob("*/**/*.yaml"):
            if (theirs := folder / ours.relative_to(CONF)).exists() and not ours.samefile(theirs):
                raise GamebiasError(f"{theirs} has the name of a built-in option. Rename it.")


def _import_from(folder: Path) -> None:
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def _first_paragraph(error: BaseException) -> str:
    return " ".join(str(error).split("\n\n")[0].split())
