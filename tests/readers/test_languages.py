import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.files import csv_text, write_text
from gamebias.language import Language
from gamebias.metrics import measure_language
from gamebias.readers.formats import detect
from gamebias.readers.languages import Reading, read_corpus

pytestmark = pytest.mark.filterwarnings("error::gamebias.errors.GamebiasWarning")

CLEAN = "shape,size,message\nring,1,ha-ia\nring,2,swä\nstar,1,NA\nstar,2,nan\n"
ROWS = [
    ["ring", "1", "h a - i a"],
    ["ring", "2", "s w ä"],
    ["star", "1", "N A"],
    ["star", "2", "n a n"],
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="words.csv", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / name, Reading(**settings)).languages

    return read


def rows(languages, group=""):
    return languages[group].to_frame().to_numpy().tolist()


def said(languages):
    return languages[""].to_frame()["message"].tolist()


def column(*messages):
    return "a\tmessage\n" + "".join(f"{i}\t{m}\n" for i, m in enumerate(messages))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n\n , ,\n"),
        CLEAN.replace("message", "MESSAGE "),
        "The message of each shape\nExported,today\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("ä", "a\u0308").replace("star,1", "star,1.0"),
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    ],
)
def test_a_file_as_it_is_saved_reads_as_the_clean_one(read, content):
    assert rows(read(content)) == ROWS


@pytest.mark.parametrize(("encoding", "row"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_is_asked_for_and_then_read(read, encoding, row):
    with pytest.raises(GamebiasError, match=f"words.csv, row {row}: .*--encoding"):
        read(CLEAN.encode(encoding))
    assert rows(read(CLEAN.encode(encoding), encoding=encoding)) == ROWS


@pytest.mark.parametrize(
    "messages",
    [
        ("3 0 6", "0 1"),
        ("3,0,6", "0,1"),
        ("3, 0, 6", "0, 1"),
        ("[3, 0, 6]", "[0, 1]"),
        ("[3 0 6]", "[0 1]"),
        ("[3. 0. 6.]", "[0. 1.]"),
        ("(3, 0, 6)", "(0, 1)"),
        ("tensor([3, 0, 6], device='cuda:0')", "tensor([0, 1])"),
        ("[np.int64(3), np.int64(0), np.int64(6)]", "['0', '1']"),
        ("3.0 0.0 6.0", "0.0 1.0"),
        ("306", "01"),
    ],
)
def test_every_spelling_gives_the_same_symbols(read, messages):
    assert said(read(column(*messages))) == ["3 0 6", "0 1"]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (("12", "21"), ["1 2", "2 1"]),
        (("12-3", "4-5"), ["12 3", "4 5"]),
        (("red ring", "blue star"), ["red ring", "blue star"]),
    ],
)
def test_a_likely_reading_of_ambiguous_symbols_is_announced(read, messages, expected):
    with pytest.warns(GamebiasWarning, match="--symbols characters"):
        assert said(read(column(*messages))) == expected


def test_a_flag_settles_ambiguous_symbols(read):
    with pytest.raises(GamebiasError, match=r"row 3: .*'12' are ambiguous.*--symbols words"):
        read(column("3", "12"))
    assert said(read(column("3", "12"), symbols="words")) == ["3", "12"]
    assert said(read(column("3", "12"), symbols="characters")) == ["3", "1 2"]
    assert said(read(column("a b", "c"), symbols="characters")) == ["a ␣ b", "c"]
    assert said(read(column("[1, 2]", "[3]"), symbols="commas")) == ["1 2", "3"]


def test_only_a_declared_end_symbol_cuts(read):
    content = column("1 0 2 0", "0 1 1 0", "2 2 1 0")
    assert said(read(content, eos="0")) == ["1", "", "2 2 1"]
    assert said(read(content, eos=False))[0] == "1 0 2 0"
    for eos in (None, "9"):
        with pytest.raises(GamebiasError, match=r"--eos 0 .* --no-eos"):
            read(content, eos=eos)
    with pytest.raises(GamebiasError, match="occurs in no message"):
        read(CLEAN, eos="9")


def test_empty_messages_are_kept_or_skipped_on_request(read):
    content = column("ab", "", "ba")
    assert said(read(content, empty="keep")) == ["a b", "", "b a"]
    assert rows(read(content, empty="skip")) == [["0", "a b"], ["2", "b a"]]


def test_groups_a_split_and_a_column_for_each_symbol(read):
    content = "Run,a,Split,m_1,m_2\nx,1,train,10,2\ny,1,Train,3,\nx,2,TEST,4,5\n"
    languages = read(content, by="run", message=["m_1", "m_2"])
    assert rows(languages, "x") == [["1", "train", "10 2"], ["2", "test", "4 5"]]
    assert rows(languages, "y") == [["1", "train", "3"]]


def test_lines_are_a_corpus_without_meanings(read):
    assert rows(read("1 0 2\n\n3 1\n", "corpus.txt")) == [["1 0 2"], ["3 1"]]
    assert rows(read("1,0,2\n3,1\n", header=False)) == [["1 0 2"], ["3 1"]]
    assert rows(read("message\n1,0,2\n3,1\n")) == [["1 0 2"], ["3 1"]]
    assert rows(read("a,01\nb,10\n", header=False, message=["2"])) == [["a", "0 1"], ["b", "1 0"]]


@pytest.mark.parametrize(
    "meanings",
    [
        ([0, 1], [1, 2]),
        ([1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, 1]),
        ("0 1", "1 2"),
        ({"a": 0, "b": 1}, {"a": 1, "b": 2}),
    ],
)
def test_json_meanings_become_attributes(read, meanings):
    records = [{"meaning": m, "message": s} for m, s in zip(meanings, ([12, 3], []), strict=True)]
    expected = [["0", "1", "12 3"], ["1", "2", ""]]
    assert rows(read("\n".join(map(json.dumps, records)), "a.jsonl")) == expected
    assert rows(read(json.dumps(records, indent=1), "a.json")) == expected


def test_a_workbook_is_read_from_the_sheet_with_the_messages(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "none"])
    sheet = book.create_sheet("Words")
    sheet.append(["A title"])
    for line in CLEAN.split():
        sheet.append([None, *(int(c) if c.isdigit() else c for c in line.split(","))])
    book.save(tmp_path / "a.xlsx")
    assert rows(read(None, "a.xlsx")) == ROWS
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(GamebiasError, match="--sheet Words"):
        read(None, "a.xlsx")
    assert rows(read(None, "a.xlsx", sheet="Words")) == ROWS


@pytest.mark.parametrize(
    "messages",
    [
        ["12", "3", "0", "12"],
        ["12", "10", "11", "12"],
        ["", "1 0", "12 0", "0"],
        ["", "", "", ""],
        ["- a", "= b", "[ a ]", "ha"],
    ],
)
def test_a_runs_language_needs_no_flags(read, tmp_path, messages):
    meanings = pd.DataFrame({"=a": ["-x", "-x", "007", "007"], "b": [0, 1, 0, 1]})
    held_out = np.array([False, True, False, False])
    written = Language.from_messages(meanings, [m.split() for m in messages], held_out)
    write_text(tmp_path / "language.csv", csv_text(written.to_frame()))
    (tmp_path / "run.json").write_text("{}")
    language = read(None, "language.csv")[""]
    assert language.to_frame().to_dict() == written.to_frame().astype(str).to_dict()
    np.testing.assert_equal(measure_language(language).values, measure_language(written).values)


def test_a_copy_of_a_runs_language_keeps_its_numbers_whole(read):
    with pytest.warns(GamebiasWarning, match="read as one symbol"):
        assert said(read("a,split,message\n0,train,12\n1,test,3\n2,test,\n")) == ["12", "3", ""]


@pytest.mark.parametrize(
    ("content", "settings", "text"),
    [
        ("", {}, "no rows"),
        ("a,message\n", {}, "no rows"),
        ("a,word\n1,x\n", {}, "no column 'message'.*--message"),
        (CLEAN, {"meaning": ["shap"]}, "Did you mean shape"),
        (CLEAN, {"meaning": ["message"]}, "both the message"),
        (CLEAN, {"meaning": ["shape"], "numeric": ["size"]}, "not a part of the meaning"),
        (CLEAN, {"numeric": ["shape"]}, "row 2: 'shape' is 'ring'"),
        (CLEAN, {"encoding": "utf-9"}, "no encoding"),
        (CLEAN + "star,3\n", {}, "row 6: .* 3 columns, but this row has 2"),
        ("a,message\n1,3,0,6\n", {}, "row 2: .*Quote"),
        (CLEAN + 'star,3,"ha\nring,3,x\n', {}, "row 6: a quoted value"),
        (CLEAN + CLEAN, {}, "row 6: the header occurs again"),
        (CLEAN + "Total,6,x\n", {}, "row 6: .*totals"),
        (CLEAN + "star,3,\n", {}, "row 6: .*--empty skip"),
        (CLEAN + "star,3,ha ia\n", {}, "row 6: .*--symbols"),
        (CLEAN + "star,3,#NAME?\n", {}, "row 6: .*spreadsheet's error"),
        (CLEAN + ",3,ha\n", {"by": "shape"}, "row 6: .*no group"),
        ("a,a,message\n1,2,x\n", {}, "row 1: two columns"),
        ("a,,message\n1,2,x\n", {}, "column 2 has values but no name"),
        ("split,a,message\nodd,1,x\n", {}, "row 2: .*train or test"),
        (column("1 2", "2 1", "n/a"), {}, "row 4: 'n/a'"),
        (column("[1 2]", "[1 ... 2]"), {}, "row 3: .*cut short"),
        (column("[1 2]", "[1 2"), {}, "row 3: .*not a list"),
        (column("ab", "a" * 10_001), {}, "limits are 10,000"),
        ('a,message\n"[1, 2]",x\n[1],y\n', {}, "row 3: 'a' has 1 values"),
        ('{"message": [1]}\n{"message": [2],}\n', {}, "row 2: this is not JSON"),
        (b"not a zip", {"name": "a.xlsx"}, "not a readable workbook"),
        (None, {}, "No such file"),
    ],
)
def test_bad_input_names_the_file_row_and_cause(read, content, settings, text):
    with pytest.raises(GamebiasError, match=text) as caught:
        read(content, **settings)
    assert settings.get("name", "words.csv") in str(caught.value)


def test_an_empty_attribute_is_a_value_of_its_own(read):
    with pytest.warns(GamebiasWarning, match="row 6: 'size' is empty"):
        assert rows(read(CLEAN + "star,,ha\n"))[4] == ["star", "", "h a"]


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(detect, "MAX_BYTES", 10)
    with pytest.raises(GamebiasError, match="over the limit"):
        read(CLEAN)


HEADLESS = "miko\tred\t1\nmila\tred\t2\ntuko\tblue\t1\ntula\tblue\t2\nseko\ttan\t1\nsela\ttan\t2\n"


@pytest.mark.parametrize("header", ["", "word\tcolour\tsize\n"])
def test_a_message_given_by_position_loses_no_row_to_the_header(read, header):
    """The third column holds a 1, which is not the name of the message's column."""
    assert len(read(header + HEADLESS, "a.tsv", message=["1"])[""]) == 6


def test_a_doubtful_header_is_asked_about(read):
    text = "nuko\tpink\t1\n" + HEADLESS
    with pytest.raises(GamebiasError, match=r"row 1: .* --header or --no-header"):
        read(text, "a.tsv", message=["1"])
    sizes = [len(read(text, "a.tsv", message=["1"], header=h)[""]) for h in (True, False)]
    assert sizes == [6, 7]
    with pytest.raises(GamebiasError, match="could be a header or an item"):
        read("Miko,Red\nmila,red\ntuko,tan\ntula,tan\n", message=["1"])
    with pytest.raises(GamebiasError, match="row 1: this could be a header or an item"):
        read("miko,red\nmila,tan\ntuko,blue\n", message=["1"])


def test_a_word_for_a_missing_attribute_is_pointed_out_but_is_still_a_message(read):
    with pytest.warns(GamebiasWarning, match="row 6: 'shape' has 'NA'.* missing"):
        assert rows(read(CLEAN + "NA,1,NA\nNA,2,ko\n"))[4] == ["NA", "1", "N A"]


@pytest.mark.parametrize("names", [["a", "b", "item"], ["a", "item", "item_"]])
def test_a_runs_item_column_is_no_attribute_in_any_order_of_rows(read, tmp_path, names):
    *attributes, item = names
    table = pd.DataFrame([[0, 0], [0, 0], [1, 1], [1, 0]], columns=attributes)
    table = table.assign(split="train", message=["12", "12", "3", ""], **{item: range(4)})
    (tmp_path / "run.json").write_text("{}")
    table = table.sort_values("message")
    for language in (
        read(table.to_csv(index=False), "language.csv")[""],
        Language.from_frame(table),
    ):
        assert list(language.meanings) == attributes
        assert language.to_frame()["message"].tolist() == ["", "12", "12", "3"]


@pytest.mark.parametrize(
    "text",
    [
        "A,Split,Message,Item\nx,train,ab,0\nx,train,ab,1\ny,test,cd,2\n",
        "a,split,message,item\nx,train,ab,#REF!\nx,train,ab,1.0\ny,test,cd,2e0\n",
        "a,message,split,item\nx,ab,train,0\nx,ab,train,1\ny,cd,test,2\n",
    ],
)
def test_a_runs_item_column_is_known_after_a_spreadsheet(read, text):
    assert [name.lower() for name in read(text)[""].meanings] == ["a"]


def test_an_item_column_that_numbers_no_rows_is_an_attribute(read):
    for text in (
        "a,message,item\nx,ab,cup\ny,cd,pot\n",
        "a,message,item\nx,ab,1\ny,cd,1\ny,ef,2\n",
    ):
        assert list(read(text)[""].meanings) == ["a", "item"]


def test_groups_whose_values_hold_commas_stay_apart(read):
    text = 'g,"h,i",x,message\n"a, b",c,1,ab\na,"b, c",1,cd\n'
    assert [len(language) for language in read(text, by=["g", "h,i"]).values()] == [1, 1]


@pytest.mark.parametrize(
    ("name", "text", "setting"),
    [
        ("a.csv", CLEAN, {"sheet": "Words"}),
        ("a.jsonl", '{"a": 1, "message": "ab"}', {"separator": "tab"}),
        ("a.jsonl", '{"a": 1, "message": "ab"}', {"header": False}),
    ],
)
def test_a_setting_that_the_format_has_no_use_for_is_refused(read, name, text, setting):
    with pytest.raises(GamebiasError, match=f"{next(iter(setting))}.* has no effect"):
        read(text, name, **setting)
