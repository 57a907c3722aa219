import pandas as pd

from tests.published.pages import assert_on_page, fresh_report, markdown, stated_claims


def test_the_manual_gives_the_numbers_of_the_acquisition_study(tmp_path):
    report = fresh_report("acquisition", tmp_path)
    runs = pd.read_csv(report / "runs.csv")
    assert list(runs.groupby("condition").size()) == [15] * 12
    assert runs["acquired"].all()

    def cell(*words):
        own = runs[runs["condition"] == "-".join(words)]
        return f"{own['acquisition_speed'].median():g} / {own['test_exact_match'].mean():.2f}"

    tasks = ["autoenc", "mixed", "linear"]
    rows = [
        [agent, language, *(cell(language, task, agent) for task in tasks)]
        for agent in ("lstm", "gru")
        for language in ("identity", "rotated")
    ]
    table = markdown(["Cell", "Language", *tasks], rows)
    slowest = runs[runs["condition"].str.endswith("linear-gru")]["acquisition_speed"]
    spread = f"took {slowest.min():g} to {slowest.max():g} epochs"
    assert_on_page(table, stated_claims(report), spread, name="acquisition")
