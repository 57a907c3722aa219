"""Our speed beside an earlier release, and beside the code of Ren et al. and of Li and Bowling.

    python -m benchmarks.rivals --release DIR --ren DIR --li DIR

Each DIR is a checkout of yours, and one that is not given is left out. Every contender has a
process of its own with one thread. They take turns, and start-up is not counted.
"""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SECONDS_A_TURN = 0.15

# Each of these defines `work`: an epoch, which in the two landmark studies is one step.
OURS = """
from benchmarks import ours
from benchmarks.speed import tuned
context = tuned(1); context.__enter__()
work = ours.transfer(words[1], *words[2:]) if words[0] == "transfer" else ours.training(*words)
"""
REN = """
exec(open("train.py").read().partition("# ============= Iterated method 1")[0])
steps = iter(range(10**9))
def work():
    global rounds
    if next(steps) % 4 == 0:
        rounds = batch_data_gen_valid(train_list, valid_list)[0][0]
    players = speaker, listener, spk_optimizer, lis_optimizer
    train_phaseB(*players, rounds["data"], rounds["candidates"], rounds["sel_idx"], update="BOTH")
"""
LI = """
import tempfile
scratch = tempfile.TemporaryDirectory()
sys.argv += ["--fname", scratch.name]
exec(open("noreset50_eval.py").read().partition("sloss_l =")[0])
def work():
    shown, targets = data.getBatchData(train_np, args["batchSize"], args["distractNum"])
    team.backward(*team.forward(targets, shown, False, True, True, stochastic=True)[:2])
"""
TAKING_TURNS = """
import os, sys, time, warnings
warnings.simplefilter("ignore")
answers, sys.stdout = sys.stdout, open(os.devnull, "w")
words, sys.argv = sys.argv[1:], sys.argv[:1]
{setup}
work(), work()
for _ in sys.stdin:
    work()
    began, done = time.process_time(), 0
    while done < 3 or time.process_time() - began < {seconds}:
        work()
        done += 1
    print(1000 * (time.process_time() - began) / done, file=answers, flush=True)
"""
FASTER = ("compile=", "precision=")
AGAINST_RELEASE = [
    "game=reconstruction",
    "game=referential",
    "game=reconstruction compile=true",
    "game=reconstruction compile=true precision=bf16",
    "game=reconstruction agent.hidden_size=128 compile=true",
    "game=reconstruction agent.hidden_size=64 compile=true",
    "agent=gru channel=reinforce compile=true",
    "agent=rnn channel=reinforce compile=true",
    "transfer reconstruction",
    "transfer reconstruction compile=true",
    "transfer reconstruction compile=true precision=bf16",
]


class Contender:
    def __init__(self, setup: str, folder: Path, *words: str) -> None:
        code = TAKING_TURNS.format(setup=setup, seconds=SECONDS_A_TURN)
        own = {"PYTHONPATH": str(folder.resolve()), "OMP_NUM_THREADS": "1", "MPLBACKEND": "agg"}
        self.process = subprocess.Popen(
            [sys.executable, "-c", code, *words],
            cwd=folder,
            env=os.environ | own,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def turn(self) -> float:
        """Milliseconds an epoch."""
        assert self.process.stdout
        print(file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def race(words: str, rival: Contender, turns: int) -> None:
    ours = Contender(OURS, ROOT, *words.split())
    with ours.process, rival.process:
        times = [(ours.turn(), rival.turn()) for _ in range(turns)]
    own, other = (statistics.median(each) for each in zip(*times, strict=True))
    ratio = statistics.median(theirs / mine for mine, theirs in times)
    print(f"{words}: ours {own:.2f} ms, theirs {other:.2f} ms ({ratio:.2f}× ours)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=Path, help="a checkout of an earlier release")
    parser.add_argument("--ren", type=Path, help="of Joshua-Ren/Neural_Iterated_Learning")
    parser.add_argument(
        "--li", type=Path, help="of FushanLi/Ease-of-teaching-and-language-structure"
    )
    parser.add_argument("--turns", type=int, default=21)
    parser.add_argument("settings", nargs="*", help="in place of the usual ones")
    args = parser.parse_args()
    for words in (args.settings or AGAINST_RELEASE) if args.release else ():
        plain = [word for word in words.split() if not word.startswith(FASTER)]
        race(words, Contender(OURS, args.release, *plain), args.turns)
    landmarks = [
        ("iterated_learning", REN, args.ren),
        ("ease_of_teaching", LI, args.li and args.li / "code"),
    ]
    for name, setup, folder in landmarks:
        for option in ("compile=false", "compile=true") if folder else ():
            race(
                f"experiment={name} {option}",
                Contender(setup, folder),
                args.turns,
            )


if __name__ == "__main__":
    main()
