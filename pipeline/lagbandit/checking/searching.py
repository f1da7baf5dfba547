"""A short search against the learner's own theorem, confirmed on seeds that the search never used."""

from math import sqrt
from shlex import join

from lagbandit.cell import Assets, Cell
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Crash, Subject, game_of
from lagbandit.errors import InputError
from lagbandit.search.quick import hardest

SECONDS = 3.0  # of estimated time, so that the answer is the same on any machine
STANDARD_ERRORS = 4  # by which the mean regret must exceed the bound


def check(subject: Subject, cell: Cell, seeds: int, assets: Assets) -> Finding:
    arms, horizon = cell.problem.arms, cell.problem.horizon
    easy = [subject.bound(game_of([[0.5] * arms] * horizon, delay), "theorem") for delay in (0, 1)]
    if all(bound.value is None for bound in easy):
        return Finding(Status.SKIPPED, str(easy[0].reason))
    if any(bound.probability is not None for bound in easy):
        return Finding(Status.SKIPPED, "Its bound is on one run, not on the expectation.")
    try:
        found = hardest(cell.learner, assets, arms, horizon, SECONDS)
        if not found or (bound := subject.bound(found.game, "theorem").value) is None:
            return Finding(Status.SKIPPED, "Its theorem applied to none of the games tried.")
        regrets = subject.final_regrets(found.game, max(seeds, 2))
    except InputError as error:
        raise Crash(str(error)) from error

    mean, margin = regrets.mean(), STANDARD_ERRORS * regrets.std(ddof=1) / sqrt(len(regrets))
    if mean > bound:
        status = Status.FAILED if mean - margin > bound else Status.INCONCLUSIVE
        return Finding(
            status,
            f"On {len(regrets)} fresh seeds its regret is {mean:.4g} ± {margin:.2g}, and its theorem says "
            f"at most {bound:.4g}. {found.sentence}\nThe game's overrides: {join(found.overrides)}",
        )
    if bound >= found.game.losses.worst_regret:
        return Finding(
            Status.VACUOUS, f"No play could exceed its theorem on the hardest of {found.games} games."
        )
    return Finding(
        Status.PASSED, f"No counterexample in {found.games} games; the closest reached {mean / bound:.2f}."
    )
