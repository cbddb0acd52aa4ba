"""Launches the system's Chromium through Playwright, and checks accessibility with axe."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import ROOT, find_program

_AXE_SCRIPT = ROOT / ".tools/node/node_modules/axe-core/axe.min.js"
BROWSER_TIMEOUT_MS = 60_000
_DEFAULT_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_WCAG_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


@contextmanager
def launch_chromium(*flags):
    path = find_program("chromium")
    expect.set_options(timeout=BROWSER_TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*_DEFAULT_FLAGS, *flags])
        try:
            yield browser
        finally:
            browser.close()


def find_wcag_violations(page):
    """Returns the rule id and target of each WCAG 2.2 AA violation, at any impact level."""
    if not _AXE_SCRIPT.is_file():
        pytest.skip("the npm package axe-core is not installed; .ci/run installs it")
    page.evaluate(_AXE_SCRIPT.read_text())
    script = "tags => axe.run({runOnly: tags, resultTypes: ['violations'], preload: false})"
    axe_violations = page.evaluate(script, _WCAG_TAGS)["violations"]
    return [
        (violation["id"], node["target"])
        for violation in axe_violations
        for node in violation["nodes"]
    ]


def has_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
