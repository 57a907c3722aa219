"""The figures that a study has, each with its caption, and their files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from gamebias.analysis import dialects, failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures import curves, design, grids, languages, order, points
from gamebias.report.figures.fonts import USUAL, fonts_for
from gamebias.report.figures.style import RC
from gamebias.report.wording import percent

DPI = 200


@dataclass(frozen=True)
class Chart:
    name: str
    section: str
    draw: Callable[[], Figure]
    caption: str
    fonts: Sequence[str] = (USUAL,)

    @contextmanager
    def _styled(self) -> Iterator[None]:
        with (
            matplotlib.rc_context(RC | {"font.family": list(self.fonts)}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the report says so once
            yield

    def figure(self) -> Figure:
        with self._styled():
            return self.draw()

    def render(self) -> tuple[bytes, bytes]:
        """As PNG and as PDF. The same figure always gives the same bytes."""
        png, pdf = io.BytesIO(), io.BytesIO()
        with self._styled():
            figure = self.draw()
            figure.set_dpi(DPI)
            pixels, size = FigureCanvasAgg(figure).print_to_buffer()
            figure.set_layout_engine(None)  # laid out once, for both files
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        image = Image.frombytes("RGBA", size, pixels).convert("RGB")
        image.quantize(method=Image.Quantize.MAXCOVERAGE).save(png, "png", dpi=(DPI, DPI))
        return png.getvalue(), pdf.getvalue()


def charts(study: Analysis) -> Iterator[Chart]:
    """In the order of the page."""
    level = percent(study.choices.level)
    headline = study.measures[study.headline]
    bands = f"The mean over seeds with its {level} band, in at most {curves.MAX_POINTS} steps."
    levels = "Dashed: a listener that ignores the message. Dotted: the final training score"

    def chart(name: str, section: str, draw: Callable, caption: str, *arguments: object) -> Chart:
        return Chart(name, section, partial(draw, study, *arguments), caption, fonts_for(study)[0])

    def learning(
        name: str, section: str, measure: StudyMeasure | None, caption: str
    ) -> Iterator[Chart]:
        if measure and curves.with_curves(study, measure):
            yield chart(name, section, curves.learning, caption, measure)

    caption = f"Every seed (or imported language), above the mean and its {level} interval."
    yield chart("seeds", "seeds", points.seeds, caption)
    if points.drawn_pairs(study) and points.with_means(study):
        caption = (
            f"Each difference with its {level} interval, below the difference in each paired seed. "
            "Intervals are not corrected for multiple tests, so one can exclude zero while its "
            f"verdict is inconclusive. At most {points.MAX_PAIRS} pairs are drawn."
        )
        yield chart("differences", "seeds", points.differences, caption)
    for key in points.swept_keys(study):
        caption = (
            f"Means and {level} intervals against {key}. Each line holds the other settings fixed, "
            f"and at most {points.MAX_SERIES} are drawn."
        )
        yield chart(f"sweep_{key}", "seeds", points.sweep, caption, key)
    if design.with_interactions(study):
        caption = (
            f"Means and {level} intervals, averaged over any other settings. Lines that are not "
            "parallel show an interaction."
        )
        yield chart("interactions", "effects", design.interactions, caption)
    followed = set(study.over_time["measure"])
    for name, is_transfer in (("over_time", False), ("transfer_over_time", True)):
        if kept := [m for m in sorted(followed) if study.measures[m].is_transfer == is_transfer]:
            caption = (
                f"The difference between conditions, had training ended at each epoch. The band "
                f"is a {level} t interval for the whole curve. A verdict at an epoch also needs "
                f"the rank test, and is in over_time.csv. At most {design.MAX_PAIRS} pairs are "
                "drawn."
            )
            yield chart(name, "time", design.over_time, caption, kept)
    yield from learning("topsim", "compositionality", headline, f"Topsim in training. {bands}")
    if any(condition.has_generations for condition in study.drawn):
        names = (study.headline, "distinct_messages", "train_score", "test_score")
        shown = [study.measures[name] for name in names if name in study.measures]
        shown = [
            m for m in shown if any(failures.sample(condition, m) for condition in study.drawn)
        ]
        caption = f"At the end of each generation: the mean over seeds, with its {level} band."
        yield chart("generations", "compositionality", curves.by_generation, caption, shown)
    caption = f"How alike the senders' messages are, from 0 to 1. {bands}"
    alike = study.measures.get("synchronisation")
    yield from learning("synchronisation", "compositionality", alike, caption)

    if study.targets and points.drawn_pairs(study):
        caption = (
            "The expressivity order. An arrow runs from the more expressive language to the less. "
            "Only the arcs rank them: languages with no arc between them were not compared."
        )
        yield chart("expressivity_order", "expressivity", order.order, caption)
    if study.targets:
        caption = (
            "The mean held-out score of a fresh listener, above the ceiling that the language's "
            "message collisions set. Shades run from no message to the column's highest ceiling."
        )
        yield chart("transfer_matrix", "expressivity", grids.transfer_matrix, caption)
    for target in study.targets:
        caption = f"Held-out {target.label}. {bands} {levels} of agents that played this game."
        yield from learning(target.name, "expressivity", target, caption)
    if study.targets and any(failures.sample(condition, headline) for condition in study.drawn):
        caption = "Compositionality against transfer, with one point for each language."
        yield chart("topsim_against_transfer", "expressivity", points.against_topsim, caption)

    caption = f"Each condition's own game. {bands} {levels}."
    yield from learning("own_game", "training", study.measures["test_score"], caption)
    noisy = "test" if any(c.has_test_split for c in study.drawn) else "train"
    for stage in study.measures.values():
        if stage.column == f"{noisy}_channel_score" and not stage.at:
            caption = f"The score through the noise that the listener trains with. {bands}"
            yield from learning(stage.name, "training", stage, caption)
    for stage in study.measures.values():
        # Where learning is the question, or nothing is held out, the training score is the curve.
        is_asked = stage.column == "test_score" and not stage.at
        if is_asked and any(_is_about_learning(c, stage) for c in study.drawn):
            caption = f"The score on the training items. {bands}"
            name = f"{stage.name if stage.key else 'own_game'}_training_items"
            yield from learning(name, "training", curves.on_training_items(stage), caption)
    if grids.cross_play_tables(study):
        caption = (
            "Cross-play: the mean score of each final sender with each final listener, with no "
            "more training. It is on the held-out items, if there are any."
        )
        caption = " ".join([caption, *grids.member_sentences(study)])
        yield chart("cross_play", "training", grids.cross_play, caption)
    distinct = study.measures.get("distinct_messages")
    yield from learning("distinct_messages", "training", distinct, f"Distinct messages. {bands}")

    if languages.with_words(study):
        caption = (
            "Words by values: the normalised pointwise mutual information (NPMI) of each word's "
            "form with each value. It is 1 if neither occurs without the other, and white at 0 or "
            f"less. At most {languages.MAX_DICTIONARIES} languages, {languages.MAX_WORDS} words "
            f"and {languages.MAX_VALUES} values are drawn."
        )
        yield chart("dictionary", "dictionary", languages.dictionary, caption)
    if languages.with_lengths(study):
        caption = (
            "The length of a meaning's message, without the end symbol, by the rank of its "
            "frequency, in each condition's run of median topsim. Nearby ranks are pooled. The two "
            "codes have that run's symbols, and a message for each meaning: a language that shares "
            f"messages can be shorter. At most {languages.MAX_LENGTHS} languages are drawn."
        )
        yield chart("length_by_rank", "languages", languages.length_by_rank, caption)
    if dialects.agreement_tables(study):
        caption = (
            "Who agrees with whom, in each condition's run of median topsim: 1 − edit distance / "
            "the longer length, averaged over the items. Senders who agree are side by side, so a "
            f"dialect is a dark square. At most {dialects.MAX_POPULATIONS} populations and their "
            f"first {dialects.MAX_SENDERS} senders are drawn."
        )
        yield chart("dialects", "languages", languages.dialects, caption)
    if grids.of_symbols(study):
        caption = (
            "Which position carries which attribute: their mutual information, as a share of the "
            "attribute's entropy, in each condition's run of median topsim. At most "
            f"{grids.MAX_ATTRIBUTES} attributes and {grids.MAX_POSITIONS} positions are drawn."
        )
        yield chart("positions", "languages", grids.positions, caption)
    if grids.galleries(study):
        caption = (
            "Pictures that share a message. Each row is one of the commonest messages, with the "
            "number of its pictures, and some of them, evenly picked."
        )
        yield chart("shared_messages", "languages", grids.shared_messages, caption)
    if grids.pictures(study):
        caption = "Held-out images above the listener's reconstructions."
        yield chart("reconstructions", "languages", grids.reconstructions, caption)


def _is_about_learning(condition: Condition, stage: StudyMeasure) -> bool:
    has_stops = any(stage.key in result.stopped for result in condition.finished)
    return has_stops or not condition.has_test_split
