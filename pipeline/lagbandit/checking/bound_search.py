"""A short search against a bound on the expected regret, confirmed on seeds that the search never used."""

import numpy as np

from lagbandit.analysis.claims import ORDERS
from lagbandit.analysis.formulas import parser
from lagbandit.cell import Cell, WorkerPayload
from lagbandit.checking.confirmation import Confirmation, confirm
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Crash, Subject, game_of, reporting_errors
from lagbandit.errors import InputError
from lagbandit.invocation import shell_words
from lagbandit.search.objective import guarantees_among, value_of
from lagbandit.search.quick import Hardest, search

# Of estimated time, so that the answer is the same on any machine.
SEARCH_SECONDS, CONFIRMING_SECONDS = 3.0, 2.0
MOST_SEEDS = 2**16


def check(
    subject: Subject, cell: Cell, payload: WorkerPayload, formula: str, seeds: int, risk: float
) -> Finding:
    """`seeds` is the first batch of fresh seeds, and `risk` the chance that either limit may be wrong."""
    arms, horizon = cell.problem.arms, cell.problem.horizon
    easy = [game_of(np.full((horizon, arms), 0.5), delay) for delay in (0, 1)]
    guarantees = guarantees_among(parser.names(formula))
    for name in guarantees:
        bounds = [subject.bound(game, name) for game in easy]
        if all(bound.value is None for bound in bounds):
            return Finding(Status.SKIPPED, str(bounds[0].reason))
        if any(bound.probability is not None for bound in bounds):
            return Finding(Status.SKIPPED, "Its bound is on one run, not on the expectation.")
    named = f"its {formula}" if [formula] == guarantees else formula

    try:
        searched = search(cell.learner, payload, arms, horizon, SEARCH_SECONDS, formula)
    except InputError as error:
        raise Crash(str(error)) from error
    if searched.crash:
        return Finding(Status.FAILED, f"It crashed on a game of the search. {searched.crash}")
    game = searched.hardest.game if searched.hardest else easy[-1]
    with reporting_errors("tuning or bound"):
        bound = value_of(formula, subject.match(game))
    if bound is None:
        return Finding(Status.SKIPPED, f"On the games tried, {named} has no value.")
    if not searched.hardest:
        return Finding(Status.VACUOUS, f"No play could exceed {named} on any game tried. Raise `horizon`.")

    most = seeds
    while 2 * most <= MOST_SEEDS and searched.pace.seconds(horizon, 2 * most) <= CONFIRMING_SECONDS:
        most *= 2
    regret = confirm(subject, game, bound, seeds, most, risk)
    return _judged(regret, bound, named, searched.hardest, searched.games)


def _judged(regret: Confirmation, bound: float, named: str, hardest: Hardest, games: int) -> Finding:
    measured = f"{regret.described}, against {bound:.4g} for {named}."
    replay = f"{hardest.sentence}\nThe game's overrides: {shell_words(hardest.overrides)}"
    if named in ORDERS:
        advice = f"No one game can break an order, so give it a constant, as in 3*{named}."
        return Finding(Status.VACUOUS, f"On the hardest of {games} games, {measured} {advice}")
    if regret.lower > regret.allowed:
        return Finding(Status.FAILED, f"On one game {measured} {replay}")
    if regret.mean > regret.allowed:
        return Finding(Status.INCONCLUSIVE, f"On one game {measured} More `seeds` may confirm it. {replay}")
    settled = (
        "The bound holds on that game."
        if regret.upper <= regret.allowed
        else "That does not refute the bound, and is too few seeds to guarantee it."
    )
    return Finding(Status.PASSED, f"No counterexample in {games} games. On the hardest, {measured} {settled}")
