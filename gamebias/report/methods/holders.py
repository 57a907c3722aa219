"""From the sentences of each run to one list, in which each names what it holds for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gamebias.words import listed

_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?(?:e-\d+)?"
_WORD = r"(?<![^\s(])({})(?=[.,;:)]?(?:\s|$))"
_NUMBER = re.compile(_WORD.format(_DIGITS))
_NUMBER_OR_SPAN = re.compile(_WORD.format(f"{_DIGITS}(?: to {_DIGITS})?"))
LONG_LIST = 4  # from this many names, a shorter way to name them is looked for

# A sentence's words around its numbers, and how many sentences of that form came before it.
Form = tuple[tuple[str, ...], int]
Numbers = tuple[str, ...]
# Puts some of all the holders into words, to follow "In".
Naming = Callable[[Sequence[str], Sequence[str]], str]


def conditions_named(some: Sequence[str], everyone: Sequence[str]) -> str:
    """No list is ever cut short, since a reader must be able to tell which are meant."""
    if len(some) >= LONG_LIST:
        for word in re.split(r"[-\s,]+", some[0]):
            if len(word) > 2 and [name for name in everyone if word in name] == list(some):
                return f"the conditions with “{word}” in their names"
    return whole_list(some)


def whole_list(items: Sequence[object]) -> str:
    return listed(items, len(items))


def either(values: Iterable[Any]) -> str:
    *others, last = dict.fromkeys(map(str, values))
    return f"{', '.join(others)} or {last}" if others else last


def attributed(
    said: Mapping[str, Sequence[Sequence[str]]],
    naming: Naming = conditions_named,
    kind: str = "condition",
) -> list[str]:
    """`said` has the sentences of each run, by holder: a condition or a transfer.

    A sentence that is true of all names none. Where a holder's runs differ in a number, it becomes
    a span. Where holders differ in one number, one sentence gives that of each.
    """
    everyone = list(said)
    texts = {holder: _of_holder(holder, runs, naming, everyone) for holder, runs in said.items()}
    order: list[Form] = []
    holders: dict[Form, dict[Numbers, list[str]]] = defaultdict(lambda: defaultdict(list))
    partial = set()
    for holder, own in texts.items():
        forms = _by_form(list(own), _NUMBER_OR_SPAN)
        _insert(list(forms), order)
        for (form, numbers), is_partial in zip(forms.items(), own.values(), strict=True):
            holders[form][numbers].append(holder)
            if is_partial:
                partial.add(form)

    found: list[str] = []
    previous: Sequence[str] = ()  # those that the sentence before named at its start
    for form in order:
        words, variants = form[0], holders[form]
        slots = [len(set(values)) > 1 for values in zip(*variants, strict=True)]
        if sum(slots) == 1 and form not in partial:
            slot = slots.index(True)
            each = [f"{n[slot]} (in {naming(some, everyone)})" for n, some in variants.items()]
            first = next(iter(variants))
            found.append(_filled(words, [*first[:slot], either(each), *first[slot + 1 :]]))
            previous = ()
            continue
        for numbers, some in variants.items():
            sentence = _filled(words, numbers)
            if form in partial or some == everyone:
                found.append(sentence)
                previous = ()
            else:
                where = naming(some, everyone)
                if some == previous:
                    again = f"these {kind}s" if len(some) > 1 else f"that {kind}"
                    where = min(where, again, key=len)
                found.append(_within(where, sentence))
                previous = some
    return found


def _of_holder(
    holder: str, runs: Sequence[Sequence[str]], naming: Naming, everyone: Sequence[str]
) -> dict[str, bool]:
    """Each sentence, and whether it holds for only some of these runs, which it then says."""
    order: list[Form] = []
    seen: dict[Form, list[Numbers]] = defaultdict(list)
    for sentences, times in Counter(map(tuple, runs)).items():
        forms = _by_form(sentences, _NUMBER)
        _insert(list(forms), order)
        for form, numbers in forms.items():
            seen[form] += [numbers] * times
    found = {}
    for form in order:
        sentence = _filled(form[0], [_span(each) for each in zip(*seen[form], strict=True)])
        if is_partial := len(seen[form]) < len(runs):
            share = f"{len(seen[form]):,} of the {len(runs):,} runs"
            sentence = _within(f"{share} of {naming([holder], everyone)}", sentence)
        found[sentence] = is_partial
    return found


def _by_form(sentences: Sequence[str], number: re.Pattern) -> dict[Form, Numbers]:
    found: dict[Form, Numbers] = {}
    before: Counter[tuple[str, ...]] = Counter()
    for sentence in sentences:
        pieces = number.split(sentence)
        words = tuple(pieces[::2])
        found[words, before[words]] = tuple(pieces[1::2])
        before[words] += 1
    return found


def _insert(forms: Sequence[Form], order: list[Form]) -> None:
    """Each new form goes before the next one that is there already, so a treatment stays whole."""
    place = len(order)
    for form in reversed(forms):
        if form in order:
            place = order.index(form)
        else:
            order.insert(place, form)


def _span(numbers: Sequence[str]) -> str:
    ordered = sorted(set(numbers), key=lambda number: float(number.replace(",", "")))
    return ordered[0] if len(ordered) == 1 else f"{ordered[0]} to {ordered[-1]}"


def _filled(words: Sequence[str], numbers: Sequence[str]) -> str:
    return "".join(word + number for word, number in zip(words, [*numbers, ""], strict=True))


def _within(where: str, sentence: str) -> str:
    is_acronym = sentence[1:2].isupper()
    return f"In {where}, {sentence if is_acronym else sentence[0].lower() + sentence[1:]}"
