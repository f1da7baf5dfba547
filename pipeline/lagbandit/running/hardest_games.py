"""Turns a study's `search` grids into the games that their searches find."""

import logging

from lagbandit.analysis.claims import ORDERS
from lagbandit.analysis.search.confirmed import size_in_words
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.errors import RunError
from lagbandit.search.describing import sentence
from lagbandit.search.larger_sizes import CLEARLY_BROKEN, follow
from lagbandit.search.objective import Goal
from lagbandit.search.stored_searches import Adversary, Trial, TrialFailed
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")


def with_hardest_games(request: Request, runner: Runner, out: str) -> list[Grid]:
    """The request's grids, where each that asks for a search has become the hardest games found."""
    grids = []
    for grid in request.grids:
        if grid.search:
            grids += _searched(Adversary(request, grid.axes, runner, out), grid, Goal(*grid.search))
        else:
            grids.append(grid)
    return grids


def _searched(adversary: Adversary, grid: Grid, goal: Goal) -> list[Grid]:
    """If a game fails, the grid is that game, so that the study has a failed cell."""
    try:
        return [adversary.grid(grid.name, each, grid.claims) for each in _hardest(adversary, grid, goal)]
    except TrialFailed as failure:
        trial = failure.trial
        game = f"{sentence(trial.keys)} It has {size_in_words(**trial.size)}."
        message = f"{grid.name}: the search met a game that fails. {failure} {game}"
        if not (failing := adversary.failing_grid(grid.name, failure, grid.claims)):
            raise RunError(f"{message} The failure is too rare to meet again on other seeds.") from None
        log.warning("%s", message)
        return [failing]


def _hardest(adversary: Adversary, grid: Grid, goal: Goal) -> list[Trial]:
    """The hardest game, and the hardest at a larger T and at a larger K if they seem to break the bound."""
    campaign, winner = adversary.winner(goal)
    log.info("%s: the hardest of %s games reached %.3g.", grid.name, f"{campaign.judged:,}", winner.ratio)
    trials = [Trial(campaign.space, winner)]
    if grid.is_control or goal.formula in ORDERS or winner.ratio > CLEARLY_BROKEN:
        return trials
    for path in follow(adversary, campaign, winner):
        harder = [each for each in path.trials if each.candidate.ratio > 1]
        trials += sorted(harder, key=lambda each: each.candidate.ratio)[-1:]
    return trials
