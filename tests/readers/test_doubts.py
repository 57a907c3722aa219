"""A doubtful language file gives the clean file's numbers, or a refusal that names the way on."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file
from scipy import stats

from gamebias import GamebiasError, GamebiasWarning, Part, measure, train
from gamebias.cli import main
from gamebias.datasets.table import table
from gamebias.readers.fixed import file
from tests.studies import tiny_config

pytestmark = pytest.mark.filterwarnings("ignore::gamebias.errors.GamebiasWarning")

FORMS, TINTS = {"cube": "ka", "ball": "lu", "cone": "mi"}, {"tan": "so", "teal": "te", "red": "ny"}
CLEAN = pd.DataFrame(
    [(form, tint, FORMS[form] + TINTS[tint]) for form, tint in product(FORMS, TINTS)],
    columns=["form", "tint", "message"],
)
NAMES = ["topsim", "posdis", "bosdis", "message_entropy", "mean_length"]


def numbers(data, **options):
    return measure(data, permutations=0, **options)[NAMES].round(9).to_numpy().tolist()


def edited(column, value, row=4, frame=CLEAN):
    frame = frame.copy()
    frame.loc[row, column] = value
    return frame


@pytest.fixture
def save(tmp_path):
    def save(frame, name="a.csv", **options):
        text = frame if isinstance(frame, str) else frame.to_csv(index=False, **options)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN.assign(picture=[f"p{i}" for i in range(9)]),
        CLEAN.assign(number=[3, 1, 2, 9, 8, 7, 4, 6, 5]),
        CLEAN.assign(stimulus_id=np.arange(9) ** 2),
        pd.concat([CLEAN.assign(picture=list("abcdefghi"))] * 3).assign(trial=range(27)),
        CLEAN.assign(picture=list("abcdefghi"), split="train").iloc[:, [3, 0, 1, 4, 2]],
    ],
)
def test_a_column_that_names_the_items_is_no_attribute(save, frame):
    with pytest.warns(GamebiasWarning, match="only names them"):
        assert numbers(save(frame)) == numbers(frame) == numbers(CLEAN)
    assert list(table(path=save(frame)).meanings) == ["form", "tint"]


def test_names_are_found_in_each_group_and_in_a_small_table_and_can_be_asked_for():
    named = CLEAN.assign(picture=list("abcdefghi"))
    groups = pd.concat([named.assign(lab=lab) for lab in "xy"])
    assert numbers(groups, by="lab") == numbers(CLEAN) * 2
    assert numbers(named.iloc[[0, 1, 3, 4]])[0][:2] == [1, 1]
    assert measure(named, meaning=["picture", "form", "tint"])["posdis"].item() == 0


def test_a_constant_column_is_no_attribute_and_one_of_remarks_is_asked_about(save):
    assert table(path=save(CLEAN.assign(lab="x"))).content == table(path=save(CLEAN)).content
    with pytest.raises(GamebiasError, match=r"'remarks' is missing in most rows.*ignore="):
        measure(edited("remarks", "tired"))


@pytest.mark.parametrize("form", ["({:.1f})", "{:.1f}-", "1\xa000{:.1f}", "{:.1f} cm", "{:.0f}0%"])
def test_numbers_in_another_form_are_not_taken_for_names(save, form):
    sizes = ["0.5", *(form.format(i + 0.3) for i in range(8))]
    with pytest.raises(GamebiasError, match="'size'"):
        table(path=save(CLEAN.assign(size=sizes)))


def test_an_edited_objects_game_dump_is_not_taken_for_a_corpus(save):
    with pytest.raises(GamebiasError, match="row 1: expected target"):
        measure(save("Round one\n1.0,1.0 -> 1.0,1.0; 2.0,3.0 -> 4,0 -> 0 (label=0)\n", "a.txt"))


def test_a_finer_attribute_with_copies_stays(save):
    frame = pd.DataFrame({"digit": np.arange(40) % 10}).assign(odd=lambda f: f["digit"] % 2)
    assert list(table(path=save(frame)).meanings) == ["digit", "odd"]


def test_other_whole_numbers_that_differ_in_every_row_are_asked_about():
    frame = CLEAN.assign(angle=np.arange(9) * 40)
    with pytest.raises(GamebiasError, match=r"numeric=\['angle'\].*ignore='angle'.*in meaning"):
        measure(frame)


def test_measurements_are_quantities_as_in_a_table():
    frame = CLEAN.assign(length=np.linspace(1.5, 9.25, 9))
    assert numbers(frame) == numbers(frame, numeric="length") != numbers(CLEAN)
    assert numbers(frame, numeric=[], meaning=["form", "tint", "length"])[0][1] == 0


def test_whole_numbers_beside_measurements_are_asked_about(save):
    frame = pd.DataFrame({"length": np.arange(60) / 7, "mass": np.arange(60) % 30 * 50})
    with pytest.raises(GamebiasError, match=r"numeric=\[length,mass\].*numeric=\[length\]"):
        table(path=save(frame))
    assert table(path=save(frame), numeric=["length"]).sizes == [60, 30]


def test_one_hot_columns_are_decoded_unless_they_are_named(save):
    frame = pd.get_dummies(CLEAN, columns=["form", "tint"], dtype=int)
    assert numbers(frame) == numbers(CLEAN)
    assert table(path=save(frame)).sizes == [3, 3]
    assert table(path=save(frame), columns=list(frame)[1:]).sizes == [2] * 6


@pytest.mark.parametrize("slip", ["Ball", "BALL", "ball.", "\uff42\uff41\uff4c\uff4c"])
def test_values_that_are_alike_are_refused_merged_or_kept(save, slip):
    path = save(edited("form", slip))
    with pytest.raises(GamebiasError, match=r"row 6: .*spellings='merge'.*spellings='keep'"):
        measure(path)
    assert numbers(path, spellings="merge") == numbers(CLEAN)
    assert numbers(path, spellings="keep") == numbers(edited("form", "other"))
    with pytest.raises(GamebiasError, match=r"dataset\.spellings=merge"):
        table(path=path)
    assert table(path=path, spellings="keep").sizes == [4, 3]
    assert table(path=path, spellings="merge").content == table(path=save(CLEAN)).content


@pytest.mark.parametrize("other", ["", "n/a", "?", "None"])
def test_two_spellings_of_a_missing_value_are_alike(other):
    frame = edited("form", other, frame=CLEAN.replace("ball", "NA"))
    with pytest.raises(GamebiasError, match="has both"):
        measure(frame)
    assert numbers(frame, spellings="merge") == numbers(CLEAN)


@pytest.mark.parametrize("slip", ["Lute", "LUTE", "lute.", "\uff4cute"])
def test_a_message_that_may_be_mistyped_is_refused_merged_or_kept(slip):
    frame = edited("message", slip)
    with pytest.raises(GamebiasError, match=r"row 4: .*message_spellings='merge'.*'keep'"):
        measure(frame)
    assert numbers(frame, message_spellings="merge") == numbers(CLEAN)
    assert numbers(frame, message_spellings="keep") != numbers(CLEAN)


def test_capitals_inside_messages_are_symbols():
    assert measure(messages=["aA", "aB", "bA", "bB"])["distinct_messages"].item() == 4
    with pytest.raises(GamebiasError, match="message_spellings"):
        measure(messages=["a", "A", "b"])


@pytest.mark.parametrize(
    ("messages", "symbol"),
    [
        (["1 0 0", "1 2 0", "2 1 3"], "0"),
        (["1 2 0", "2 1 3", "2 2 1"], "0"),
        (["1 0 2 0", "2 1 3 0"], "0"),
        (["100", "120", "213"], "0"),
        (["1 -1 -1", "0 2 -1", "2 1 0"], "-1"),
        (["a <eos> <pad> <pad>", "a b <eos> <pad>"], "<eos>"),
    ],
)
def test_padding_is_never_measured_unasked(messages, symbol):
    with pytest.raises(GamebiasError, match=f"eos='{symbol}' .* eos=False"):
        measure(messages=messages)
    cut, whole = (measure(messages=messages, eos=e)["mean_length"].item() for e in (symbol, False))
    assert cut < whole


def test_a_table_laid_out_like_a_runs_is_still_checked(save):
    with pytest.raises(GamebiasError, match="eos='0'"):
        measure(save("a,split,message\nx,train,1 0 0\ny,test,1 2 0\nz,test,2 2 1\n"))
    with pytest.raises(GamebiasError, match="ambiguous"):
        measure(save("a,split,message\nx,train,112\ny,test,121\n"))


def test_abbreviation_counts_words_even_where_they_share_a_meaning():
    rng = np.random.default_rng(0)
    lengths, counts = rng.permutation(12) + 1, rng.permutation(12) + 1
    frame = pd.DataFrame({"message": ["a" * n for n in lengths], "n": counts})
    frame["rating"] = rng.integers(3, size=12)
    found = measure(frame, frequency="n", measures=["abbreviation"])["abbreviation"].item()
    assert found == pytest.approx(stats.spearmanr(counts, lengths).statistic)


@pytest.mark.parametrize("row", ["name,name,word", "# a pause,x,y"])
def test_a_row_that_may_be_no_item_is_refused_or_kept(save, row):
    header, *rows = CLEAN.to_csv(index=False).splitlines()
    path = save("\n".join([header, row, *rows]))
    with pytest.raises(GamebiasError, match=r"row 2: this looks like .*all_rows=True"):
        measure(path)
    assert measure(path, all_rows=True)["items"].item() == 10


def test_columns_that_are_not_used_may_hold_anything(save, tmp_path):
    wide = {f"w{i}": 0 for i in range(1200)}
    records = [row | {"votes": wide} for row in CLEAN.to_dict("records")]
    lines = save("\n".join(map(json.dumps, records)), "a.jsonl")
    twice = pd.concat([CLEAN, *[CLEAN["form"].rename("note")] * 2], axis=1)
    arrays = {name: column.to_numpy(str) for name, column in CLEAN.items()}
    np.savez(tmp_path / "a.npz", **arrays, vocabulary=range(5))
    columns = save(json.dumps(CLEAN.to_dict("list") | {"vocabulary": [1, 2]}), "a.json")
    for data, unused in (
        (lines, "votes"),
        (save(pd.json_normalize(records), "wide.csv"), "votes"),
        (save(twice), "note"),
        (twice, "note"),
        (save(twice.iloc[:, :4].rename(columns={"note": ""}), "b.csv"), "column_4"),
        (tmp_path / "a.npz", "vocabulary"),
        (columns, "vocabulary"),
    ):
        with pytest.raises(GamebiasError):
            measure(data)
        assert numbers(data, meaning=["form", "tint"]) == numbers(CLEAN)
        assert numbers(data, ignore=unused) == numbers(CLEAN)
    for path in (lines, save(twice)):
        assert table(path=path, columns=["form", "tint"]).sizes == [3, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,message\n1,kaso\n2,(l)us(o)\n3,kate\n", r"row 3: .*symbols='characters'"),
        ('a,message\n1,"a,b"\n2,"(a,c),b,(d,c)"\n3,"b,a"\n', r"row 3: .*symbols='commas'"),
        ("ka,lu,so\nka,lu,so\nka,mi,te\n", "row 2: .*header=False"),
    ],
)
def test_an_error_names_the_odd_row_and_the_flag_that_helps(save, text, cause):
    with pytest.raises(GamebiasError, match=cause):
        measure(save(text))


def test_a_flag_must_serve_one_of_the_files(save, capsys):
    csv, lines = save(CLEAN), save(CLEAN.to_json(orient="records", lines=True), "a.jsonl")
    flags = ["--separator", "comma", "--permutations", "0"]
    assert main(["measure", str(lines), str(csv), *flags]) == 0
    assert main(["measure", str(lines), *flags]) == 2
    assert "--separator comma has no effect on JSON" in capsys.readouterr().err
    with pytest.raises(GamebiasError, match="sheet='a' has no effect"):
        measure(CLEAN, sheet="a")
    with pytest.raises(GamebiasError, match=r"dataset\.sheet=a has no effect"):
        table(path=csv, sheet="a")


def test_a_language_is_read_from_safetensors(tmp_path):
    grid = np.array(list(product(range(3), repeat=2)))
    save_file({"meanings": grid, "messages": grid + np.array([1, 4])}, tmp_path / "a.safetensors")
    assert numbers(tmp_path / "a.safetensors")[0][:2] == [1, 1]


def test_a_fixed_language_follows_the_same_rules(save):
    dataset = table(path=save(CLEAN, "items.csv"))
    padded = edited("form", "Ball").assign(message=[f"{i + 1} 0 0" for i in range(9)], split="?")

    def lengths(**options):
        return set(Part(file, path=save(padded), **options).build(dataset, None).lengths)

    with pytest.raises(GamebiasError, match=r"language\.eos=.*0.* language\.eos=false"):
        lengths()
    assert (lengths(eos=0), lengths(eos=False)) == ({1}, {3})


@pytest.mark.parametrize("kind", ["table", "features"])
def test_a_runs_language_gives_the_runs_numbers(save, tmp_path, kind):
    """With quantities, and with different inputs that share a meaning."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(["a", "A"], 30), "tint": rng.choice(["x", "y"], 30)})
    frame = frame.assign(size=rng.choice([1, 2, 9], 30), heading=rng.normal(180, 90, 30).round(2))
    words = ["dataset.numeric=[size]", "dataset.circular={heading:360}"]
    if kind == "features":
        words = ["dataset.features=all", "dataset.distance=attributes"]
    words += [f"dataset={kind}", f"dataset.path={save(frame)}", "dataset.spellings=keep"]
    words += ["game=reconstruction", "train.epochs=40", "train.lr=0.01"]
    run = train(tiny_config(tmp_path, *words, "transfer.epochs=0"))
    [found] = numbers(run.path / "language.csv")
    assert found == pytest.approx(run.curve().iloc[-1][NAMES].tolist(), abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_columns_that_say_nothing_never_change_a_random_languages_numbers(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(4, size=(40, 3)), columns=["p", "q", "r"])
    frame["message"] = ["".join(rng.choice(list("klm"), 3)) for _ in range(40)]
    picture = "pic" + frame[["p", "q", "r"]].astype(str).agg("".join, axis=1)
    cluttered = frame.assign(trial=rng.permutation(40), picture=picture, lab="x")
    assert numbers(cluttered[rng.permutation(cluttered.columns)]) == numbers(frame)
