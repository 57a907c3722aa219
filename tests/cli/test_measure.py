import argparse
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gamebias.cli import main
from gamebias.cli.reading import add_reading_flags, read_languages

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


def test_an_error_is_one_line(capsys, path):
    assert main(["measure", str(path)]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "--message COLUMN" in err


def test_other_commands_read_languages_with_the_same_flags(path):
    parser = argparse.ArgumentParser()
    add_reading_flags(parser)
    languages = read_languages(path, parser.parse_args(["--message", "word", "--by", "run"]))
    assert list(languages) == ["=good", "mute"]
    assert languages["mute"].held_out.tolist() == [False, True, True, False]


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
    assert dump["mean_length"] == pytest.approx(sum(m.count(",") for m in said) / len(said))
