"""Train, transfer and report: python launch.py -m game=referential,reconstruction

This takes the command line of a @hydra.main program, which is the mark that Hydra's tab completion
looks for. It checks every run first, and so does not use that decorator.
"""

import sys

from gamebias.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["launch", *sys.argv[1:]]))
