import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from gamebias.cli import main

DATA = Path(__file__).parents[3] / "shared" / "data"
real_files = pytest.mark.skipif(not DATA.is_dir(), reason="needs other people's files")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "two.csv"
    rows = [f"{a},{b},{'train' if a == b else 'test'}" for a in "ab" for b in "ab"]
    good = [f"=good,{row},{row[0]}{row[2].upper()}\n" for row in rows]
    path.write_text("run,x,y,split,word\n" + "".join(good + [f"mute,{r},m\n" for r in rows]))
    return path


def printed(capsys, *argv):
    assert main(["measure", *map(str, argv)]) == 0
    return capsys.readouterr().out


def test_the_table_says_how_the_file_was_read_and_what_is_undefined(capsys, path):
    lines = printed(capsys, path, "--message", "word", "--by", "run").splitlines()
    assert lines[:2] == ["Meaning:  x, y", "Message:  word, the first read as [a A]"]
    assert ["topsim", "1.0000", "undefined"] in [line.split() for line in lines]
    assert lines[-1].startswith("mute: Undefined topsim")
    assert lines[-1].endswith("only one message.")


def test_json_and_csv_hold_the_same_numbers(capsys, path):
    flags = path, "--message", "word", "--by", "run", "--format"
    good, mute = json.loads(printed(capsys, *flags, "json"))
    assert (good["run"], good["topsim"], good["message_entropy"]) == ("=good", 1, 2)
    assert (mute["topsim"], mute["distinct_messages"]) == (None, 1)
    table = pd.read_csv(io.StringIO(printed(capsys, *flags, "csv")))
    assert table.iloc[0].dropna().to_dict() | {"undefined": ""} == good | {"run": "'=good"}


def test_a_sample_is_stated(capsys, path):
    text = printed(capsys, path, "--message", "word", "--exact-limit", "6")
    assert "Topsim uses a fixed sample of 6 of 8 items." in text


def test_copies_are_stated_and_can_be_kept(capsys, tmp_path):
    rows = ["0,0,ab", "0,1,cb", "1,0,cc", "1,1,ab"]
    (path := tmp_path / "a.csv").write_text("\n".join(["x,y,message", *rows, *[rows[0]] * 6]))
    assert "The 10 rows hold copies: 4 items are distinct." in printed(capsys, path)
    once, keep = (
        json.loads(printed(capsys, path, "--format", "json", *flags))[0]["message_entropy"]
        for flags in ([], ["--repeats", "keep"])
    )
    assert (once, keep) == pytest.approx((1.5, stats.entropy([8, 1, 1], base=2)))


@pytest.mark.parametrize("flags", ["--by run --by split", "--by run,split", "--by 1,4"])
def test_every_grouping_column_is_obeyed(capsys, path, flags):
    found = json.loads(
        printed(capsys, path, "--message", "word", "--format", "json", *flags.split())
    )
    assert [(row["run"], row["split"], row["items"]) for row in found] == [
        (run, split, 2) for run in ("=good", "mute") for split in ("train", "test")
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--eos a --eos b", "--eos a and --eos b cannot both hold"),
        ("--eos a --no-eos", "--eos a and --no-eos"),
        ("--header --no-header", "--header and --no-header"),
        ("--distance edit --distance hamming", "--distance edit and --distance hamming"),
        ("--seed 0 --seed 1", "--seed 0 and --seed 1"),
        ("--circular x=2 --circular x=3", "two periods"),
        ("--circular x=2 --circular 2=3", "two periods"),
    ],
)
def test_no_repeated_flag_drops_an_earlier_value(capsys, path, flags, cause):
    assert main(["measure", str(path), "--message", "word", *flags.split()]) == 2
    assert cause in capsys.readouterr().err


def test_further_measures_with_frequencies_and_one_from_this_folder(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    Path("lengths_here.py").write_text("def longest(language): return language.lengths.max()")
    Path("a.csv").write_text("x,n,message\na,16,k\nb,8,ka\nc,4,ki\nd,2,kaa\ne,1,kii\n")
    flags = ["--frequency", "n", "--measures", "abbreviation", "--measures", "lengths_here.longest"]
    lines = [line.split() for line in printed(capsys, "a.csv", *flags).splitlines()]
    assert lines[0] == ["Meaning:", "x"]
    assert all(line in lines for line in (["abbreviation", "-0.9487"], ["longest", "3.0000"]))
    assert ["weighted_length", f"{49 / 31:.4f}"] in lines


def test_an_error_is_one_line(capsys, path):
    assert main(["measure", str(path)]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "--message COLUMN" in err


def test_measuring_never_imports_torch(path):
    script = (
        "import sys; from gamebias.cli import main; "
        "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "measure", path, "--message", "word"]
    assert subprocess.run(command, capture_output=True).returncode == 0


@real_files
def test_the_published_structure_scores_of_human_languages(capsys):
    path = DATA / "human_languages.csv"
    flags = "--by InputCondition --message Word --meaning Shape,Angle --circular Angle=360"
    text = printed(capsys, path, *flags.split(), "--normalise", "--format", "csv")
    ours = pd.read_csv(io.StringIO(text), index_col="InputCondition")["topsim"]
    published = pd.read_csv(path).groupby("InputCondition")["StructureScore"].first()
    assert len(published) == 5
    assert ours.to_dict() == pytest.approx(published.to_dict(), abs=1e-6)


@real_files
def test_real_emergent_corpora(capsys):
    flags = "--permutations", "0", "--format", "json"
    (corpus,) = json.loads(printed(capsys, DATA / "messages_only.txt", *flags))
    assert (corpus["items"], corpus["mean_length"], corpus["topsim"]) == (162, 3, None)
    path = DATA / "egg_objects_game.msg"
    said = [line.split(" -> ")[2] for line in path.read_text().splitlines()[1:]]
    (dump,) = json.loads(printed(capsys, path, *flags))
    assert (dump["items"], dump["distinct_messages"]) == (len(said), len(set(said)))
    (every_row,) = json.loads(printed(capsys, path, *flags, "--repeats", "keep"))
    lengths = pd.Series([message.count(",") for message in said])
    assert every_row["mean_length"] == pytest.approx(lengths.mean())
    inputs = [line.split(" -> ")[0] for line in path.read_text().splitlines()[1:]]
    assert dump["mean_length"] == pytest.approx(lengths.groupby(inputs).mean().mean())
