"""`gamebias launch`: train, transfer and report."""

import argparse
from collections.abc import Sequence

from gamebias.cli.flags import Once
from gamebias.cli.hydra_flags import ask_hydra, completion, config_text
from gamebias.cli.study import add_study_flags, run_study
from gamebias.config import ALL_GROUPS
from gamebias.defaults import CONF
from gamebias.errors import GamebiasError
from gamebias.sweep.composing.compose import composer

INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
REFUSED = {
    "config_path": "--config-path would replace the built-in options. Add yours to them with "
    "--config-dir, and name a primary config there with --config-name.",
    "experimental_rerun": "--experimental-rerun is not needed: the same command runs again "
    "whatever is unfinished.",
}


def main(argv: Sequence[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    _check_flags(args)
    if args.shell_completion:
        print(completion(args.overrides), end="")
        return 0
    if args.hydra_help:
        print(ask_hydra(["--hydra-help"], args.config_dir, None), end="")
        return 0
    with composer(args.overrides, args.config_dir, args.config_name) as composed:
        configs = composed.configs(args.multirun)
        if args.cfg:
            job = configs[0].to_dict() | composed.plans[0].to_dict()
            job |= composed.descriptions[0].to_dict()
            print(config_text(composed, job, args.cfg, args.package, args.resolve), end="")
            return 0
        if not args.info:
            if configs[0].condition and composed.has_conditions and not composed.multirun:
                print(f"Running only {configs[0].condition}. Add -m for the whole experiment.")
            return run_study(configs, composed, args)
        words = composed.first_words()
    print(ask_hydra([*words, "--info", args.info], args.config_dir, args.config_name), end="")
    return 0


def _check_flags(args: argparse.Namespace) -> None:
    for flag, reason in REFUSED.items():
        if getattr(args, flag) is not None:
            raise GamebiasError(reason)
    if (args.resolve or args.package) and not args.cfg:
        raise GamebiasError("--resolve and --package change what --cfg prints. Add --cfg job.")
    if args.run and args.multirun:
        raise GamebiasError("--run starts one run and -m a sweep. Give one of them.")
    if sum(map(bool, (args.cfg, args.info, args.shell_completion, args.hydra_help))) > 1:
        raise GamebiasError("Give only one of --cfg, --info, --shell-completion and --hydra-help.")


def _parser() -> argparse.ArgumentParser:
    groups = [
        f"  {group + '=':12}{', '.join(sorted(p.stem for p in (CONF / group).glob('*.yaml')))}"
        for group in (*ALL_GROUPS, "seeds", "experiment")
    ]
    parser = argparse.ArgumentParser(
        prog="gamebias launch",
        description="Train agents, transfer their languages, and write the report.\n"
        "The same command again continues where it stopped.",
        epilog="\n".join(
            [
                "groups:",
                *groups,
                "\nexample:\n  gamebias launch -m game=referential,reconstruction 'seed=range(10)'",
            ]
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="choose a group's option, or set a key")
    add("-m", "--multirun", action="store_true", help="sweep: every listed value, and ten seeds")
    add_study_flags(parser)

    add = parser.add_argument_group("Hydra's flags").add_argument
    kinds = ("job", "hydra", "all")
    shown = "print the first run's keys, Hydra's own, or both"
    add("-c", "--cfg", action=Once, nargs="?", const="job", choices=kinds, help=shown)
    add("-p", "--package", action=Once, metavar="KEY", help="with --cfg: print only this part")
    add("--resolve", action="store_true", help="with --cfg: resolve Hydra's own keys too")
    made = "print how the first run's config is composed"
    add("-i", "--info", action=Once, nargs="?", const="all", choices=INFO, help=made)
    add("-cn", "--config-name", action=Once, metavar="NAME", help="your own primary config")
    add("-sc", "--shell-completion", action="store_true", help="with install=bash, zsh or fish")
    add("-r", "--run", action="store_true", help="one run, which is the default")
    add("--hydra-help", action="store_true", help="print Hydra's own help")
    add("-cp", "--config-path", help=argparse.SUPPRESS)
    add("--experimental-rerun", help=argparse.SUPPRESS)
    return parser
