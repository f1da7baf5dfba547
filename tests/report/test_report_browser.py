"""The page in headless Chromium. LAGBANDIT_TEST_BROWSER=1 makes a missing browser a failure."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from staged_sweeps import cell, claim, report, sweep

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NAME = r"""</script><b id=leak>"'$\x^$ 名"""

pytestmark = pytest.mark.skipif(
    CHROMIUM is None and os.environ.get("LAGBANDIT_TEST_BROWSER") != "1", reason="No chromium on PATH."
)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """The page, with every message that it logs and every address that it asks for."""
    assert CHROMIUM, "No chromium on PATH."
    cells = [
        cell(
            9 * (d + 1) ** 1.3,
            learner=learner,
            grids=[NAME],
            delays_params={"d": d},
            claims=[claim("T/4", NAME)],
        )
        for learner in ("skipper", NAME)
        for d in range(20)
    ]
    entry = {"claim": NAME, "note": NAME, "formula": NAME, "checks": {"check": "bound", "of": NAME}}
    about = {"study": NAME, "title": NAME, "question": NAME, "command": ["run", NAME], "config": {NAME: NAME}}
    path = tmp_path_factory.mktemp("report") / "report.html"
    results = sweep([*cells, cell(seeds=0, arms=3, error=NAME)], ledger=[entry], **about)
    path.write_bytes(report(results)["report.html"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page, messages, requests = browser.new_page(), [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        yield page, path.as_uri(), messages, requests
        browser.close()


@pytest.fixture(params=[1400, 380], ids=["wide", "narrow"])
def page(request, opened):
    page, address, messages, requests = opened
    page.set_viewport_size({"width": request.param, "height": 900})
    page.goto(address)
    yield page
    assert messages == []
    assert {url for url in requests if not url.startswith("data:")} == {address}


def column(page, heading):
    return page.locator(f'#table-cells td[data-heading="{heading}"]').all_text_contents()


def test_it_fits_the_window_and_names_stay_text(page):
    page.get_by_role("button", name="Open all").click()
    assert page.locator("#ledger img").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("#leak").count() == 0
    assert page.title() == page.locator("h1").text_content() == NAME


def test_cells_sort_by_number_and_filter(page):
    cells = page.locator("#table-cells")
    cells.get_by_role("button", name="Show more").click()
    for descending in (False, True):
        cells.get_by_role("button", name="regret", exact=False).first.click()
        *texts, failed = column(page, "regret")
        regrets = [float(text.split()[0]) for text in texts]
        assert (len(regrets), failed) == (40, "")
        assert regrets == sorted(regrets, reverse=descending)
    cells.get_by_role("searchbox").fill("D=17, skipper")
    assert column(page, "problem") == ["gap, fixed d=17, K=10"]
    assert cells.get_by_role("status").text_content() == "1 of 1 rows"
