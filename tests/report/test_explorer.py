"""The page's explorer of languages, driven in Chromium and checked against the runs' own files."""

import shutil
from dataclasses import replace
from functools import cache

import jinja2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import gamebias
from gamebias import Language, load_study, train
from gamebias.analysis.stored_languages import Items, stored_languages
from gamebias.analysis.tasks import tasks_of
from gamebias.files import read_text_csv
from gamebias.metrics.lexicon.dictionary import Dictionary
from gamebias.report import languages
from tests.analysis.simulated import write_run
from tests.report.test_page import CUT_OFF
from tests.studies import tiny_config

SECTION = """<!doctype html><meta charset="utf-8">
<style>{% include "page.css" %}{% include "languages.css" %}</style>
{% include "languages.html.jinja" %}<script>{% include "languages.js" %}</script>"""
MARKUP = "</script><img src=x onerror=alert(1)>"
SIDES = [("dark", 0), ("red", 250)]


@cache
def section():
    loader = jinja2.PackageLoader("gamebias.report", ".")
    return jinja2.Environment(loader=loader, autoescape=True).from_string(SECTION)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def explore(browser):
    """Opens the section alone, as a phone would. No page may raise, ask or fetch anything."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith("data:") or faults.append(request))

    def opened(folder):
        found = languages.explorer(load_study(folder))
        page.set_content(section().render(languages=found, pictures=lambda name: ""))
        page.wait_for_selector("#explorer-parts")
        return page

    yield opened
    assert page.evaluate(CUT_OFF) == [] and faults == []
    page.close()


def trained(folder, *words):
    return train(tiny_config(folder, "transfer.epochs=0", *words))


def rows_of(page, table):
    """Of all its pages."""
    return page.evaluate(
        """name => {
        const rows = [], next = document.querySelector("#explorer [name=next]");
        for (;;) {
            rows.push(...[...document.querySelectorAll(`#explorer-${name} tbody tr`)]
                .map(row => [...row.cells].map(cell => cell.textContent)));
            if (name != "items" || next.ariaDisabled == "true") return rows;
            next.click();
        }}""",
        table,
    )


def messages_of(page):
    return [row[-2].replace("(empty)", "") for row in rows_of(page, "items")]


def choose(page, **labels):
    for name, label in labels.items():
        page.locator(f"#explorer-choices [name={name}]").select_option(label=label)


def with_language(run, language):
    record = run.record()
    record.training.digests["language.csv"] = run.save_language(language)
    run.save_record(record)
    return run


def test_every_seed_generation_and_sender_shows_its_own_file(tmp_path, explore):
    small = ["dataset.values=2", "train.epochs=4", "train.lr=0.05"]
    generations = ["protocol=iterated", "protocol.every=2", "condition=chain"]
    runs = [trained(tmp_path, *small, *generations, f"seed={seed}") for seed in (0, 1)]
    crowd = trained(tmp_path, *small, "protocol=population", "train.snapshot_every=2")
    page, seen = explore(tmp_path / "default"), set()

    def check(file):
        said = list(read_text_csv(file)["message"])
        assert messages_of(page) == said
        assert "/".join(file.parts[-2:]) in page.inner_text("#explorer-language")
        seen.add(tuple(said))

    choose(page, condition="chain")
    assert not page.get_by_label("Sender").is_visible()
    for seed, run in enumerate(runs):
        page.get_by_label("Seed").select_option(index=seed)
        choose(page, stage="generation 0, epoch 2")
        check(run.path / "history/epoch-000002.csv")
        choose(page, stage="generation 1, epoch 4, final")
        check(run.path / "language.csv")
    choose(page, condition="referential")
    assert page.get_by_label("Sender").locator("option").all_inner_texts() == list("0123")
    check(crowd.path / "language.csv")
    choose(page, sender="2")
    check(crowd.path / "senders/sender-2.csv")
    choose(page, stage="epoch 2")
    check(crowd.path / "history/epoch-000002-sender-2.csv")
    assert len(seen) > 3


def test_a_meaning_is_looked_up_by_keyboard_and_leads_to_what_shares_its_message(tmp_path, explore):
    for seed, topsim in enumerate([0.1, 0.5, 0.3]):
        write_run(tmp_path, seed, topsim=topsim)
    page = explore(tmp_path)
    assert page.locator("[name=run] :checked").inner_text() == "2 (topsim 0.30, median)"
    page.get_by_label("shape").focus()
    for key in ("3", "Tab", "2", "Tab", "4"):
        page.keyboard.press(key)
    assert rows_of(page, "items") == [["3, 2, 4", "test", "4 1 6", "18"]]
    assert "17 other items have this message" in page.inner_text("#explorer-item")
    page.get_by_role("button", name="Show them").press("Enter")
    assert messages_of(page) == ["4 1 6"] * 18
    page.keyboard.press("Enter")  # the focus has moved to "Show all"
    assert page.inner_text("#explorer-found output") == "216 items"
    page.get_by_label("Seed").select_option(index=0)
    assert "shape=3, colour=2, size=4" in page.inner_text("#explorer-item")
    page.locator("#explorer-words").get_by_role("button", name="5").click()
    assert {message[0] for message in messages_of(page)} == {"5"}
    page.get_by_label("Search").fill("message = 3 1 6")
    assert messages_of(page) == ["3 1 6"] * 18
    page.get_by_label("Search").fill("nothing")
    assert rows_of(page, "items") == [] and not page.is_visible("#explorer-item")


def test_words_and_glosses_are_the_dictionary_s_and_a_user_s_text_stays_text(tmp_path, explore):
    """Words of one to three symbols in any order, with stray symbols and an empty message."""
    rng = np.random.default_rng(0)
    shapes = [MARKUP, "=1+1", "c", "d", "e", "f"]
    meanings = pd.DataFrame([(s, n) for s in shapes for n in range(6)] * 3, columns=[MARKUP, "n"])
    forms = {
        value: [f"<{symbol}" for symbol in rng.integers(9, size=1 + i % 3)]
        for i, value in enumerate([*shapes, *range(6)])
    }
    messages = [
        [symbol for value in rng.permutation(row) for symbol in forms[value]]
        + [f"<{stray}" for stray in rng.integers(9, size=rng.integers(2))]
        for row in meanings.to_numpy()
    ]
    language = Language.from_messages(meanings, [[], *messages[1:]], np.arange(108) % 9 == 8)
    language = replace(language, copies=np.arange(len(meanings)))
    run = with_language(write_run(tmp_path, 0, condition=MARKUP), language)
    page = explore(tmp_path)
    expected = gamebias.dictionary(run.path / "language.csv")
    words = rows_of(page, "words")
    assert len(words) >= 6 and [row[0] for row in words] == list(expected["form"])
    assert [row[2] for row in words] == list(expected["attribute"] + "=" + expected["value"])
    assert page.locator("[name=condition] option").all_inner_texts() == [MARKUP]
    glosses = page.evaluate(
        """() => {
        const found = [], next = document.querySelector("#explorer [name=next]");
        for (;;) {
            for (const button of document.querySelectorAll("#explorer-items button")) {
                button.click();
                found.push([...document.querySelectorAll(".gloss button")]
                    .map(piece => [...piece.children].map(part => part.textContent)));
            }
            if (next.ariaDisabled == "true") return found;
            next.click();
        }}"""
    )
    dictionary = Dictionary.of(language)
    read = dictionary.parse(np.arange(len(language)))
    for row, (pieces, message) in enumerate(zip(glosses, [[], *messages[1:]], strict=True)):
        assert " ".join(form for form, _ in pieces).split() == message
        starts = np.cumsum([0, *(len(form.split()) for form, _ in pieces)])
        senses = {(at, sense) for at, (_, sense) in zip(starts, pieces, strict=False)}
        assert {each for each in senses if each[1] != "no word"} == {
            (at, "=".join(dictionary.sense(dictionary.words[word])))
            for at, word in zip(read.positions[row], read.words[row], strict=True)
            if word >= 0
        }


def test_a_picture_is_found_by_its_file_s_name(tmp_path, explore):
    colours = {f"{side}/{i} & co.png": (r, 25 * i, 0) for side, r in SIDES for i in range(8)}
    for name, colour in colours.items():
        (tmp_path / "album" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), colour).save(tmp_path / "album" / name)
    album = ["dataset=images", f"dataset.path={tmp_path / 'album'}", "dataset.size=8"]
    run = trained(tmp_path, *album, "train.epochs=1")
    assert list(read_text_csv(run.path / "pictures.csv")["file"]) == list(colours)
    page = explore(tmp_path / "default")
    page.get_by_label("Search").fill("RED/5")
    ((_, label, file, _, message, _),) = rows_of(page, "items")
    assert (label, file) == ("red", "red/5 & co.png")
    assert message == run.language().to_frame()["message"][8 + 5]
    middle = "canvas => [...canvas.getContext('2d').getImageData(16, 16, 1, 1).data]"
    shown = page.locator("#explorer-item canvas").evaluate(middle)
    np.testing.assert_allclose(shown[:3], colours[file], atol=6)

    (run.path / "pictures.csv").unlink()  # as in a run of an earlier release
    assert "its pictures have no names" in explore(run.path).inner_text("#explorer-language")


def test_a_dialogue_shows_each_task_s_turns(tmp_path, explore):
    run = trained(tmp_path, "game=dialogue", "dataset.values=2", "train.epochs=1")
    page, transcripts = explore(tmp_path / "default"), run.transcripts()
    assert messages_of(page) == list(run.language().to_frame()["message"])
    task = transcripts["task"].iloc[-1]
    choose(page, task=task)
    page.locator("#explorer-items button").nth(5).click()
    turns = transcripts.query("task == @task and item == '5'")
    lines = page.locator(".gloss").all()
    said = [" ".join(line.locator("b").all_inner_texts()) for line in lines]
    assert said == list(turns["message"]) and len(said) > 2
    assert page.locator(".gloss > small").all_inner_texts() == list(turns["speaker"])


def test_a_reply_s_words_are_of_its_task():
    meanings = pd.DataFrame(list(np.ndindex(6, 6)), columns=["a", "b"]).astype(str)
    rows = [
        (*meaning, item, "train", task, turn, speaker, message, 1)
        for item, meaning in meanings.iterrows()
        for task in "ab"
        for turn, speaker, message in [(1, "listener", "9"), (2, "sender", meaning[task])]
    ]
    tasks = list(tasks_of(pd.DataFrame(rows).rename(columns={0: "a", 1: "b"}).astype(str)))
    assert [task.name for task in tasks] == ["a", "b"]
    for task in tasks:
        words = Dictionary.of(task.language()).table()
        assert set(words["attribute"]) == {task.name} and words["form"].equals(words["value"])


def test_vectors_that_only_round_alike_are_not_shared(tmp_path, explore):
    vectors = np.array([0.5, 0.5, 0.501, 1]).reshape(4, 1, 1)
    language = Language.from_vectors(pd.DataFrame({"n": range(4)}), vectors)
    with_language(write_run(tmp_path, 0), language)
    page = explore(tmp_path)
    rows = [row[1:] for row in rows_of(page, "items")]
    assert rows == [["<0.50>", "2"], ["<0.50>", "2"], ["<0.50>", "1"], ["<1.00>", "1"]]
    assert "vectors" in page.inner_text("#explorer-dictionary")


def test_a_large_study_says_what_is_left_out_and_where_it_is(tmp_path, explore, monkeypatch):
    for agent in ("lstm", "gru"):
        for seed in range(3):
            write_run(tmp_path, seed, {"agent": agent}, topsim=seed / 10)
    for name, limit in {"MAX_FILES": 4, "MAX_ITEMS": 50, "MAX_DICTIONARY_COST": 0}.items():
        monkeypatch.setattr(languages, name, limit)
    page = explore(tmp_path)
    text = page.inner_text("#explorer")
    assert "Of 6 stored language files, this page has 4." in text and "history/" in text
    assert "the words of 2 languages were not looked for" in text
    assert "216 items with 12 distinct messages" in text and "sample of 50 items" in text
    assert [row[-1] for row in rows_of(page, "items")] == ["18"] * 50  # as among all the items
    for condition in range(2):
        page.get_by_label("Condition").select_option(index=condition)
        assert page.locator("[name=run] option").count() == 2 and rows_of(page, "words")
    page.get_by_label("Seed").select_option(index=0)
    assert "gamebias dictionary" in page.inner_text("#explorer-dictionary")


def test_the_data_keeps_to_its_size(tmp_path, monkeypatch):
    rng, meanings = np.random.default_rng(0), pd.DataFrame({"n": range(2000)})
    for seed in range(12):
        language = Language.from_messages(meanings, rng.integers(99, size=(2000, 8)))
        with_language(write_run(tmp_path, seed), language)
    monkeypatch.setattr(languages, "MAX_BYTES", 50_000)
    monkeypatch.setattr(languages, "MAX_DICTIONARY_COST", 0)
    found = languages.explorer(load_study(tmp_path))
    assert len(found.data) < 150_000 and "it leaves out" in " ".join(found.sentences)


def test_a_spreadsheet_s_order_is_undone_and_a_damaged_file_is_left_out(tmp_path):
    meanings = pd.DataFrame({"label": ["=a", "=a", "b", "b"]})
    language = Language.from_messages(meanings, [[1], [2], [3], [4]])
    runs = [with_language(write_run(tmp_path, seed), language) for seed in range(3)]
    header, *rows = (runs[1].path / "language.csv").read_text().splitlines()
    (runs[1].path / "language.csv").write_text("\n".join([header, *rows[::-1], ""]))
    (runs[2].path / "language.csv").write_text("\n".join([header, *rows[1:], ""]))
    study = load_study(tmp_path)
    for stored in stored_languages(study):
        if stored.result.record.seed < 2:
            assert Items.of(stored) == Items({"label": tuple(meanings["label"])}, {}, tuple("1234"))
    assert "It lacks 1 file that could not be read." in languages.explorer(study).sentences
