"""Searches again at ever larger T and K, since a bound that lacks a logarithm can hold at one size.

The hardest game at one size is often not the one that breaks a bound at a larger size. So several leaders are
carried over, and the classic games are tried afresh.
"""

import logging
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from math import inf
from typing import Literal, NamedTuple

from lagbandit.analysis.claims import BUILT_IN
from lagbandit.analysis.search.confirmed import LETTERS
from lagbandit.errors import InputError
from lagbandit.search import initial_games
from lagbandit.search.budget import SEARCH_SECONDS
from lagbandit.search.objective import CONDITION_UNMET
from lagbandit.search.on_cluster import Searcher, TriedGame
from lagbandit.search.space import Candidate, Space
from lagbandit.search.staged_search import Search

log = logging.getLogger("lagbandit")

Variable = Literal["horizon", "arms"]

CARRIED_LEADERS = 6  # from one size to the next
SIZE_FACTOR, MOST_STEPS = 4, 4  # each size is this many times the last, and there are at most this many
CLEARLY_BROKEN = 1.15  # a ratio after which no harder game is needed
NARROWLY_BROKEN = 1.02  # a ratio that breaks the bound, but only just
FALLING = 0.9  # a ratio that falls to this share of the one before is followed no further
FEWEST_GAMES_PER_SIZE = 8  # or twice as many, if that takes at most a tenth of `SEARCH_SECONDS`
SHARE_PER_SIZE = 0.1  # of the first search's cost


class SizeSeries(NamedTuple):
    """The hardest game found at each larger value of one variable."""

    variable: Variable
    games: list[TriedGame]
    obstacle: str = ""  # what kept the search from the next size, unless that was the cost


def search_larger_sizes(searcher: Searcher, search: Search, winner: Candidate) -> list[SizeSeries]:
    """Returns a series for each of T and K that the bound names. The other stays as it is in `winner`.

    What a lemma reads from the traces may depend on both.
    """
    variables: list[Variable] = (
        ["horizon", "arms"] if search.goal.lemma else size_variables(search.goal.formula)
    )
    return [_series(searcher, search, winner, each) for each in variables]


def _series(searcher: Searcher, first: Search, winner: Candidate, variable: Variable) -> SizeSeries:
    size, found = TriedGame(first.space, winner).size, list[TriedGame]()
    if variable == "arms" and (key := _key_that_fixes_arms(first, winner)):
        return SizeSeries(variable, [], f"{key} has an entry for each arm.")
    largest = max(getattr(subspace.cell.problem, variable) for subspace in first.space.subspaces)
    seconds = first.games * first.cost.seconds(winner.horizon)
    earlier, start, ratios = first, winner, [winner.ratio]
    for step in range(1, MOST_STEPS + 1):
        if not (allowed := _seconds_allowed(ratios, seconds)):
            break
        size[variable] = largest * SIZE_FACTOR**step
        if variable == "arms" and size["arms"] > size["horizon"]:
            return SizeSeries(variable, found, "There would be more arms than rounds.")
        try:
            later = searcher.new_search(first.goal, size)
        except InputError as error:
            return SizeSeries(variable, found, str(error))
        game_seconds = later.cost.seconds(size["horizon"])
        if FEWEST_GAMES_PER_SIZE * game_seconds > allowed:
            break
        games = _games_at_size(game_seconds, first.games, seconds)
        if not (hardest := _hardest_at_next_size(earlier, start, later, games)):
            unmet = later.skip_reason == CONDITION_UNMET
            return SizeSeries(
                variable, found, "No game tried there meets the condition." if unmet else later.skip_reason
            )
        reached = "is done" if first.goal.lemma else f"reached {hardest.ratio:.3g}"
        log.info("At %s = %s, the search %s.", LETTERS[variable], f"{size[variable]:,}", reached)
        found.append(TriedGame(later.space, hardest))
        ratios.append(hardest.ratio)
        earlier, start = later, hardest
    return SizeSeries(variable, found)


def _seconds_allowed(ratios: list[float], seconds: float) -> float:
    """Returns the time that one more size may take, given the ratios so far and the first search's time."""
    if len(ratios) == 1:
        return inf
    if len(ratios) == 2:  # three sizes are the fewest that show an order of growth
        return max(seconds, SEARCH_SECONDS)
    before, last = ratios[-2:]
    if last >= CLEARLY_BROKEN or last < FALLING * before:
        return 0
    # A narrow break takes so many seeds to confirm that a wider one, at the next size, is often cheaper.
    about_to_break = ratios[0] < before < last < NARROWLY_BROKEN and 2 * last - before > 1
    return max(seconds, SEARCH_SECONDS) if about_to_break else seconds / 4


def _games_at_size(game_seconds: float, first_games: int, first_seconds: float) -> int:
    """Returns the number of games to try at a larger size, given the first search's games and time."""
    share = min(int(SHARE_PER_SIZE * first_seconds / game_seconds), int(SHARE_PER_SIZE * first_games))
    cheap = 2 * FEWEST_GAMES_PER_SIZE * game_seconds <= SHARE_PER_SIZE * SEARCH_SECONDS
    return max(share, FEWEST_GAMES_PER_SIZE * (2 if cheap else 1))


def _key_that_fixes_arms(search: Search, winner: Candidate) -> str | None:
    """Returns a parameter that the user has set to a list of K values, if there is one."""
    keys = search.space.subspaces[winner.subspace].keys
    return next((k for k, v in keys.items() if isinstance(v, list) and len(v) == keys["arms"]), None)


def size_variables(formula: str) -> list[Variable]:
    """Returns the sizes that the formula names. A built-in bound names both, and `sum(...)` names K."""
    names = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", formula))
    spellings: dict[Variable, set[str]] = {"horizon": {"T", "horizon"}, "arms": {"K", "arms", "sum"}}
    return [variable for variable, own in spellings.items() if names & {*own, *BUILT_IN}]


def _hardest_at_next_size(earlier: Search, start: Candidate, later: Search, games: int) -> Candidate | None:
    """Runs `later` for this many games, and returns its hardest. `start` is the winner of `earlier`."""
    size = earlier.space.size(start)
    others = [
        each
        for each in earlier.leaders
        if earlier.space.size(each) == size and each.start_kind != start.start_kind
    ]
    ranked = [
        (rank + way, carried)
        for rank, candidate in enumerate([start, *others][:CARRIED_LEADERS])
        for way, carried in enumerate(_scaled_up(candidate, earlier.space, later.space))
    ]
    descendants = [carried for _, carried in sorted(ranked, key=lambda pair: pair[0])]
    in_turn = chain.from_iterable(zip_longest(descendants, initial_games.classic_starts(later.space)))
    return later.hardest_from([each for each in in_turn if each], games)


def _scaled_up(candidate: Candidate, earlier: Space, later: Space) -> Iterator[Candidate]:
    """Yields the candidate in the later space, once for each way that its numbers might grow."""

    def kind(space: Space, number: int) -> dict:
        return {k: v for k, v in space.subspaces[number].keys.items() if k not in ("arms", "horizon")}

    arms, _ = earlier.size(candidate)
    for number, subspace in enumerate(later.subspaces):
        if kind(later, number) == kind(earlier, candidate.subspace):
            moved, problem = candidate._replace(subspace=number), subspace.cell.problem
            ways = (
                later.resized(moved, problem.horizon)
                if problem.arms == arms
                else later.with_more_arms(moved, arms)
            )
            yield from later.distinct(ways)
