"""Each kind of page, made by the real commands, on a phone and on a laptop."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from support import browser
from support.search_commands import command

pytestmark = browser.MARKS

SMALL = "arms=2 cluster=inline"
STUDY = {
    "learner": ["skipper", "exp3"],
    "delays": ["fixed", "pareto", "spikes"],
    "seeds": 16,
    "grids": [{"name": "main", "horizon": [200, 400], "claims": {f"c{n}": f"T/{n}" for n in (1, 3, 6, 9)}}],
    "ledger": [{"claim": "Regret is below T/9", "grids": "main", "checks": {"check": "bound", "of": "c9"}}],
    "slide": {"figure": {"x": "horizon", "panels": "delays"}, "table": {"columns": ["delays", "horizon"]}},
}
LOG = Path(__file__).parents[3] / "docs/examples/plays.csv"
PLAYS = f"losses=log losses.path={LOG} losses.arm=offer losses.action=shown_at losses.feedback=bought_at"
PAGES = {  # the commands that make each, and the command on it that a reader would copy
    "sweep/report.html": (
        [f"run learner=exp3,uniform delays.d=0,9 horizon=500 {SMALL} out=sweep", "report sweep --bound T/20"],
        "footer .command",
    ),
    "study/report.html": ([f"run study=study.yaml {SMALL} out=study"], ".claim .command"),
    "search/search.html": (
        [f"worst-case learner=delayed_ucb horizon=256 {SMALL} --bound 30 --trials 40 out=search"],
        "header .command",
    ),
    "profile/profile.html": ([f"profile {PLAYS} seeds=8 cluster=inline out=profile"], "footer .command"),
}
# The parts of a page that must be read without scrolling sideways, and that cannot be.
OUT_OF_VIEW = """[...document.querySelectorAll('.badge, .answer, #slide :is(img, td)')]
    .filter(part => part.checkVisibility() && part.getBoundingClientRect().right > innerWidth)
    .map(part => part.textContent)"""
# The size, in pixels, of a figure's 8-point type.
TYPE_SIZES = """[...document.querySelectorAll('figure img')]
    .map(image => 8 / 72 * 220 * image.clientWidth / image.naturalWidth)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("pages")):
        Path("study.yaml").write_text(yaml.safe_dump(STUDY))
        for lines, _ in PAGES.values():
            assert all(command(line).status in (0, 1) for line in lines)
        yield folder


@pytest.fixture(scope="module")
def page():
    with browser.new_page() as page:
        yield page


def visit(page, path, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("about:blank")
    page.goto(path.as_uri())


def copied(page, selector):
    """Returns what one click on a command selects."""
    page.locator(selector).first.click()
    name, *words = shlex.split(page.evaluate("getSelection().toString()"), comments=True)
    assert name == "lagbandit"
    return shlex.join(words)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", PAGES)
def test_the_answer_comes_first_and_no_verdict_is_out_of_view(folder, page, name, width):
    visit(page, folder / name, width)
    first = page.locator(".answer strong").first.bounding_box()
    assert first["y"] + first["height"] < min(400, page.locator("figure").first.bounding_box()["y"])
    browser.unfold(page)
    assert page.evaluate(OUT_OF_VIEW) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert min(page.evaluate(TYPE_SIZES)) >= 9
    assert name.startswith("profile") or page.locator(".badge").count()
    explained = set(page.locator(".meanings .badge").all_text_contents())
    assert set(page.locator(".badge").all_text_contents()) == explained


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", PAGES)
def test_a_copied_command_gives_the_number_on_the_page(folder, page, name, width):
    visit(page, folder / name, width)
    answer = " ".join(page.locator(".answer").first.text_content().split())
    (number,) = re.search(r"(?:regret is|has regret|rate is) ([\d.,]*\d)", answer).groups()
    again = command(copied(page, PAGES[name][1]))
    assert again.status == (0 if name.startswith("profile") else 1)
    assert re.search(rf"(regret|rate) is {re.escape(number)}\b", again.out)


def test_the_command_for_a_paper_draws_the_violated_conjecture(folder, page):
    visit(page, folder / "sweep/report.html", 1280)
    page.locator("#table-claims tbody").get_by_role("link").first.click()
    line = copied(page, "#curve-command")
    assert command(line).status == 0 and Path("curve.pdf").read_bytes().startswith(b"%PDF")
    assert command(line.replace("curve.pdf", "curve.svg")).status == 0
    assert "conjecture at T" in Path("curve.svg").read_text()


def test_a_search_links_to_its_report(folder, page):
    visit(page, folder / "search/search.html", 1280)
    page.get_by_role("link", name="report of that run").click()
    assert "violated by delayed_ucb" in page.locator(".answer").text_content()
