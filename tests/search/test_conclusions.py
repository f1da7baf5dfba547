"""Each kind of evidence gets its own answer, in the words that docs/reference/search.md gives for it."""

import pytest

from support.internals import Confirmed, Evidence, Growth, Term

ANSWERS = ("is violated", "looks broken", "no counterexample", "must be at least 6.7", "game that fails")


def game(verdict, ratio, horizon=256):
    numbers = {"regret": 10 * ratio, "bound": 10.0, "ratio": ratio, "exact": True}
    return Confirmed("the hardest game", 2, horizon, 64, "", "", verdict, **numbers)


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (Evidence("T", "", False, hardest=game("violated", 2)), ANSWERS[0]),
        (Evidence("T", "", False, hardest=game("inconclusive", 1.1)), ANSWERS[1]),
        (Evidence("T", "", False, hardest=game("holds", 0.5)), ANSWERS[2]),
        (Evidence("rate", "", True, hardest=game("", 6.79)), ANSWERS[3]),
        (Evidence("T", "", False, hardest=game("holds", 0.5), failure=game("failed", 0)), ANSWERS[4]),
    ],
)
def test_the_conclusion_gives_one_answer(evidence, answer):
    assert [each for each in ANSWERS if each in evidence.conclusion] == [answer]


@pytest.mark.parametrize(
    ("verdict", "ratios", "wrong"),
    [("violated", (2, 4, 8), True), ("violated", (2, 2, 2), False), ("holds", (0.2, 0.4, 0.8), False)],
)
def test_only_a_broken_bound_whose_ratio_grows_has_a_wrong_order(verdict, ratios, wrong):
    growth = Growth("horizon", [game(verdict, ratio, 256 * 4**step) for step, ratio in enumerate(ratios)])
    assert growth.shows_wrong_order(False) == ("T is wrong" in growth.sentence(False)) == wrong
    remarks = Evidence("T", "", False, hardest=growth.games[0], growths=[growth]).remarks
    assert any("larger constant may be enough" in each for each in remarks) == (
        verdict == "violated" and not wrong
    )


def test_a_term_is_needed_only_if_the_bound_breaks_without_it():
    assert "D: needed" in Term("D", 9, game("violated", 2)).sentence
    assert "D: not shown" in Term("D", 9, game("holds", 0.5)).sentence
