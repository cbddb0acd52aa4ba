"""Every command, option, setting, route and metric in the docs has an entry in the contract."""

import re
from pathlib import Path

import pytest

from tests.contract.documented import COMMAND_OPTIONS, METRICS, ROUTES, SETTING_DEFAULTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND_GROUPS = {name.split()[0] for name in COMMAND_OPTIONS if " " in name}
COMMAND_NAMES = "|".join({name.split()[0] for name in COMMAND_OPTIONS})
OPTIONS = {"--help", *(option for options in COMMAND_OPTIONS.values() for option in options)}
# Strings in the docs that match the patterns below, but are not part of this contract.
THIRD_PARTY_OPTIONS = {"--save", "--appendonly", "--profile"}  # Redis and Docker Compose.
CONTAINER_PATHS = {"/keys", "/data"}  # Directories, not routes.
PYTHON_PACKAGE = "cds_service"


@pytest.fixture(scope="module")
def docs_text():
    return "\n".join(page.read_text() for page in PAGES)


def find_code_spans(text):
    """Returns each line of the fenced blocks, and each inline code span."""
    parts = text.replace("\\\n", " ").split("```")
    lines = [line for block in parts[1::2] for line in block.splitlines()]
    return lines + re.findall(r"`([^`]+)`", "".join(parts[::2]).replace("\n", " "))


def find_settings(text):
    return set(re.findall(r"\bCDS_[A-Z_]*[A-Z]\b", text))


def find_metrics(text):
    names = set(re.findall(r"\bcds_[a-z_]+", text)) - {PYTHON_PACKAGE}
    return {re.sub("_(bucket|count|sum)$", "", name) for name in names}


def find_commands(text):
    """Returns each command, and each pair of a command and an option that is shown with it."""
    pattern = rf"(?:(?<![\w/:=-])depression-cds (?=[a-z])|^(?=(?:{COMMAND_NAMES}) ))([^#|>]+)"
    names = set()
    for span in find_code_spans(text):
        if (match := re.search(pattern, span)) and not re.search(r"\w: depression-cds", span):
            words = match[1].split()
            command = " ".join(words[: 2 if words[0] in COMMAND_GROUPS else 1])
            options = re.findall(r"--[a-z][a-z-]*", match[1])
            names |= {command, *(f"{command} {option}" for option in options)}
    return names


def find_options(text):
    """Returns the options that start a code span, and so are shown without their command."""
    spans = [span for span in find_code_spans(text) if span.startswith("--")]
    return set(re.findall(r"--[a-z][a-z-]*", " ".join(spans))) - THIRD_PARTY_OPTIONS


def find_routes(text):
    pattern = r"(?:(?:GET|POST|PUT|PATCH|DELETE) |CDS_PUBLIC_URL)?(/[\w./{}-]+)(?:\?\S*)?"
    paths = {match[1] for span in find_code_spans(text) if (match := re.fullmatch(pattern, span))}
    return {path for path in paths if not path.endswith("...")} - CONTAINER_PATHS


CONTRACT_NAMES = {
    find_settings: set(SETTING_DEFAULTS),
    find_metrics: set(METRICS),
    find_commands: {
        f"{command} {option}".strip()
        for command, options in COMMAND_OPTIONS.items()
        for option in ("", "--help", *options)
    },
    find_options: OPTIONS,
    find_routes: set(ROUTES),
}


@pytest.mark.parametrize("find_names", CONTRACT_NAMES, ids=lambda function: function.__name__)
def test_documented_names_are_in_the_contract(find_names, docs_text):
    documented_names = find_names(docs_text)

    assert documented_names
    assert not documented_names - CONTRACT_NAMES[find_names], "add these to documented.py"


@pytest.mark.parametrize(
    ("find_names", "text", "expected"),
    [
        (find_settings, "| `CDS_NEW_DAYS` | Those that begin `CDS_SMART_`", {"CDS_NEW_DAYS"}),
        (find_metrics, "`cds_new_total`, `cds_service.assess_bundle`", {"cds_new_total"}),
        (find_commands, "Run `models fit SOURCE --out DIR`.", {"models fit", "models fit --out"}),
        (find_commands, "```sh\ndepression-cds new \\\n  --a 1\n```", {"new", "new --a"}),
        (find_options, "`--state DIR` keeps charts.", {"--state"}),
        (find_routes, "`POST /api/v2/{id}`, `/smart/...`, `/a?b`", {"/api/v2/{id}", "/a"}),
    ],
)
def test_finder_detects_a_newly_documented_name(find_names, text, expected):
    assert find_names(text) == expected
