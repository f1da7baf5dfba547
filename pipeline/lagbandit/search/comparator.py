"""Finds the comparator that a learner's guarantee is about, for a search that is not given `switches`."""

from contextlib import suppress
from itertools import product

import numpy as np

from lagbandit.analysis.lemmas.statement import names_in
from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.guarantees import guarantee
from lagbandit.plugins.scope import trying_out
from lagbandit.search.objective import guarantees_among
from lagbandit.sweep.cell_player import simulation_on
from lagbandit.worlds.game import Game

USUAL_SWITCHES = 4  # for a guarantee that is about any number


def switches_of(formula: str, cell: Cell, payload: WorkerPayload) -> int:
    """Returns the most switches that the formula allows for, or else the theorem, on some simple games."""
    names = names_in(formula)
    arms, horizon, most = cell.problem.arms, cell.problem.horizon, 0
    losses = np.broadcast_to(0.5, (horizon, arms))
    for name, delay, switches in product(guarantees_among(names) or ["theorem"], (0, 1), (0, USUAL_SWITCHES)):
        # A learner may decline a game. If it is broken, the search will say so.
        with suppress(Exception, SystemExit), trying_out(cell, payload):
            game = Game(arms, horizon, lambda _: losses, np.broadcast_to(delay, horizon), switches=switches)
            simulation = simulation_on(game, cell)
            parameters = {*simulation.params, *cell.problem.losses.arguments, *cell.problem.delays.arguments}
            is_named = "comparator_switches" in names or "switches" in {*names} - parameters
            most = max(most, guarantee(simulation, name).switches or (switches if is_named else 0))
    return most
