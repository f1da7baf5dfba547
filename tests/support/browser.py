"""Headless Chromium. LAGBANDIT_TEST_BROWSER=1 makes a missing browser a failure."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NO_BROWSER = CHROMIUM is None and os.environ.get("LAGBANDIT_TEST_BROWSER") != "1"
MARKS = [pytest.mark.slow, pytest.mark.skipif(NO_BROWSER, reason="No chromium on PATH.")]


@contextmanager
def new_page():
    assert CHROMIUM, "No chromium on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser.new_page()
        browser.close()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
