"""Train, transfer and report: python launch.py -m game=referential,reconstruction"""

import sys

from gamebias.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["launch", *sys.argv[1:]]))
