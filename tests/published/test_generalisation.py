import numpy as np
import pandas as pd
from scipy import stats

from gamebias import load_study, measure
from gamebias.report.wording import interval, number
from tests.published.page_numbers import assert_page_says
from tests.published.pages import PUBLISHED, fresh_report, markdown, stated_claims

WORLDS, MEASURES = ("small", "medium", "large"), ("topsim", "posdis")
LEVEL = 1 - 0.05 / 6  # as the experiment file plans


def of_training_items(study, run):
    table = study.language(run).query("split == 'train'")
    meanings = table.filter(like="attribute").to_numpy().tolist()
    messages = [message.split() for message in table["message"]]
    return measure(meanings, messages, eos=False)[list(MEASURES)]


def correlation(x, y):
    found = stats.pearsonr(x, y)
    low, high = found.confidence_interval(LEVEL)
    result = "shown" if low * high > 0 else "weak" if max(-low, high) < 0.5 else "open"
    return f"{number(found.statistic, signed=True, places=2)} {interval(low, high, 2)}, {result}"


def correlations(study):
    rows = []
    for world in WORLDS:
        runs = study.runs.query("condition == @world")
        trained = pd.concat(of_training_items(study, run) for run in runs["run"])
        columns = [np.asarray(each[name]) for name in MEASURES for each in (runs, trained)]
        rows.append([f"`{world}`", *(correlation(x, runs["test_exact_match"]) for x in columns)])
    headings = [f"{name}, {items} items" for name in MEASURES for items in ("all", "training")]
    return markdown(["World", *headings], rows)


def when_first_learned(curves):
    learned = curves.query("train_exact_match >= 0.99").drop_duplicates("run")
    return learned.groupby("condition")["test_exact_match"].mean()


def an_epoch_earlier(curves, world):
    rows = curves.query("condition == @world and epoch == 9")
    return rows["topsim"].corr(rows["test_exact_match"])


def test_the_manual_gives_the_numbers_of_the_generalisation_study(tmp_path):
    report = fresh_report("generalisation", tmp_path)
    study = load_study(PUBLISHED / "generalisation")
    runs = study.runs.groupby("condition")
    assert list(runs["seed"].agg(sorted)) == [list(range(24))] * 5
    right, learned = runs["test_exact_match"].mean(), runs["train_exact_match"].mean()
    curves = study.curves()
    first = when_first_learned(curves)
    assert_page_says(
        "generalisation",
        computed=[
            f"rises from {right['small']:.2f} in a world of 25 items to {right['large']:.2f}",
            f"a mean exact match of at least {learned.min():.2f}",
            f"already gives {right['medium']:.2f}",
            f"then have {first['small']:.2f}, {first['medium']:.2f} and {first['large']:.2f}",
            f"it was {an_epoch_earlier(curves, 'medium'):+.2f}, "
            f"where that in `large` was {an_epoch_earlier(curves, 'large'):+.2f}",
            stated_claims(report),
            correlations(study),
        ],
        quoted=["at 1 − 5% / 6", "within ±0.5", "their 0.5", "with an exact match of 0.99"],
    )
