"""The check `search`: a short search must find no game on which the expected regret exceeds the bound."""

import numpy as np

from lagbandit.analysis.claims import ORDERS
from lagbandit.analysis.formulas import parser
from lagbandit.cell import Cell, WorkerPayload
from lagbandit.checking.confirmation import RegretEstimate, confirm
from lagbandit.checking.harness import LearnerCrash, LearnerUnderTest, game_of, reporting_errors
from lagbandit.checking.result import CheckResult, Status
from lagbandit.errors import InputError
from lagbandit.invocation import shell_words
from lagbandit.search.in_process import HardestGame, quick_search
from lagbandit.search.objective import guarantees_among, value_of

# Modelled time, so that the answer is the same on any machine.
SHORT_SEARCH_SECONDS, CONFIRMING_SECONDS = 3.0, 2.0
MOST_SEEDS = 2**16
REPLAY = "The game's overrides: "  # starts the last line of a detail that names a game


def check(
    learner: LearnerUnderTest, cell: Cell, payload: WorkerPayload, formula: str, seeds: int, risk: float
) -> CheckResult:
    """Searches against `formula`, and confirms the hardest game on seeds that the search never used.

    `seeds` is the size of the first batch of those, and `risk` the chance that each confidence limit is
    wrong.
    """
    arms, horizon = cell.problem.arms, cell.problem.horizon
    easy = [game_of(np.full((horizon, arms), 0.5), delay) for delay in (0, 1)]
    guarantees = guarantees_among(parser.names(formula))
    for name in guarantees:
        bounds = [learner.bound(game, name) for game in easy]
        if all(bound.value is None for bound in bounds):
            return CheckResult(Status.SKIPPED, str(bounds[0].reason))
        if any(bound.probability is not None for bound in bounds):
            return CheckResult(Status.SKIPPED, "Its bound is on one run, not on the expectation.")
    bound_name = f"its {formula}" if [formula] == guarantees else formula
    bound_name += f" with switches={learner.switches}" if learner.switches and formula not in ORDERS else ""

    try:
        searched = quick_search(cell, payload, SHORT_SEARCH_SECONDS, formula)
    except InputError as error:
        raise LearnerCrash(str(error)) from error
    if searched.error:
        return CheckResult(Status.FAILED, f"It crashed on a game of the search. {searched.error}")
    game = searched.hardest.game if searched.hardest else easy[-1]
    with reporting_errors("tuning or bound"):
        bound = value_of(formula, learner.simulation(game))
    if bound is None:
        return CheckResult(Status.SKIPPED, f"On the games tried, {bound_name} has no value.")
    if not searched.hardest:
        return CheckResult(
            Status.VACUOUS, f"No play could exceed {bound_name} on any game tried. Raise `horizon`."
        )

    most = seeds
    while 2 * most <= MOST_SEEDS and searched.cost.seconds(horizon, 2 * most) <= CONFIRMING_SECONDS:
        most *= 2
    regret = confirm(learner, game, bound, seeds, most, risk)
    return _judged(regret, bound, bound_name, searched.hardest, searched.games)


def _judged(
    regret: RegretEstimate, bound: float, bound_name: str, hardest: HardestGame, games: int
) -> CheckResult:
    measured = f"{regret.described}, against {bound:.4g} for {bound_name}."
    replay = f"{hardest.description}\n{REPLAY}{shell_words(hardest.overrides)}"
    if bound_name in ORDERS:
        advice = f"No one game can break an order, so give it a constant, as in 3*{bound_name}."
        return CheckResult(Status.VACUOUS, f"On the hardest of {games} games, {measured} {advice}")
    if regret.lower > regret.allowed:
        return CheckResult(Status.FAILED, f"On one game {measured} {replay}")
    if regret.mean > regret.allowed:
        return CheckResult(
            Status.INCONCLUSIVE, f"On one game {measured} More `seeds` may confirm it. {replay}"
        )
    settled = (
        "The bound holds on that game."
        if regret.upper <= regret.allowed
        else "That does not refute the bound, and is too few seeds to guarantee it."
    )
    return CheckResult(
        Status.PASSED, f"No counterexample in {games} games. On the hardest, {measured} {settled}"
    )
