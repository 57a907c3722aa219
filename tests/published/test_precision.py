from tests.published.pages import assert_on_page, fresh_report, stated_claims


def test_the_manual_gives_the_verdict_on_bf16(tmp_path):
    assert_on_page(stated_claims(fresh_report("precision", tmp_path)), name="performance")
