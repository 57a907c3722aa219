import io
import json

import pandas as pd
import pytest

import gamebias
from gamebias.cli import main

SHAPES, COLOURS = ["ka", "mop", "t", "su", "vin", "he"], "bcdfgj"


@pytest.fixture
def file(tmp_path):
    rows = [
        (group, f"s{s}", 60 * c, SHAPES[s] + COLOURS[c] if group == "regular" else "zz")
        for group in ("regular", "mute")
        for s in range(6)
        for c in range(6)
    ]
    path = tmp_path / "words.csv"
    pd.DataFrame(rows, columns=["group", "shape", "hue", "word"]).to_csv(path, index=False)
    return [str(path), "--message", "word", "--by", "group", "--circular", "hue=360"]


def test_each_format_gives_what_python_gives(file, capsys):
    table = gamebias.dictionary(file[0], message="word", by="group", circular={"hue": 360})
    assert table["form"].tolist() == [*SHAPES, *COLOURS] and set(table["group"]) == {"regular"}
    assert table.attrs["dictionary_accuracy"]["mute"] == 0
    assert main(["dictionary", *file, "--format", "csv"]) == 0
    printed = capsys.readouterr()
    assert pd.read_csv(io.StringIO(printed.out))["p"].tolist() == pytest.approx(table["p"].tolist())
    assert "note: mute: No word stands out from chance." in printed.err
    main(["dictionary", *file, "--format", "json"])
    assert [row["position"] for row in json.loads(capsys.readouterr().out)] == [1] * 6 + [None] * 6
    main(["dictionary", *file])
    assert "any" in capsys.readouterr().out


def test_messages_without_meanings_are_segmented(tmp_path, capsys):
    (path := tmp_path / "corpus.txt").write_text("a b e f\na b g h\nc d e f\nc d g h\n")
    assert main(["dictionary", str(path), "--no-header", "--format", "csv"]) == 0
    printed = capsys.readouterr()
    assert printed.out.split()[1:] == [f"{form},,,,,,2" for form in ("ab", "cd", "ef", "gh")]
    assert "not tested against chance" in printed.err


@pytest.mark.parametrize(
    "flags", ["--alpha 0", "--bins 1", "--threshold 1", "--normalise", "--permutations 9"]
)
def test_a_flag_that_cannot_be_obeyed_is_refused(file, flags, capsys):
    assert main(["dictionary", *file, *flags.split()]) == 2
    assert flags.split()[0] in capsys.readouterr().err
