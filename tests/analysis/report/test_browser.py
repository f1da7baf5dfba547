"""The report's tables, curves and downloads, in headless Chromium."""

import re
import shutil
import subprocess

import pytest

from support import browser
from support.staged_sweeps import cell, claim, report, sweep

NAME = r"""</script><b id=leak>"'$\x^$ 名"""

pytestmark = browser.MARKS


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """The page, with every message that it logs and every address that it asks for."""
    cells = [
        cell(
            9 * (min(d, 20) + 1) ** 1.3,
            noise=0,
            learner=learner,
            grids=[NAME],
            delays_params={"d": d},
            claims=[claim("T/25", NAME)],
        )
        for learner in ("exp3", "dada_exp3", NAME)
        for d in (*range(13), 100)
    ]
    entry = {"claim": NAME, "note": NAME, "formula": NAME, "checks": {"check": "bound", "of": NAME}}
    about = {"study": NAME, "title": NAME, "question": NAME, "command": ["run", NAME], "config": {NAME: NAME}}
    path = tmp_path_factory.mktemp("report") / "report.html"
    results = sweep([*cells, cell(seeds=0, arms=3, error=NAME)], ledger=[entry], **about)
    path.write_bytes(report(results)["report.html"])
    with browser.new_page() as page:
        messages, requests = [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        yield page, path.as_uri(), messages, requests


@pytest.fixture(params=[1280, pytest.param(360, marks=pytest.mark.slow)], ids=["wide", "narrow"])
def page(request, opened):
    page, address, messages, requests = opened
    page.set_viewport_size({"width": request.param, "height": 900})
    page.goto("about:blank")
    page.goto(address)
    browser.unfold(page)
    yield page
    assert messages == []
    assert {url for url in requests if not url.startswith(("data:", "about:"))} == {address}


def column(page, heading):
    return page.locator(f'#table-cells tr:not(.later) td[data-heading="{heading}"]').all_text_contents()


def test_it_fits_the_window_and_names_stay_text(page):
    assert page.locator("#ledger img").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("#leak").count() == 0
    assert page.title() == page.locator("h1").text_content() == NAME


def test_cells_sort_by_number(page):
    cells = page.locator("#table-cells")
    cells.get_by_role("button", name="Show more").click()
    for descending in (False, True):
        cells.get_by_role("button", name="regret", exact=False).first.click()
        *texts, failed = column(page, "regret")
        regrets = [float(text.split()[0]) for text in texts]
        assert (len(regrets), failed) == (42, "")
        assert regrets == sorted(regrets, reverse=descending)


def test_filters_choose_exactly_one_learner_and_delay(page):
    cells, wanted = page.locator("#table-cells"), (["exp3"], ["gap, fixed d=10, K=10"])
    cells.get_by_role("searchbox").fill("exp3 D=10")
    assert (column(page, "learner"), column(page, "problem")) == wanted
    cells.get_by_role("searchbox").fill("")
    cells.get_by_label("learner", exact=True).select_option("exp3")
    cells.get_by_label("delays.d").select_option("10")
    assert (column(page, "learner"), column(page, "problem")) == wanted
    assert re.findall(r"\d+", cells.get_by_role("status").text_content()) == ["1", "1"]


@pytest.mark.parametrize(
    ("typed", "rows"), [("dada", 14), ("10000", 43), ("1e4 dada d=100", 1), ("1000", 43)]
)
def test_a_filter_takes_parts_of_words_and_numbers_as_typed(page, typed, rows):
    table = page.locator("#table-cells")
    table.get_by_role("searchbox").fill(typed)
    assert re.findall(r"\d+", table.get_by_role("status").text_content())[1] == str(rows)


def test_a_violation_leads_to_its_curve_which_ends_above_its_bound(page):
    page.locator("#table-violations tbody").get_by_role("link", name="dada_exp3").click()
    dialog = page.get_by_role("dialog")
    assert dialog.locator("h3").text_content() == "dada_exp3"
    assert "d=100" in dialog.locator("#curve-problem").text_content()
    assert dialog.locator("li").first.text_content().startswith(f"violated {NAME} = 400.")
    for _ in ("logarithmic", "linear"):
        ends = dict(dialog.locator("polyline").evaluate_all(
            "lines => lines.map(line => [line.dataset.name, line.points[line.points.length - 1].y])"
        ))  # fmt: skip
        (regret,) = (end for name, end in ends.items() if "32 seeds" in name)
        assert ends["theorem at T"] < ends["sharp"] < regret < ends[f"{NAME} at T"]  # from the top
        dialog.get_by_label("Logarithmic axes").click()
    assert dialog.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert downloaded(page, dialog.get_by_role("link", name="SVG")).startswith(b"<svg xmlns=")
    dialog.get_by_role("button", name="Close").click()
    page.locator("#table-unfinished tbody").get_by_role("link").click()
    dialog.locator("#curve-figure", has_text="leak").wait_for()
    assert page.locator("#leak").count() == 0


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_bytes()


def test_figures_and_latex_download(page):
    figure = page.locator("#time figure").first
    assert downloaded(page, figure.get_by_role("link", name="PDF")).startswith(b"%PDF")
    assert downloaded(page, figure.get_by_role("link", name="PNG")).startswith(b"\x89PNG")
    cells = page.locator("#table-cells")
    cells.get_by_role("searchbox").fill("dada d=100")
    latex = downloaded(page, cells.get_by_role("link", name="LaTeX")).decode()
    (row,) = latex.partition("\\midrule")[2].partition("\\bottomrule")[0].strip().splitlines()
    assert row.startswith(r"dada\_exp3 &") and "d=100" in row
    assert len(downloaded(page, cells.get_by_role("link", name="CSV")).splitlines()) == 44


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("pdftotext") is None, reason="No pdftotext on PATH.")
def test_printing_keeps_every_verdict(opened, tmp_path):
    page, address, _, _ = opened
    page.goto(address)
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    command = ["pdftotext", "-layout", tmp_path / "page.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert (
        len(re.findall(r"holds .*14 hold", text[text.index("Each learner's own bound") :])) == 6
    )  # theorem, and sharp
    page.emulate_media(media="print")
    colour = page.locator(".badge.bad").first.evaluate("badge => getComputedStyle(badge).color")
    page.emulate_media(media="null")
    assert colour != "rgb(255, 255, 255)"
