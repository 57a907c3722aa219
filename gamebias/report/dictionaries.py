"""A language's dictionary as the page shows it: a few sentences, and its words."""

from typing import Any

from gamebias.measures import Undefined
from gamebias.metrics.lexicon.dictionary import Dictionary, spelt
from gamebias.metrics.lexicon.words import Word, surest_first
from gamebias.words import count, listed


def shown_dictionary(dictionary: Dictionary, *, is_tested: bool) -> dict[str, Any]:
    """`is_tested` asks for its accuracy. `order` is that in which the words are read."""
    rows, attributes, words = dictionary.rows, dictionary.attributes, dictionary.words
    items = count(len(rows.train), "training item" if len(rows.test) else "item")
    source = f"a fixed sample of {items}" if len(rows.train) < rows.distinct else f"its {items}"
    found = count(len(words), "word") if words else "No word"
    sentences = [f"{found} {'stand' if len(words) > 1 else 'stands'} out from chance in {source}."]
    if is_tested:
        sentences += _accuracy(dictionary)
    if attributes.binned:
        sentences.append(f"Quantities are cut into ranges: {listed(attributes.binned)}.")
    if attributes.left_out:
        sentences.append(
            "Attributes are left out if all items have one value, or no two have the same: "
            f"{listed(attributes.left_out)}."
        )
    return {
        "text": " ".join(sentences),
        "words": [_shown_word(dictionary, word) for word in words],
        "order": surest_first(words),
    }


def no_dictionary(reason: str) -> dict[str, Any]:
    return {"text": f"It has no dictionary, because {reason}.", "words": [], "order": []}


def _accuracy(dictionary: Dictionary) -> list[str]:
    try:
        accuracy = dictionary.accuracy()
    except Undefined as reason:
        return [f"Its accuracy is undefined, because {reason}."]
    tested = "the held-out items" if len(dictionary.rows.test) else "items left out in turn"
    sentence = f"The dictionary reads {accuracy:.0%} of the values of {tested}."
    return [sentence] if dictionary.words else []


def _shown_word(dictionary: Dictionary, word: Word) -> dict[str, Any]:
    names, values = dictionary.attributes.names, dictionary.attributes.values
    pairs = zip(word.attributes, word.values, strict=True)
    vocabulary = dictionary.language.vocabulary
    return {
        "form": spelt(dictionary.language, word.form),
        "symbols": [vocabulary[symbol] for symbol in word.form],
        "position": word.position,
        "attributes": list(map(int, word.attributes)),
        "sense": " & ".join(f"{names[a]}={values[a][v]}" for a, v in pairs),
        "numbers": [f"{word.npmi:.2f}", f"{word.p:.2g}", f"{word.items:,}"],
    }
