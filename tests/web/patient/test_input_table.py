"""The table of model inputs on the patient page."""

import re

from tests.support.app_pages import build_incomplete_chart


def test_a_conflict_with_an_unsaved_form_omits_the_internal_source_id(open_page):
    html = open_page(build_incomplete_chart()).submit_answers({"ham-d-17.total": "40"})

    assert "unsaved" in re.findall(r"Differs from ([^<]*)", html)
    assert "unsaved:" not in html
