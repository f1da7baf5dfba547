"""Follows the hardest games of a search to a larger T or K.

The winner at one size is often not the game that breaks a bound at a larger one. So several lines of descent
are carried over, and the classic games are tried afresh.
"""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Literal

from lagbandit.analysis.claims import BUILT_IN
from lagbandit.search import initial_games
from lagbandit.search.campaign import Campaign
from lagbandit.search.space import Candidate, Space

Variable = Literal["horizon", "arms"]

LINES = 6  # of descent, that are carried over


def variables(formula: str) -> list[Variable]:
    """Those that the formula names. A built-in bound names both, and a sum over the arms names K."""
    names = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", formula))
    spellings: dict[Variable, set[str]] = {"horizon": {"T", "horizon"}, "arms": {"K", "arms", "sum"}}
    return [variable for variable, own in spellings.items() if names & {*own, *BUILT_IN}]


def followed(earlier: Campaign, start: Candidate, later: Campaign, games: int) -> Candidate | None:
    """The hardest of so many games at the one size that `later` has. `start` is the winner of `earlier`."""
    size = earlier.space.size(start)
    others = [
        each for each in earlier.lines if earlier.space.size(each) == size and each.origin != start.origin
    ]
    ranked = [
        (line + way, carried)
        for line, candidate in enumerate([start, *others][:LINES])
        for way, carried in enumerate(_carried(candidate, earlier.space, later.space))
    ]
    descendants = [carried for _, carried in sorted(ranked, key=lambda pair: pair[0])]
    in_turn = chain.from_iterable(zip_longest(descendants, initial_games.classics_in_order(later.space)))
    return later.hardest_from([each for each in in_turn if each], games)


def _carried(candidate: Candidate, earlier: Space, later: Space) -> Iterator[Candidate]:
    """The candidate in the later space, in each way that its numbers might grow."""

    def kind(space: Space, number: int) -> dict:
        return {k: v for k, v in space.settings[number].keys.items() if k not in ("arms", "horizon")}

    arms, _ = earlier.size(candidate)
    for number, setting in enumerate(later.settings):
        if kind(later, number) == kind(earlier, candidate.setting):
            moved, problem = candidate._replace(setting=number), setting.cell.problem
            ways = (
                later.resized(moved, problem.horizon) if problem.arms == arms else later.widened(moved, arms)
            )
            yield from later.distinct(ways)
