"""The links in the docs resolve, and the YAML examples in CONTRIBUTING.md work."""

import math
import re
from pathlib import Path

import pytest

from cds_service.content.loading import load_content
from cds_service.prediction.evaluator import get_evaluator
from tests.support.charts import build_empty_chart, get_findings_by_code, get_score_totals

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    broken_links = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(f"{path}#{anchor}")

    assert not broken_links


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()

    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


@pytest.fixture
def example_content(tmp_path):
    contributing_text = (ROOT / "CONTRIBUTING.md").read_text()
    for relative_path, text in re.findall(
        r"```yaml\n# (\S+)\n(.*?)```", contributing_text, re.DOTALL
    ):
        (tmp_path / relative_path).parent.mkdir()
        (tmp_path / relative_path).write_text(text)
    return load_content(tmp_path)


def test_example_instrument_is_scored_and_raises_a_self_harm_finding(example_content):
    patient = build_empty_chart().add_form("mood-3", [2, 1, 1], days_ago=3)

    assert get_score_totals(patient, content=example_content) == [("mood-3", 2 + (4 - 1) + 1)]
    assert "selfharm" in get_findings_by_code(patient, content=example_content)


def test_example_model_bounds_cover_the_range_of_unknown_inputs(example_content):
    prediction = get_evaluator(example_content, "example-risk").predict({})

    assert prediction.low == pytest.approx(1 / (1 + math.exp(2)))
    assert prediction.high == pytest.approx(1 / (1 + math.exp(2 - 2.7 - 0.5)))
