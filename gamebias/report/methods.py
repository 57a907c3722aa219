"""A methods paragraph, from the settings that the runs really had."""

from collections.abc import Iterable

from gamebias.analysis.conditions import Condition, shown
from gamebias.analysis.failures import size
from gamebias.analysis.results import Analysis
from gamebias.report import channel_words
from gamebias.report.frequency_words import frequency_sentences
from gamebias.report.planning import stopping
from gamebias.report.round_words import (
    early_ends,
    epochs_trained,
    round_sentences,
    stopping_sentences,
)
from gamebias.report.setting_words import Describer, either
from gamebias.report.value_words import value_sentences
from gamebias.report.wording import percent
from gamebias.sections import Transfer
from gamebias.words import count, listed


def methods(study: Analysis) -> str:
    words = Describer(study.conditions)
    design = [*_design(study, words), *_training(study, words), *words.others()]
    return " ".join([*design, *_measures(study), *_transfer(study), *_statistics(study)])


def _design(study: Analysis, words: Describer) -> Iterable[str]:
    conditions = study.conditions
    sizes = either(count(size(c), c.unit) for c in conditions)
    names = listed([c.name for c in conditions])
    each = " each" if len(conditions) > 1 else ""
    yield f"We studied {count(len(conditions), 'condition')} ({names}), with {sizes}{each}."
    yield f"The items were {words.parts('dataset', conditions)}."
    if encoded := [c for c in conditions if c.settings.get("dataset.encoder")]:
        yield f"The agents saw them as embeddings from {words.value('dataset.encoder', encoded)}."
    data = [r.record.data for c in conditions for r in c.finished]
    yield (
        f"Each run held out {words.parts('split', conditions)}, which left "
        f"{_span(d.train for d in data)} items for training and {_span(d.test for d in data)} for "
        "testing."
    )
    yield from frequency_sentences(study, words)
    for kind, verb in (("imported", "were imported"), ("reference", "were built as references")):
        if given := [c.name for c in conditions if c.kind == kind]:
            yield f"The languages of {listed(given)} {verb}, not trained."


def _training(study: Analysis, words: Describer) -> Iterable[str]:
    if not (trained := [c for c in study.conditions if c.kind == "trained"]):
        return
    of_vectors = [c for c in trained if c.has_vector_messages and not c.is_taught]
    if speaking := [c for c in trained if not c.is_taught and c not in of_vectors]:
        who = f"In {listed([c.name for c in speaking])}, a" if of_vectors else "A"
        ends = "up to " * any(c.settings.get("channel.eos") for c in speaking)
        length = words.value("channel.length", speaking)
        yield (
            f"{who} sender described each item with {ends}{length} "
            f"{'symbol' if length == '1' else 'symbols'} from a vocabulary of "
            f"{words.value('channel.vocab_size')}, and learned through "
            f"{words.parts('channel', speaking)}."
        )
        if annealed := [c for c in speaking if "channel.decay" in c.changed]:
            yield (
                f"In {listed([c.name for c in annealed])}, the temperature was multiplied by "
                f"{words.value('channel.decay', annealed)} after each epoch, down to "
                f"{words.value('channel.min_temperature', annealed)}."
            )
    yield from channel_words.vector_messages(study, words, of_vectors)
    if taught := [c for c in trained if c.is_taught]:
        yield f"A fixed language ({words.parts('language', taught)}) took the sender's place."
    yield from channel_words.training_noise(study, words)
    yield f"From the message, a listener {words.parts('game', trained)}."
    yield from round_sentences(words, trained)
    yield f"The agents were {words.parts('agent', trained)}."
    if any(c.settings["listener"] != "as the agent" for c in trained):
        yield f"Of those, the listeners were {words.parts('listener', trained)}."
    if any(c.settings["protocol"] != "pair" for c in trained):
        yield f"In training, {words.parts('protocol', trained)}."
    words.said.add("train.batch_size")
    sizes = (
        _batch(c.settings["train.batch_size"], c.settings.get("train.batches"), c) for c in trained
    )
    limit = "up to " if early_ends(epochs_trained(trained)) else ""
    yield (
        f"They trained for {limit}{words.value('train.epochs')} epochs with "
        f"{words.parts('optimiser', trained)}, at a learning rate of {words.value('train.lr')} and "
        f"in batches of {either(sizes)}."
    )
    yield from stopping_sentences(words, trained)
    if lower := [c.name for c in study.conditions if c.settings["precision"] == "bf16"]:
        yield f"In {listed(lower)}, the large matrix products were in bfloat16."


def _batch(size: int, batches: int | None, condition: Condition) -> str:
    """Only a batch that is drawn with replacement can be larger than the training split."""
    items = max(result.record.data.train for result in condition.results)
    return f"{size if batches else min(size, items):,}"


def meaning_distance(study: Analysis) -> str:
    return either(map(_distance, study.conditions))


def _distance(condition: Condition) -> str:
    settings = condition.settings
    of_encoder = "cosine" if settings.get("dataset.encoder") else None
    kind = settings.get("dataset.distance") or of_encoder
    if kind in ("cosine", "euclidean"):
        return f"the {kind.replace('eu', 'Eu')} distance between their vectors"
    if condition.results[0].record.data.quantities:
        return (
            "the sum over attributes of a difference from 0 to 1, with measurements as quantities"
        )
    return "the number of attributes in which they differ"


def _measures(study: Analysis) -> Iterable[str]:
    correlation = "Pearson" if study.headline == "topsim" else "Spearman"
    yield (
        f"We measured compositionality by topographic similarity (topsim): the {correlation} "
        f"correlation, over pairs of items, between {channel_words.message_distance(study)} and "
        f"{meaning_distance(study)}."
    )
    yield from filter(None, [channel_words.without_symbols(study)])
    if any(_has_several_senders(condition) for condition in study.conditions):
        yield (
            "Where a run had several senders at a time, its measures and any transfer were means "
            "over their languages, and its scores were means over pairs that played together."
        )


def _has_several_senders(condition: Condition) -> bool:
    return any(r.record.training and r.record.training.senders for r in condition.finished)


def _transfer(study: Analysis) -> Iterable[str]:
    if not (targets := [m for m in study.measures.values() if m.is_transfer]):
        return
    always = ("listeners", "listener", "hidden_size", "epochs", "lr")
    number, kind, units, epochs, lr = (
        either(f"{v:,}" if type(v := t.settings[key]) is int else v for t in targets)
        for key in always
    )
    kind = kind.upper() if len(kind) < 5 else kind
    listeners = f"a fresh {kind} listener" if number == "1" else f"{number} fresh {kind} listeners"
    lengths = [
        (int(result.curves[target.key]["epoch"].iloc[-1]), target.settings["epochs"])
        for target in targets
        for condition in study.conditions
        for result in condition.finished
        if target.key in result.curves
    ]
    stops = early_ends(lengths, "transfer")
    limit = "up to " if stops else ""
    batch = either(
        _batch(t.settings["batch_size"], t.settings.get("batches"), c)
        for t in targets
        for c in study.conditions
    )
    games = [t.label.removeprefix("transfer to ") for t in targets]
    scores = [name and f" (scored by {name})" for name in map(study.score_name, targets)]
    yield (
        f"To test each language in transfer, we froze it and trained {listeners} of {units} units "
        f"for {limit}{epochs} epochs, "
        f"at a learning rate of {lr} and in batches of {batch}, on each of these games: "
        f"{listed([game + score for game, score in zip(games, scores, strict=True)])}."
    )
    if number != "1":
        yield "A language's score was the mean over its listeners."
    yield from filter(None, [stops])
    yield from channel_words.transfer_noise(study)
    changed = {
        f"transfer.{key} = {shown(key, target.settings[key])}"
        for target in targets
        for key, default in Transfer().to_dict().items()
        if key not in (*always, *channel_words.LINKS, "batch_size", "at", "eval_every")
        and target.settings[key] != default
    }
    if changed:
        yield f"Those listeners also had {listed(sorted(changed), 20)}."


def _statistics(study: Analysis) -> Iterable[str]:
    yield from channel_words.scores_through_noise(study)
    yield from value_sentences(study)
    if any(result.is_recounted for c in study.conditions for result in c.finished):
        yield "Runs stored by release 1 had their final language alone measured again."
    if failed := study.failures["failed"].sum():
        yield (
            f"Of {count(study.failures['n'].sum(), 'run')}, {failed:,} failed: the training "
            "diverged, the language had one message, or the agents did no better on their training "
            "items than with no message. They stayed in the comparisons, where a language of one "
            "message had a topsim of 0 and a diverged run ranked last."
        )
        if "weighted_score" in study.measures:
            yield (
                "Under unequal frequencies, the agents' score by frequency was compared for this "
                "with the same score with shuffled messages."
            )
    tests = study.comparisons[study.comparisons["test"] != "none"]
    tests = tests[tests["family"] != "exploratory"]
    if tests.empty:
        yield "No statistical test was possible."
        return
    level = study.choices.level
    kinds = {
        "paired": "a t-test and an exact signed-rank test, both paired by seed",
        "welch": "Welch's t-test and an exact Mann-Whitney test, where seeds were not paired",
        "ranks": "an exact Mann-Whitney test alone, for epochs to a threshold",
    }
    used = "; or with ".join(words for test, words in kinds.items() if test in set(tests["test"]))
    measures = listed([study.measures[name].label for name in tests["measure"].unique()])
    families = [
        f"{count(n, 'test')} of {measures}"
        + (" against the references, as a family of their own" if family == "references" else "")
        for family, n in tests.groupby("family").size().items()
    ]
    margins = tests[["measure", "margin"]].dropna().drop_duplicates().to_numpy()
    yield (
        f"Conditions were compared with {used}. The unit was the "
        f"{' or the '.join(tests['unit'].unique())}, the tests were two-sided and at the "
        f"{percent(1 - level)} level, and intervals are {percent(level)} t intervals of the mean "
        "difference. Where there were two tests, a verdict needed both, so the larger p-value "
        f"counted. Holm's correction covered {listed(families)}."
    )
    if bounds := [f"{margin:g} for {study.measures[name].label}" for name, margin in margins]:
        yield (
            f"Equivalence was tested at margins of {listed(bounds)}. It needed two one-sided "
            "t-tests, and two one-sided rank tests at half the level, with a Holm's correction of "
            "their own over the same comparisons."
        )
    yield from filter(None, [stopping(study)])
    effects = study.effects[study.effects["family"] == "primary"]  # those that the report shows
    if not effects.empty:
        kind = "Main effects and interactions" if len(study.grid.factors) > 1 else "Main effects"
        labels = [f"“{study.measures[name].label}”" for name in effects["measure"].unique()]
        yield (
            f"{kind} on {listed(labels, 20)} come from a repeated-measures analysis of variance, "
            "with the seed as the repeated unit. Each also needed a signed-rank test of the seeds' "
            "contrasts, and they had a Holm's correction of their own."
        )
    if study.targets and set(study.targets) <= set(study.main_measures):
        yield (
            "Following Definition 4.1 of Guo et al. (2020), a language is more expressive than "
            "another if it is non-inferior on every target game and higher on at least one. "
            "The tests of non-inferiority shared the correction of the tests of equivalence."
        )


def _span(values: Iterable[int]) -> str:
    distinct = sorted(set(values))
    return f"{distinct[0]:,}" + (f" to {distinct[-1]:,}" if len(distinct) > 1 else "")
