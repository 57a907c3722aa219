"""The dictionary on languages whose words are known: python -m benchmarks.dictionary WHAT.

`chance` counts the random languages that get any word, `recovery` looks for words that were put
there, and `speed` gives the time and the memory for 10,000 items of 10 symbols.
"""

import argparse
import itertools
import resource
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from gamebias.language import PAD, Language
from gamebias.metrics.lexicon.dictionary import Dictionary

Rng = np.random.Generator
# The attributes' sizes, the vocabulary and the longest message.
SHAPES = [
    ((3, 3), 3, 2),
    ((4, 6), 12, 6),
    ((8, 8), 8, 2),
    ((8, 8), 2, 10),
    ((2,) * 8, 5, 5),
    ((10, 10, 10), 20, 4),
    ((10, 10, 10, 10), 10, 10),
]


def grid(sizes: tuple[int, ...]) -> np.ndarray:
    return np.array(list(itertools.product(*map(range, sizes))))


def language_of(meanings: np.ndarray, messages: np.ndarray) -> Language:
    symbols = tuple(map(str, range(messages.max() + 1)))
    return Language(pd.DataFrame(meanings), messages, symbols)


def zipf(count: int) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1)
    return weights / weights.sum()


def uniform(meanings: np.ndarray, vocabulary: int, length: int, rng: Rng) -> Language:
    return language_of(meanings, rng.integers(vocabulary, size=(len(meanings), length)))


def skewed(meanings: np.ndarray, vocabulary: int, length: int, rng: Rng) -> Language:
    """Symbols, whole messages and values have unequal frequencies, and lengths vary."""
    messages = rng.choice(vocabulary, (len(meanings), length), p=zipf(vocabulary))
    messages[np.arange(length) > rng.integers(length, size=(len(meanings), 1))] = PAD
    messages = messages[rng.choice(len(messages), len(messages), p=zipf(len(messages)))]
    kept = rng.random(len(meanings)) < 1 / np.sqrt(1 + meanings[:, 0])
    return language_of(meanings[kept], messages[kept])


def copied(meanings: np.ndarray, vocabulary: int, length: int, rng: Rng) -> Language:
    """The first items have many copies, so some values are far commoner than others."""
    language = uniform(meanings, vocabulary, length, rng)
    rows = rng.choice(len(meanings), 10 * len(meanings), p=zipf(len(meanings)))
    return language_of(meanings[rows], language.messages[rows])


def respoken(meanings: np.ndarray, vocabulary: int, length: int, rng: Rng) -> Language:
    """The same, but a fifth of each copy's symbols are drawn again."""
    language = copied(meanings, vocabulary, length, rng)
    return replace(language, messages=misspelt(language.messages, vocabulary, 0.2, rng))


def misspelt(messages: np.ndarray, vocabulary: int, share: float, rng: Rng) -> np.ndarray:
    others = rng.integers(vocabulary, size=messages.shape)
    return np.where(rng.random(messages.shape) < share, others, messages)


KINDS: list[Callable[..., Language]] = [uniform, skewed, copied, respoken]


def chance(languages: int) -> None:
    print("| Values | Vocabulary | Length | Languages |", *(f"{k.__name__} |" for k in KINDS))
    for sizes, vocabulary, length in SHAPES:
        meanings, rng = grid(sizes), np.random.default_rng(0)
        count = languages if len(meanings) < 1000 else languages * 2 // 5
        shares = [
            np.mean(
                [
                    bool(Dictionary.of(kind(meanings, vocabulary, length, rng)).words)
                    for _ in range(count)
                ]
            )
            for kind in KINDS
        ]
        cells = [
            " × ".join(map(str, sizes)),
            vocabulary,
            length,
            count,
            *(f"{s:.1%}" for s in shares),
        ]
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def planted(
    sizes: tuple[int, ...], vocabulary: int, lengths: tuple[int, int], shuffled: bool, rng: Rng
) -> tuple[Language, set[tuple]]:
    """Each value has a random word of its own, and a message is its item's words in a row."""
    forms: dict[tuple[int, int], tuple[int, ...]] = {}
    for value in [(a, v) for a, size in enumerate(sizes) for v in range(size)]:
        while value not in forms:
            form = tuple(
                rng.integers(vocabulary, size=rng.integers(*lengths, endpoint=True)).tolist()
            )
            if form not in forms.values():
                forms[value] = form
    messages = []
    for meaning in grid(sizes):
        order = rng.permutation(len(sizes)) if shuffled else range(len(sizes))
        messages.append([symbol for a in order for symbol in forms[a, meaning[a]]])
    language = Language.from_messages(pd.DataFrame(grid(sizes)), messages, None, range(vocabulary))
    return language, {(form, (a,), (v,)) for (a, v), form in forms.items()}


def recovery(languages: int) -> None:
    print(
        "| Values | Vocabulary | Word length | Order | Found | Listed that are right | Accuracy |"
    )
    for sizes, (vocabulary, lengths), shuffled in itertools.product(
        [(8, 8), (6, 6, 6)], [(6, (2, 2)), (26, (1, 3)), (26, (2, 4)), (6, (2, 4))], [False, True]
    ):
        rng, results = np.random.default_rng(0), []
        for _ in range(max(languages // 50, 1)):
            language, true = planted(sizes, vocabulary, lengths, shuffled, rng)
            dictionary = Dictionary.of(language)
            listed = [(word.form, word.attributes, word.values) for word in dictionary.words]
            right = len(true.intersection(listed))
            results.append([right / len(true), right / max(len(listed), 1), dictionary.accuracy()])
        cells = [" × ".join(map(str, sizes)), vocabulary, "{} to {}".format(*lengths)]
        cells += ["free" if shuffled else "fixed", *(f"{r:.2f}" for r in np.mean(results, axis=0))]
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def speed(_: int) -> None:
    rng, meanings = np.random.default_rng(0), grid((10, 10, 10, 10))
    regular = meanings[:, [0, 0, 1, 1, 1, 2, 2, 2, 3, 3]]
    pairs = [(i % 4, (i + 1 + i // 4) % 4) for i in range(10)]
    tangled = [rng.integers(10, size=(10, 10))[meanings[:, a], meanings[:, b]] for a, b in pairs]
    wide = rng.integers(4, size=(10_000, 10))
    languages = {
        "random": uniform(meanings, 10, 10, rng),
        "compositional": language_of(meanings, regular),
        "compositional, a fifth misspelt": language_of(meanings, misspelt(regular, 10, 0.2, rng)),
        "ten attributes": language_of(wide, misspelt(wide, 4, 0.1, rng)),
        "each symbol for two attributes": language_of(meanings, np.stack(tangled, axis=1)),
        "1,000 holistic messages": language_of(
            meanings, rng.integers(10, size=(1000, 10)).repeat(10, axis=0)
        ),
    }
    print("| Language | Words | Accuracy | CPU seconds | Peak MB so far |")
    for name, language in languages.items():
        start, dictionary = time.process_time(), Dictionary.of(language)
        words, accuracy = len(dictionary.words), dictionary.accuracy()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"| {name} | {words} | {accuracy:.2f} | {time.process_time() - start:.1f} | {peak} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["chance", "recovery", "speed"])
    parser.add_argument("--languages", type=int, default=1000, help="in a cell of small ones")
    arguments = parser.parse_args()
    globals()[arguments.what](arguments.languages)
