"""`gamebias report`: the statistics, figures and report of one or more studies."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from gamebias.analysis import load_study
from gamebias.files import write_csv


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="gamebias report")
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY_DIR")
    parser.add_argument("--out", type=Path, metavar="DIR")
    options = parser.parse_args([str(word) for word in argv])
    study = load_study(*options.studies)
    out = options.out or options.studies[0] / "report"
    write_csv(out / "runs.csv", study.runs)
    write_csv(out / "comparisons.csv", study.comparisons)
    print(f"Report: {out}")
    print(study.comparisons.iloc[:, :11].to_string())
    print(study.expressivity.to_string())
    return 0
