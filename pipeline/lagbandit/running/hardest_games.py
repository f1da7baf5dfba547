"""Turns a study's `search` grids into the games that their searches find."""

import logging

from lagbandit.analysis.claims import ORDERS
from lagbandit.analysis.search.confirmed import size_in_words
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.errors import RunError
from lagbandit.search.game_in_words import describe
from lagbandit.search.larger_sizes import CLEARLY_BROKEN, search_larger_sizes
from lagbandit.search.objective import Goal
from lagbandit.search.on_cluster import GameFailed, Searcher, TriedGame
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")


def with_hardest_games(request: Request, runner: Runner, out: str) -> list[Grid]:
    """Returns the request's grids, with each that asks for a search replaced by its hardest games."""
    grids = []
    for grid in request.grids:
        if grid.search:
            grids += _grids_found(Searcher(request, grid.axes, runner, out), grid, Goal(*grid.search))
        else:
            grids.append(grid)
    return grids


def _grids_found(searcher: Searcher, grid: Grid, goal: Goal) -> list[Grid]:
    """Returns a grid for each hardest game. If a game fails, returns that, so the study has a failed cell."""
    try:
        return [
            searcher.confirming_grid(grid.name, each, grid.claims)
            for each in _hardest_games(searcher, grid, goal)
        ]
    except GameFailed as failure:
        game = failure.game
        words = f"{describe(game.keys)} It has {size_in_words(**game.size)}."
        message = f"{grid.name}: the search met a game that fails. {failure} {words}"
        if not (failing := searcher.failing_grid(grid.name, failure, grid.claims)):
            raise RunError(f"{message} The failure is too rare to meet again on other seeds.") from None
        log.warning("%s", message)
        return [failing]


def _hardest_games(searcher: Searcher, grid: Grid, goal: Goal) -> list[TriedGame]:
    """Returns the hardest game, and the hardest at a larger T or K if it seems to break the bound."""
    search, winner = searcher.first_search(goal)
    log.info("%s: the hardest of %s games reached %.3g.", grid.name, f"{search.judged:,}", winner.ratio)
    games = [TriedGame(search.space, winner)]
    if grid.is_control or goal.formula in ORDERS or winner.ratio > CLEARLY_BROKEN:
        return games
    for series in search_larger_sizes(searcher, search, winner):
        harder = [each for each in series.games if each.candidate.ratio > 1]
        games += sorted(harder, key=lambda each: each.candidate.ratio)[-1:]
    return games
