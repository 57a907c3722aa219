"""Hydra's flags that only show something: --cfg, --info, --hydra-help and tab completion."""

import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
import yaml
from omegaconf import OmegaConf

from gamebias.defaults import CONF
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.sweep.composing.compose import Composer
from gamebias.sweep.composing.search import PRIMARY, plain_errors, searching
from gamebias.sweep.launching import slurm

SHELLS = ("bash", "zsh", "fish")


def config_text(
    composer: Composer, job: dict[str, Any], kind: str, package: str | None, resolve: bool
) -> str:
    """`job` is the first run's config, which is always resolved, as the run will store it."""
    shown: Any = {} if kind == "hydra" else job
    if kind != "job":
        config = composer.hydra_config()
        if slurm.is_slurm(config.hydra.launcher):
            slurm.prepare(config.hydra.launcher, composer.given.for_hydra)
        if resolve:
            OmegaConf.resolve(config.hydra)
        node = yaml.safe_load(OmegaConf.to_yaml(config.hydra))
        shown = {"hydra": {k: v for k, v in node.items() if not k.endswith("help")}} | shown
    path = [] if package in (None, "_global_") else str(package).split(".")
    for key in path:
        known = shown if isinstance(shown, dict) else {}
        if key not in known:
            raise GamebiasError(f"--package {package}: there is no {key}. {suggest(key, known)}")
        shown = known[key]
    if not isinstance(shown, dict | list):
        return f"{shown}\n"
    heading = f"# @package {package}\n" if path else ""
    return heading + yaml.safe_dump(shown, sort_keys=False)


def ask_hydra(arguments: Sequence[str], config_dir: Path | None, config_name: str | None) -> str:
    """What Hydra's own command line prints for flags that start no job."""
    app = hydra.main(str(CONF), config_name or PRIMARY, version_base="1.3")(lambda _: None)
    root = logging.getLogger()  # Hydra prints through it, and would leave it changed.
    level, handlers = root.level, list(root.handlers)
    with (
        searching(config_dir),
        plain_errors(),
        patch.object(sys, "argv", [sys.argv[0], *arguments]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        redirect_stdout(io.StringIO()) as output,
        suppress(SystemExit),
    ):
        try:
            app()
        finally:
            root.setLevel(level)
            root.handlers[:] = handlers
    return output.getvalue()


def completion(words: Sequence[str]) -> str:
    """Answer `-sc install=bash`, `-sc uninstall=bash`, or the shell's `-sc query=bash`."""
    asked = re.fullmatch(rf"(install|uninstall|query)=({'|'.join(SHELLS)})", " ".join(words))
    if not asked:
        raise GamebiasError(f"-sc takes install=SHELL or uninstall=SHELL: {', '.join(SHELLS)}.")
    if asked[1] == "query":
        return _query(asked[0], os.environ.get("COMP_LINE", ""))
    script = ask_hydra(["-sc", asked[0]], None, None)
    if sys.argv[0].endswith(".py"):
        return script
    # Hydra's script knows no subcommands, and its function is shared with other programs.
    script = re.sub(r"hydra_(?=\w+_completion)", "gamebias_", script)
    return script.replace(" -sc query=", " launch -sc query=")


def _query(word: str, line: str) -> str:
    """Complete only the overrides, since Hydra does not know our subcommand and flags."""
    typed = re.search(r"\blaunch(?:\.py)?(\s.*)", line)
    if not typed:
        return ""
    *before, last = re.split(r"\s+", typed[1])
    flags = dict(zip(before, [*before[1:], ""], strict=True))
    folder = flags.get("--config-dir") or flags.get("-cd")
    name = flags.get("--config-name") or flags.get("-cn")
    if last.startswith("-") or before[-1] in ("--config-dir", "-cd"):
        return ""
    overrides = [w for w in before if re.fullmatch(r"[\w+~][^=]*=[^'\"]+", w)]
    with (
        patch.dict(os.environ, COMP_LINE=" ".join(["gamebias", "-m", *overrides, last])),
        suppress(GamebiasError, ValueError),  # A line that is half typed may make no sense yet.
    ):
        return ask_hydra(["-sc", word], Path(folder).expanduser() if folder else None, name)
    return ""
