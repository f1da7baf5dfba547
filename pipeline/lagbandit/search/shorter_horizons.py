"""Looks for counterexamples at shorter horizons, starting from one that has been found."""

from lagbandit.search.climbing import climb
from lagbandit.search.objective import Objective, best, screen
from lagbandit.search.simplifying import simplify
from lagbandit.search.space import Candidate
from lagbandit.search.staged_search import Search

LIKELY_BROKEN = 1.03  # a ratio that is likely to be confirmed
BISECTIONS = 2
KEPT_EXCESS = 0.9  # of the ratio's excess over 1, as a game is simplified


def _climb_at_horizon(objective: Objective, start: Candidate, horizon: int, seeds: int) -> list[Candidate]:
    """Returns the game scaled to another horizon, after a short climb and some simplifying."""
    resized = best(screen(objective, list(objective.space.resized(start, horizon)), seeds))
    if resized.ratio == float("-inf"):
        return [resized]
    reserved = objective.games_left // 3
    objective.games_left -= reserved
    (climbed,) = climb(objective, resized, seeds, 0.5, False, horizon % 2**31)
    objective.games_left += reserved
    return simplify(objective, climbed, 4 * seeds, KEPT_EXCESS, 1) if reserved else [climbed]


def shorter_counterexamples(search: Search, start: Candidate, games: int) -> list[Candidate]:
    """Returns ever shorter games that break the bound. T is halved until that fails, and then bisected."""
    arms, _ = search.space.size(start)
    found, failed, bisections = [start], 2 * arms - 1, 0
    while bisections < BISECTIONS:
        longest = found[-1].horizon
        halving = failed < longest // 2
        horizon = longest // 2 if halving else (failed + longest) // 2
        bisections += not halving
        if horizon <= failed:
            break
        (shorter,) = search.run(
            [search.task(games, _climb_at_horizon, found[-1], horizon, search.cost.seeds)]
        )
        if shorter.ratio >= LIKELY_BROKEN:
            found.append(shorter)
        else:
            failed = horizon
    return found[1:]
