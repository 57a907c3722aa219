"""`gamebias launch`: train, transfer and report."""

import argparse
from collections.abc import Sequence

import yaml

from gamebias.cli.study import add_study_flags, complete_study
from gamebias.config import GROUPS
from gamebias.sweep.compose import CONF, composer


def main(argv: Sequence[str]) -> int:
    groups = [
        f"  {group + '=':12}{', '.join(sorted(p.stem for p in (CONF / group).glob('*.yaml')))}"
        for group in (*GROUPS, "seeds", "experiment")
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
    add("-c", "--cfg", nargs="?", const="job", choices=["job"], help="print the first run's keys")
    add_study_flags(parser)
    args = parser.parse_intermixed_args(argv)
    with composer(args.overrides, args.config_dir) as composed:
        configs = composed.configs(args.multirun)
        if args.cfg:
            print(yaml.safe_dump(configs[0].to_dict(), sort_keys=False), end="")
            return 0
        if configs[0].condition and len(configs) == 1 and not args.multirun:
            print(f"Running only {configs[0].condition}. Add -m for the whole experiment.")
        return complete_study(configs, composed, args)
